// The pieces that several views are made of.

import {h, part} from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {"" | "good" | "warn" | "bad" | "accent"} Tone */

/**
 * @param {string} text
 * @param {Tone} tone
 */
export function badge(text, tone = "") {
  return h("span", {class: `badge ${tone}`}, text);
}

/**
 * @param {string} label
 * @param {() => unknown} click
 * @param {"" | "primary" | "danger" | "quiet"} kind
 */
export function button(label, click, kind = "") {
  return h("button", {type: "button", class: kind, "data-key": label, click}, label);
}

/**
 * @param {string} title
 * @param {Child[]} tools Shown beside the title.
 * @param {Child[]} content
 */
export function card(title, tools, ...content) {
  return h("section", {class: "card", "aria-label": title},
    h("header", {}, h("h2", {}, title), ...tools), ...content);
}

/**
 * @param {string} title
 * @param {Child[]} advice
 */
export function empty(title, ...advice) {
  return h("div", {class: "empty"}, h("strong", {}, title), h("p", {}, ...advice));
}

export function loading() {
  return h("p", {class: "empty loading"}, "Loading…");
}

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  return h("div", {class: "table"}, h("table", {},
    h("thead", {}, h("tr", {}, ...headings.map((text) => h("th", {scope: "col"}, text)))),
    h("tbody", {}, ...rows.map((row) => h("tr", {}, ...row.map((cell) => h("td", {}, cell)))))));
}

/**
 * A user's text, kept from reordering what is around it.
 * @param {string} text
 */
export function literal(text) {
  return h("bdi", {class: "literal"}, text);
}

/**
 * The search box that the key "/" goes to.
 * @param {string} label
 */
export function jumpBox(label) {
  return h("input", {
    type: "search", class: "jump", placeholder: label, "aria-label": label,
    "aria-keyshortcuts": "/", autocomplete: "off", spellcheck: "false",
  });
}

let toastTimer = 0;

/**
 * Shows a message briefly, and has a screen reader say it.
 * @param {string} message
 */
export function toast(message) {
  part("#toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => part("#toast").replaceChildren(), 4000);
}
