// The layout that services and locks share: a page of names beside the chosen one's details.

import {explain, hasCode} from "../lib/api.js";
import {h, redraw} from "../lib/dom.js";
import {follow} from "../lib/follow.js";
import {linkTo} from "../lib/links.js";
import {button, card, empty, jumpBox, literal, loading} from "../lib/widgets.js";

/** @typedef {import("../lib/dom.js").Child} Child */
/** @typedef {{name: string, badges: Child[]}} Entry */
/** @typedef {{entries: Entry[], next: string | null, zxid: Zxid}} Page */

/**
 * @typedef {object} Directory
 * @property {"services" | "locks"} view Also its node below /zabd.
 * @property {string} title
 * @property {(from: string, limit: number) => Promise<Page>} list
 * @property {(name: string) => Promise<Child[]>} describe
 * @property {() => HTMLElement} welcome Shown while there are none.
 */

const pageSize = 200;

/** @type {Map<string, {typed: string, from: string}>} So that choosing a name keeps the page. */
const positions = new Map();

/**
 * @param {Directory} directory
 * @returns {import("../main.js").View}
 */
export function directoryView({view, title, list, describe, welcome}) {
  return (path, signal) => {
    const chosen = path.slice(1);
    const position = (chosen && positions.get(view)) || {typed: "", from: ""};
    positions.set(view, position);
    const [names, pager, subject] = [h("div", {class: "rows"}), h("footer"), h("span")];
    const details = h("div", {class: "stack"}, h("div", {class: "card"}, loading()));
    const jump = jumpBox("Jump to a name");
    jump.value = position.typed;
    jump.addEventListener("input", () => turnTo(jump.value, jump.value));
    let latest = 0;
    let following = "";

    /** @param {string} from */
    function turnTo(from, typed = "") {
      Object.assign(position, {from, typed});
      jump.value = typed;
      names.scrollTop = 0;
      askToRefresh();
    }

    /**
     * @param {Page} page
     * @param {string} shown
     */
    function drawPage({entries, next}, shown) {
      redraw(names, ...entries.map(({name, badges}) => h("a", {
        class: "row", href: linkTo(view, `/${name}`), "data-key": name, title: name,
        "aria-current": String(name === shown),
      }, literal(name), ...badges)));
      names.dataset.placeholder = entries.length > 0 ? "" : `No ${view}`;
      redraw(pager, position.from && button("First page", () => turnTo(""), "quiet"),
        next !== null && button("Next page", () => turnTo(following), "quiet"));
      following = next ?? "";
    }

    /** @param {unknown} error */
    function failure(error) {
      const verdict = hasCode(error, "no_auth") ? "You may not read this" : "This cannot be shown";
      return h("div", {class: "card"}, empty(verdict, explain(error)));
    }

    /** @param {string} name */
    async function detailsOf(name) {
      if (!name) {
        const message = position.from ? empty("No name from here on") : welcome();
        return [h("div", {class: "card"}, message)];
      }
      return describe(name).catch((error) => {
        if (hasCode(error, "no_auth", "bad_path")) return [failure(error)];
        throw error;
      });
    }

    async function load() {
      const turn = ++latest;
      const page = await list(position.from, pageSize);
      const shown = chosen || (page.entries[0]?.name ?? "");
      const content = await detailsOf(shown);
      if (turn === latest) {
        drawPage(page, shown);
        redraw(subject, shown && h("span", {class: "slash"}, "/"), shown && literal(shown));
        redraw(details, ...content);
      }
      return page.zxid;
    }

    /** @param {unknown} error */
    function fail(error) {
      if (names.childElementCount > 0 && hasCode(error, "unreachable")) return;
      redraw(names);
      redraw(details, failure(error));
    }

    const askToRefresh = follow(`/zabd/${view}`, {load, fail}, signal);
    const side = card(`All ${view}`, [], jump, names, pager);
    side.classList.add("side", "fitted");
    return h("div", {class: "stack"},
      h("header", {class: "heading"}, h("h1", {class: "crumbs"}, title, subject)),
      h("div", {class: "split"}, side, details));
  };
}
