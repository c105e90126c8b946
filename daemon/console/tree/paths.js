import {encodePath} from "../lib/api.js";

/** @param {string} path */
export const nodeUrl = (path) => `/v1/nodes${encodePath(path)}`;
/** @param {string} path */
export const nameOf = (path) => path.slice(path.lastIndexOf("/") + 1);
/** @param {string} path */
export const parentOf = (path) => path.slice(0, path.lastIndexOf("/")) || "/";
/** @param {string} path Only the routes for locks and services write below /zabd. */
export const isReadOnly = (path) => `${path}/`.startsWith("/zabd/");

/**
 * @param {string} parent
 * @param {string} name
 */
export function childOf(parent, name) {
  return `${parent === "/" ? "" : parent}/${name}`;
}
