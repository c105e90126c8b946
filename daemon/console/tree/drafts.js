// Unsaved edits, by path. They outlast the view, and the browser asks before it drops them.

/**
 * @typedef {object} Draft
 * @property {string} text
 * @property {import("../lib/value.js").Notation} notation
 * @property {Stat} base The node as it was when the edit began.
 */

/** @type {Map<string, Draft>} */
export const drafts = new Map();

window.addEventListener("beforeunload", (event) => {
  if (drafts.size > 0) event.preventDefault();
});
