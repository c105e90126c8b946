// The frame around the views: navigation, the member's health, and who is signed in.

import {monitor, pollMember} from "./ensemble/monitor.js";
import {ensembleView} from "./ensemble/view.js";
import {explain, hasCode} from "./lib/api.js";
import {credentials, keepCredentials} from "./lib/credentials.js";
import {h, part, redraw} from "./lib/dom.js";
import {currentPlace} from "./lib/links.js";
import {button, empty} from "./lib/widgets.js";
import {locksView} from "./registry/locks.js";
import {servicesView} from "./registry/services.js";
import {askToSignIn} from "./sign_in.js";
import {offerThemes} from "./theme.js";
import {treeView} from "./tree/view.js";

/** @typedef {(path: string, signal: AbortSignal) => HTMLElement} View Live until the abort. */

/** @type {Map<string, View>} */
const views = new Map([
  ["ensemble", ensembleView], ["tree", treeView], ["services", servicesView], ["locks", locksView],
]);

let shown = new AbortController();
let lockedOut = false;

function missingView() {
  return empty("There is no such page", h("a", {href: "#/"}, "Go to the ensemble"));
}

function lockedView() {
  return empty("This member requires authentication", button("Sign in", signIn, "primary"));
}

function showView() {
  const {view, path} = currentPlace();
  shown.abort();
  shown = new AbortController();
  const build = lockedOut ? lockedView : views.get(view) ?? missingView;
  part("main").replaceChildren(build(path, shown.signal));
  for (const link of document.querySelectorAll("[data-view]")) {
    link.setAttribute("aria-current", link.getAttribute("data-view") === view ? "page" : "false");
  }
  document.title = `${path === "/" ? view : path} · zabd`;
  const user = credentials()?.name;
  part("#account").textContent = user ? `Sign out ${user}` : "Sign in";
}

function navigate() {
  const wasInList = document.activeElement?.getAttribute("role") === "listbox";
  showView();
  part(wasInList && currentPlace().view === "tree" ? "main [role=listbox]" : "main")?.focus();
}

function changeUser() {
  lockedOut = false;
  showView();
  pollMember();
}

function signIn() {
  askToSignIn(changeUser);
}

function signOut() {
  keepCredentials(null);
  changeUser();
}

/** @returns {[label: string, tone: string, trouble: string]} */
function health() {
  const {status, error} = monitor;
  if (lockedOut) return ["Signed out", "", ""];
  if (error || !status) {
    return ["Unreachable", "bad", `${explain(error)} What you see may be out of date. Retrying…`];
  }
  if (status.ready) return [`Member ${status.id} · ${status.role}`, "good", ""];
  return [`Member ${status.id} · not ready`, "warn",
    `Waiting for ${status.waiting_for}. You see this member's own copy, which may be behind.`];
}

function showHealth() {
  const refused = hasCode(monitor.error, "unauthenticated");
  if (refused !== lockedOut && (refused || !monitor.error)) {
    lockedOut = refused;
    if (refused) keepCredentials(null);
    showView();
    if (refused && !document.querySelector("dialog")) signIn();
  }
  const [label, tone, trouble] = health();
  part("#health").className = `badge dot ${tone}`;
  redraw(part("#health"), label);
  part("#trouble").className = tone;
  redraw(part("#trouble"), trouble);
}

/** @param {KeyboardEvent} event */
function jumpOnSlash(event) {
  const box = document.querySelector(".jump");
  const typing = document.activeElement?.matches("input, textarea, dialog *");
  if (event.key !== "/" || typing || !(box instanceof HTMLInputElement)) return;
  event.preventDefault();
  box.focus();
  box.select();
}

offerThemes(part("#theme"));
part("#account").addEventListener("click", () => (credentials() ? signOut() : signIn()));
window.addEventListener("hashchange", navigate);
document.addEventListener("keydown", jumpOnSlash);
monitor.updates.addEventListener("update", showHealth);
showView();
pollMember();
