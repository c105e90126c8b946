// Builds elements. A string always becomes a text node, so nothing can turn into markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | ((event: any) => unknown)>} Attributes */

/** @param {Child[]} children */
function present(children) {
  return /** @type {(Node | string)[]} */ (children.filter(Boolean));
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function listens for the event of that name.
 * @param {Child[]} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...present(children));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} selector Of an element in index.html. */
export function part(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * Replaces only the children that differ, which spares the user's selection and a screen reader's
 * place. Focus moves to the new element with the same `data-key`.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function redraw(parent, ...children) {
  const key = parent.contains(document.activeElement) &&
    document.activeElement?.getAttribute("data-key");
  const fresh = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const old = [...parent.childNodes];
  fresh.forEach((node, index) => {
    if (index >= old.length) parent.append(node);
    else if (!old[index].isEqualNode(node)) old[index].replaceWith(node);
  });
  old.slice(fresh.length).forEach((node) => node.remove());
  const successor = key && parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (successor instanceof HTMLElement) successor.focus({preventScroll: true});
}
