// Each view's address, in the fragment of the page's URL.

/**
 * @param {"tree" | "services" | "locks"} view
 * @param {string} path Begins with a slash.
 */
export function linkTo(view, path) {
  return `#/${view}${path === "/" ? "" : path.split("/").map(encodeURIComponent).join("/")}`;
}

/** @param {string} name */
function decode(name) {
  try {
    return decodeURIComponent(name);
  } catch {
    return name; // A typed link may hold a bare percent sign.
  }
}

/** The view that the address names, and the path within it. */
export function currentPlace() {
  const [view = "ensemble", ...names] = location.hash.slice(1).split("/").filter(Boolean);
  return {view, path: `/${names.map(decode).join("/")}`};
}
