"""Headless Chromium, driven as a user of the console would."""

import json
import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from harness import wait_until

FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
    "--disable-dev-shm-usage", "--force-prefers-reduced-motion", "--window-size=1280,900",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def program(name):
    path = shutil.which(name)
    assert path, f"{name} is not installed"
    return path


class Browser:
    def __init__(self, profile):
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        for flag in [*FLAGS, f"--user-data-dir={profile}"]:
            options.add_argument(flag)
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.accept_insecure_certs = True  # The tests make their own.
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        options.add_experimental_option("perfLoggingPrefs", {"enablePage": False})
        self.driver = webdriver.Chrome(service=Service(program("chromedriver")), options=options)
        self.driver.get("about:blank")
        self.forget()
        self.origin = None

    def close(self):
        self.driver.quit()

    def open(self, origin, fragment=""):
        self.origin = origin
        self.driver.get(f"{origin}/ui/#{fragment}")

    def new_tab(self):
        """Closes the tab, and opens an empty one."""
        old = self.driver.current_window_handle
        self.driver.switch_to.new_window("tab")
        new = self.driver.current_window_handle
        self.driver.switch_to.window(old)
        self.driver.close()
        self.driver.switch_to.window(new)

    def forget(self):
        """Empties the records of requests and complaints."""
        self.driver.get_log("performance")
        self.driver.get_log("browser")
        self._urls = []

    def requests(self):
        """The URLs that pages have asked for."""
        events = [json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance")]
        self._urls += [event["params"]["request"]["url"] for event in events
                       if event["method"] == "Network.requestWillBeSent"]
        return self._urls

    def complaints(self):
        """The warnings and errors in the browser's console since the last call."""
        return [entry for entry in self.driver.get_log("browser")
                if entry["level"] in ("WARNING", "SEVERE")]

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def texts(self, selector):
        return self.run("""return [...document.querySelectorAll(arguments[0])]
            .filter((e) => e.checkVisibility())
            .map((e) => e.matches('textarea') ? e.value : e.textContent)""", selector)

    def wait(self, selector, condition, what):
        try:
            wait_until(lambda: condition(self.texts(selector)), f"{selector} {what}", interval=0.1)
        except TimeoutError as error:
            raise AssertionError(f"{error}; it has {self.texts(selector)!r:.2000}") from None

    def sees(self, selector, text=""):
        self.wait(selector, lambda texts: any(text in each for each in texts), f"shows {text!r}")

    def sees_exactly(self, selector, expected):
        self.wait(selector, lambda texts: texts == expected, f"is {expected!r}")

    def click(self, text, selector="button"):
        def attempt():
            try:
                for element in self.driver.find_elements(By.CSS_SELECTOR, selector):
                    if element.text == text:
                        element.click()
                        return True
            except StaleElementReferenceException:  # The page is live.
                pass
            return False

        wait_until(attempt, f"there is a {selector} {text!r}", interval=0.1)

    def type(self, selector, *keys):
        self.sees(selector)
        self.driver.find_element(By.CSS_SELECTOR, selector).send_keys(*keys)

    def replace(self, selector, *keys):
        self.type(selector, Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, *keys)

    def press(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)
