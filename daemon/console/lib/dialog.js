import {explain} from "./api.js";
import {h} from "./dom.js";
import {button} from "./widgets.js";

/**
 * Opens a modal form. If `submit` throws, it stays open with the reason and all that was typed.
 * @param {{title: string, action: string, danger?: boolean, submit: () => Promise<void>}} form
 * @param {import("./dom.js").Child[]} content
 */
export function ask({title, action, danger = false, submit}, ...content) {
  const problem = h("p", {class: "notice bad", role: "alert"});
  const cancel = button("Cancel", () => dialog.close());
  cancel.autofocus = danger;
  let busy = false;

  /** @param {Event} event */
  async function send(event) {
    event.preventDefault();
    if (busy) return;
    busy = true;
    problem.replaceChildren();
    try {
      await submit();
      dialog.close();
    } catch (error) {
      problem.textContent = explain(error);
    }
    busy = false;
  }

  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", {"aria-label": title, close: () => dialog.remove()},
    h("form", {submit: send}, h("h2", {}, title), ...content, problem,
      h("footer", {}, cancel, h("button", {class: danger ? "danger" : "primary"}, action))));
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  return h("label", {class: "field"}, h("span", {}, label), control);
}
