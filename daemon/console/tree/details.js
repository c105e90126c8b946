// What the tree view says about a node, besides its value and its children.

import {h} from "../lib/dom.js";
import {clock, count, moment} from "../lib/format.js";
import {linkTo} from "../lib/links.js";
import {badge, card, literal, table} from "../lib/widgets.js";

/** @param {string} path */
export function breadcrumbs(path) {
  const names = path.split("/").filter(Boolean);
  const steps = names.map((name, index) => h("a",
    {href: linkTo("tree", `/${names.slice(0, index + 1).join("/")}`)}, literal(name)));
  return h("nav", {class: "crumbs", "aria-label": "Path"},
    h("h1", {}, h("a", {href: linkTo("tree", "/")}, "Tree"),
      ...steps.flatMap((step) => [h("span", {class: "slash"}, "/"), step])));
}

/** @param {Stat} stat */
export function statCard(stat) {
  const facts = [
    ["Created", moment(stat.ctime)], ["Modified", moment(stat.mtime)],
    ["version", count(stat.version)], ["cversion", count(stat.cversion)],
    ["aversion", count(stat.aversion)],
    ["czxid", stat.czxid], ["mzxid", stat.mzxid], ["pzxid", stat.pzxid],
  ];
  return card("Stat", [stat.ephemeral && badge("ephemeral", "warn")], h("dl", {class: "facts"},
    ...facts.flatMap(([label, value]) => [h("dt", {}, label), h("dd", {}, value)])));
}

/** @param {AclEntry[]} acl */
export function aclCard(acl) {
  return card("Access", [], table(["Who", "May"], acl.map(({scheme, id, perms}) => [
    literal(`${scheme}:${id}`), h("span", {class: "badges"}, ...perms.map((perm) => badge(perm))),
  ])));
}

/** The latest changes at or below a node. */
export function changeLog() {
  const most = 30;
  const list = h("ol", {class: "log", "data-placeholder": "None since you opened this node."});
  const tones = /** @type {const} */ ({created: "good", changed: "", deleted: "bad"});
  /** @type {{time: number, type: Change["type"], path: string}[]} */
  let unseen = [];

  function draw() {
    for (const {time, type, path} of unseen.splice(0)) {
      list.prepend(h("li", {}, h("time", {}, clock(time)), badge(type, tones[type]),
        h("a", {href: linkTo("tree", path)}, literal(path))));
    }
    [...list.children].slice(most).forEach((item) => item.remove());
  }

  /** @param {Change[]} changes */
  function add(changes) {
    if (unseen.length === 0) setTimeout(draw, 200);
    const time = Date.now();
    unseen = [...unseen, ...changes.map(({type, path}) => ({time, type, path}))].slice(-most);
  }

  return {element: card("Changes here and below", [], list), add};
}
