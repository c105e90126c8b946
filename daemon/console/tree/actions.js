// The dialogs that create and delete nodes.

import {call} from "../lib/api.js";
import {ask, field} from "../lib/dialog.js";
import {h} from "../lib/dom.js";
import {count} from "../lib/format.js";
import {linkTo} from "../lib/links.js";
import {parse} from "../lib/value.js";
import {literal, toast} from "../lib/widgets.js";
import {drafts} from "./drafts.js";
import {childOf, nameOf, nodeUrl, parentOf} from "./paths.js";

/** @param {string} parent */
export function askToCreate(parent, suggestion = "") {
  const name = h("input", {name: "name", value: suggestion, required: true, autocomplete: "off"});
  const value = h("textarea", {name: "value", rows: 4, spellcheck: "false"});
  const sequential = h("input", {type: "checkbox"});

  async function submit() {
    if (name.value !== name.value.trim()) throw new Error("the name begins or ends with a space");
    const target = nodeUrl(childOf(parent, name.value)) + (sequential.checked ? "?sequential" : "");
    const {body} = await call(target, {method: "POST", body: parse(value.value, "text")});
    toast(`Created ${body.path}`);
    location.hash = linkTo("tree", body.path);
  }

  ask({title: "New node", action: "Create", submit},
    h("p", {class: "hint"}, "Below ", literal(parent), ". Slashes in the name make parents."),
    field("Name", name), field("Value", value),
    h("label", {}, sequential, " Append a sequence number to the name"));
}

/** @param {TreeNode} node */
export function askToDelete({path, stat}) {
  const recursive = stat.num_children > 0;
  const confirmation = h("input", {name: "confirmation", autocomplete: "off", autofocus: true});

  async function submit() {
    if (recursive && confirmation.value.trim() !== nameOf(path).trim()) {
      throw new Error("that is not the node's name");
    }
    const target = `${nodeUrl(path)}?version=${stat.version}&recursive=${recursive}`;
    await call(target, {method: "DELETE"});
    drafts.delete(path);
    toast(`Deleted ${path}`);
    location.hash = linkTo("tree", parentOf(path));
  }

  const children = stat.num_children === 1 ? "child" : `${count(stat.num_children)} children`;
  ask({title: "Delete node", action: "Delete", danger: true, submit},
    h("p", {}, "This deletes ", literal(path), recursive && `, its ${children} and all below`,
      ". It cannot be undone."),
    recursive && field("Type the node's name to confirm", confirmation));
}
