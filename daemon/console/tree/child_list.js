// A list box of a node's children, with elements only for the rows in sight.

import {explain} from "../lib/api.js";
import {h, redraw} from "../lib/dom.js";
import {count} from "../lib/format.js";
import {linkTo} from "../lib/links.js";
import {coalesce} from "../lib/pace.js";
import {button, card, jumpBox, literal, toast} from "../lib/widgets.js";
import {mostNames} from "./children.js";
import {childOf, parentOf} from "./paths.js";

/** As in browse.css. */
const rowHeight = 32;
const spareRows = 8;

export class ChildList {
  /**
   * @param {import("./children.js").Children} children
   * @param {import("../lib/dom.js").Child} tool
   * @param {AbortSignal} signal
   */
  constructor(children, tool, signal) {
    this.children = children;
    /** @type {number | null} How many children the node has; null until known. */
    this.total = null;
    /** The keyboard's row is the first that is not before this name. */
    this.cursor = "";
    /** The name to go to, once the pages up to it are here. */
    this.sought = "";
    this.placeholder = "Loading…";

    this.rows = h("div");
    this.box = h("div", {
      class: "rows", role: "listbox", tabindex: 0, "aria-label": "Children",
      scroll: () => this.draw(), keydown: (event) => this.onKey(event),
    }, this.rows);
    this.tally = h("span", {class: "badge"});
    this.footer = h("p", {class: "hint"});
    const jump = jumpBox("Jump to a name");
    jump.addEventListener("input", () => this.seek(jump.value));
    jump.addEventListener("keydown", (event) => {
      if (!["Enter", "ArrowDown"].includes(event.key) || event.isComposing) return;
      event.preventDefault();
      this.box.focus();
      if (event.key === "Enter") children.turn.then(() => this.open());
    });
    this.element = card("Children", [this.tally, tool], jump, this.box, this.footer);
    this.element.classList.add("side");

    this.fetchRows = coalesce(() => this.after(children.growTo(this.rowsInReach)), 100);
    const sizes = new ResizeObserver(() => this.draw());
    sizes.observe(this.box);
    signal.addEventListener("abort", () => sizes.disconnect());
  }

  /** How many rows there are from the top of the list to just below what is in sight. */
  get rowsInReach() {
    return Math.ceil((this.box.scrollTop + this.box.clientHeight) / rowHeight) + spareRows;
  }

  get index() {
    return Math.min(this.children.indexOf(this.cursor), this.children.names.length - 1);
  }

  /** Includes the rows yet to be read, where their number is known. */
  get length() {
    const {names, from, canGrow} = this.children;
    if (!canGrow) return names.length;
    return Math.max(names.length + 1, from ? 0 : Math.min(this.total ?? 0, mostNames));
  }

  /**
   * @param {number | null} total
   * @param {string} placeholder Shown if there are no rows.
   */
  show(total, placeholder) {
    [this.total, this.placeholder] = [total, placeholder];
    this.draw();
  }

  /** @param {string} name */
  async seek(name) {
    this.sought = name;
    await this.after(this.children.reach(name).then(() => {
      if (this.sought !== name) return;
      this.cursor = name;
      this.draw();
      this.box.scrollTop = (this.index - 2) * rowHeight;
    }));
  }

  draw() {
    const {names, from, next, canGrow} = this.children;
    const length = this.total === null ? 0 : this.length;
    this.rows.style.height = `${length * rowHeight}px`;
    const first = Math.max(0, Math.floor(this.box.scrollTop / rowHeight) - spareRows);
    const end = Math.min(length, this.rowsInReach);
    this.rows.style.paddingTop = `${Math.min(first, length) * rowHeight}px`;
    const active = this.index;
    redraw(this.rows,
      ...Array.from({length: end - first}, (_, at) => this.row(first + at, active)));
    this.box.setAttribute("aria-activedescendant",
      active >= first && active < end ? `child-${active}` : "");
    this.box.dataset.placeholder = length === 0 ? this.placeholder : "";
    redraw(this.tally, this.total === null ? "" : count(this.total));
    redraw(this.footer,
      from && button("Back to the first name", () => this.seek(""), "quiet"),
      next !== null && !canGrow && "Jump to a name to see those further on.");
    if (end > names.length && canGrow) this.fetchRows();
  }

  /**
   * @private
   * @param {number} index
   * @param {number} active
   */
  row(index, active) {
    const {names, path} = this.children;
    if (index >= names.length) return h("div", {class: "row pending", "aria-hidden": "true"});
    return h("a", {
      class: "row", id: `child-${index}`, role: "option", tabindex: -1, title: names[index],
      href: linkTo("tree", childOf(path, names[index])), "aria-selected": String(index === active),
      "aria-posinset": index + 1, "aria-setsize": this.length,
    }, literal(names[index]));
  }

  /**
   * @private
   * @param {Promise<unknown>} reading
   */
  async after(reading) {
    await reading.then(() => this.draw(), (error) => toast(explain(error)));
  }

  /** @private */
  open() {
    const {names, path} = this.children;
    if (names.length > 0) location.hash = linkTo("tree", childOf(path, names[this.index]));
  }

  /**
   * @private
   * @param {number} index
   */
  async moveTo(index) {
    const {children, box} = this;
    if (index >= children.names.length) await this.after(children.growTo(index + 1));
    this.cursor = children.names[Math.max(0, Math.min(index, children.names.length - 1))] ?? "";
    const top = this.index * rowHeight;
    box.scrollTop = Math.min(top, Math.max(box.scrollTop, top + rowHeight - box.clientHeight));
    this.draw();
  }

  /**
   * @private
   * @param {KeyboardEvent} event
   */
  onKey(event) {
    const page = Math.floor(this.box.clientHeight / rowHeight);
    /** @type {Record<string, (() => unknown) | undefined>} */
    const actions = {
      ArrowDown: () => this.moveTo(this.index + 1),
      ArrowUp: () => this.moveTo(this.index - 1),
      PageDown: () => this.moveTo(this.index + page),
      PageUp: () => this.moveTo(this.index - page),
      Home: () => this.seek(""),
      End: () => this.moveTo(mostNames),
      Enter: () => this.open(),
      ArrowRight: () => this.open(),
      ArrowLeft: () => { location.hash = linkTo("tree", parentOf(this.children.path)); },
    };
    const action = actions[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }
}
