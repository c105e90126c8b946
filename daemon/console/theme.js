const key = "zabd.theme";
const themes = ["auto", "light", "dark"];

/**
 * Makes `button` step through the themes, and applies the one last chosen.
 * @param {HTMLElement} button
 */
export function offerThemes(button) {
  let index = Math.max(0, themes.indexOf(localStorage.getItem(key) ?? ""));
  function apply() {
    document.documentElement.dataset.theme = themes[index];
    button.textContent = `Theme: ${themes[index]}`;
  }
  button.addEventListener("click", () => {
    index = (index + 1) % themes.length;
    localStorage.setItem(key, themes[index]);
    apply();
  });
  apply();
}
