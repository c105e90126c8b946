// The names of a node's children: one sorted run of them, read by pages as they are needed and
// kept current by changes. No name holds a surrogate, so strings compare as their bytes do.

import {read} from "../lib/api.js";
import {nameOf, nodeUrl, parentOf} from "./paths.js";

const firstPageSize = 500;
const pageSize = 20000;
/** Bounds the memory, and keeps the list within the height that browsers allow an element. */
export const mostNames = 250000;

export class Children {
  /** @param {string} path */
  constructor(path) {
    this.path = path;
    /** The run has every name from this one up to its last. */
    this.from = "";
    /** @type {string[]} */
    this.names = [];
    /** @type {string | null} Where the next page starts; null if the run reaches the end. */
    this.next = null;
    /** @type {Change[] | null} What happened while a page was on its way. */
    this.missed = null;
    /** @type {Promise<unknown>} */
    this.turn = Promise.resolve();
  }

  get canGrow() {
    return this.next !== null && this.names.length < mostNames;
  }

  /**
   * The index of the first name that is not before `name`.
   * @param {string} name
   */
  indexOf(name) {
    let [low, high] = [0, this.names.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.names[middle] < name) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /**
   * Applying a change twice does no harm, so pages may be newer than the stream.
   * @param {Change[]} changes
   */
  apply(changes) {
    for (const change of changes) {
      if (change.path === "/" || parentOf(change.path) !== this.path) continue;
      this.missed?.push(change);
      const name = nameOf(change.path);
      const index = this.indexOf(name);
      const listed = this.names[index] === name;
      if (change.type === "deleted" && listed) this.names.splice(index, 1);
      if (change.type !== "created" || listed || name < this.from) continue;
      if (index < this.names.length || this.next === null) this.names.splice(index, 0, name);
      // It may lie between the last name and the start of the next page.
      else this.next = this.names.at(-1) ?? this.from;
      if (this.names.length > mostNames + pageSize) this.next = this.names.splice(mostNames)[0];
    }
  }

  clear() {
    [this.from, this.names, this.next] = ["", [], null];
  }

  /** Reads the run afresh, as far as `count` names. Returns the zxid of the oldest page. */
  reload(count = 0) {
    return this.inTurn(() => this.readRun(this.from, count));
  }

  /** @param {number} count */
  growTo(count) {
    return this.inTurn(() => this.growWhile(() => this.names.length < count));
  }

  /**
   * Makes the run cover `name`, starting a new one there if it is out of reach.
   * @param {string} name
   */
  reach(name) {
    return this.inTurn(async () => {
      const isBeyond = () => this.next !== null && this.indexOf(name) === this.names.length;
      if (name < this.from) await this.readRun("", 0);
      await this.growWhile(isBeyond);
      if (isBeyond()) await this.readRun(name, 0);
    });
  }

  /**
   * @private
   * @template T
   * @param {() => Promise<T>} work
   */
  inTurn(work) {
    const result = this.turn.then(work);
    this.turn = result.catch(() => {});
    return result;
  }

  /**
   * @private
   * @param {string} from
   * @param {number} count
   */
  readRun(from, count) {
    return this.readPage(from, Math.min(count + firstPageSize, mostNames), (names) => {
      [this.from, this.names] = [from, names];
    });
  }

  /**
   * @private
   * @param {() => boolean} wanted
   */
  async growWhile(wanted) {
    while (this.canGrow && wanted()) {
      await this.readPage(this.next ?? "", pageSize, (names) => {
        const kept = names.length > 0 ? this.names.slice(0, this.indexOf(names[0])) : this.names;
        this.names = kept.concat(names);
      });
    }
  }

  /**
   * @private
   * @param {string} from
   * @param {number} limit
   * @param {(names: string[]) => void} take
   */
  async readPage(from, limit, take) {
    /** @type {Change[]} */
    const missed = [];
    this.missed = missed;
    const {body, zxid} = await read(nodeUrl(this.path), {children: "true", limit, from})
      .finally(() => { this.missed = null; });
    take(body.children);
    this.next = body.next;
    this.apply(missed);
    return zxid;
  }
}
