// Calls the HTTP API of the member that served the page.

import {credentials} from "./credentials.js";

const patienceMs = 20000;

export class ApiError extends Error {
  /**
   * @param {string} code One of the API's, or "unreachable".
   * @param {string} message
   * @param {Zxid} zxid The state in which the request failed, if the member said.
   */
  constructor(code, message, zxid = "0") {
    super(message);
    this.code = code;
    this.zxid = zxid;
  }
}

/**
 * @param {unknown} error
 * @param {string[]} codes
 */
export function hasCode(error, ...codes) {
  return error instanceof ApiError && codes.includes(error.code);
}

/** @param {unknown} error */
export function explain(error) {
  const message = error instanceof Error ? error.message : String(error);
  return `${message.charAt(0).toUpperCase()}${message.slice(1)}.`;
}

/**
 * Zxids and tokens come out as strings. Within a JSON string each quote is escaped, so only keys
 * can match.
 * @param {string} text
 * @returns {any}
 */
export function parseJson(text) {
  return JSON.parse(text.replace(/"([cmp]?zxid|token)":(\d+)/g, '"$1":"$2"'));
}

/**
 * A browser would resolve "." and ".." and so ask for another node; these are refused here.
 * @param {string} path
 */
export function encodePath(path) {
  const names = path.split("/");
  if (names.some((name) => name === "." || name === "..")) {
    throw new ApiError("bad_path", 'no part of a path may be "." or ".."');
  }
  return names.map(encodeURIComponent).join("/");
}

/** @param {Response} response */
function zxidOf(response) {
  return response.headers.get("X-Zabd-Zxid") ?? "0";
}

/**
 * @typedef {object} Options
 * @property {string} [method]
 * @property {Uint8Array} [body]
 * @property {string} [authorization] In place of the user's.
 * @property {AbortSignal} [signal] In place of the time limit.
 */

/**
 * Resolves once a successful reply begins, and otherwise throws ApiError.
 * @param {string} target
 * @param {Options} options
 */
export async function request(target, options = {}) {
  const {method = "GET", body, authorization = credentials()?.authorization} = options;
  const response = await fetch(target, {
    method,
    body,
    headers: authorization ? {Authorization: authorization} : {},
    // Otherwise a 401 opens the browser's own prompt, whose password outlives the tab.
    credentials: "omit",
    cache: "no-store",
    // @ts-ignore TypeScript 4.8 does not know AbortSignal.timeout.
    signal: options.signal ?? AbortSignal.timeout(patienceMs),
  }).catch(() => {
    const doubt = method === "GET" ? "" : ", so the change may or may not have been made";
    throw new ApiError("unreachable", `this member does not answer${doubt}`);
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => null);
  throw new ApiError(reply?.error?.code ?? "unreachable",
    reply?.error?.message ?? `the reply was HTTP ${response.status}`, zxidOf(response));
}

/**
 * @param {string} target
 * @param {Options} [options]
 * @returns {Promise<{body: any, zxid: Zxid}>}
 */
export async function call(target, options) {
  const response = await request(target, options);
  return {body: parseJson(await response.text()), zxid: zxidOf(response)};
}

/**
 * Reads the member's own copy, so that an operator can look around while there is no leader.
 * @param {string} target
 * @param {Record<string, string | number>} parameters
 */
export function read(target, parameters = {}) {
  const query = Object.entries({consistency: "local", ...parameters})
    .map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  return call(`${target}?${query.join("&")}`);
}
