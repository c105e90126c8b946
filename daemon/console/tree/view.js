// One node of the tree, kept current.

import {encodePath, explain, hasCode, read} from "../lib/api.js";
import {h, redraw} from "../lib/dom.js";
import {follow} from "../lib/follow.js";
import {button, empty, loading} from "../lib/widgets.js";
import {askToCreate, askToDelete} from "./actions.js";
import {ChildList} from "./child_list.js";
import {Children} from "./children.js";
import {aclCard, breadcrumbs, changeLog, statCard} from "./details.js";
import {Editor} from "./editor.js";
import {isReadOnly, nameOf, nodeUrl, parentOf} from "./paths.js";

/** The node shown before this one. On the way up, the list starts at it. */
let previous = "/";

/** @type {import("../main.js").View} */
export function treeView(path, signal) {
  const children = new Children(path);
  const create = button("New", () => askToCreate(path));
  const remove = button("Delete", () => editor.node && askToDelete(editor.node), "danger");
  const list = new ChildList(children, create, signal);
  /** @type {Editor} */
  const editor = new Editor(path, () => askToRefresh());
  const log = changeLog();
  const [notice, details] = [h("div", {class: "card"}, loading()), h("div", {class: "pair"})];
  let cameFrom = previous !== path && parentOf(previous) === path ? nameOf(previous) : "";
  previous = path;
  create.hidden = remove.hidden = editor.element.hidden = true;

  /** @param {TreeNode | null} node */
  function show(node) {
    editor.show(node);
    list.show(node?.stat.num_children ?? null, "No children");
    create.hidden = !node || node.stat.ephemeral || isReadOnly(path);
    remove.hidden = !node || path === "/" || isReadOnly(path);
  }

  function showMissing() {
    show(null);
    redraw(details);
    redraw(notice, empty("This node does not exist", "It shows here as soon as it does. ",
      !isReadOnly(path) && button("Create it", () => askToCreate(parentOf(path), nameOf(path)))));
  }

  async function refresh() {
    try {
      const [node, access] = await Promise.all(
        [read(nodeUrl(path)), read(`/v1/acls${encodePath(path)}`)]);
      show(node.body);
      redraw(details, statCard(node.body.stat), aclCard(access.body.acl));
      redraw(notice);
    } catch (error) {
      if (!hasCode(error, "no_node")) throw error;
      showMissing();
    }
  }

  async function load() {
    const zxid = await children.reload(list.rowsInReach).catch((error) => {
      if (!hasCode(error, "no_node")) throw error;
      children.clear();
      return error.zxid;
    });
    await refresh();
    if (cameFrom) list.seek(cameFrom);
    cameFrom = "";
    return zxid;
  }

  /** @param {Change[]} changes */
  function apply(changes) {
    children.apply(changes);
    log.add(changes);
    return changes.some((change) =>
      change.path === path || (change.type !== "changed" && parentOf(change.path) === path));
  }

  /** @param {unknown} error */
  function fail(error) {
    const closed = hasCode(error, "no_auth");
    // The page's own banner tells of a member that is away.
    if (editor.node && hasCode(error, "unreachable")) return;
    if (closed && !editor.draft) show(null);
    if (closed) redraw(details);
    if (!editor.node) list.show(null, "Not available");
    redraw(notice, empty(closed ? "You may not read this node" : "This node cannot be shown",
      explain(error), closed && " Sign in as someone who may."));
  }

  const askToRefresh = follow(path, {load, apply, refresh, fail}, signal);
  return h("div", {class: "stack"},
    h("header", {class: "heading"}, breadcrumbs(path), remove),
    h("div", {class: "split"}, list.element,
      h("div", {class: "stack"}, notice, editor.element, details, log.element)));
}
