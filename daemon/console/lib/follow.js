// Keeps a view current with one watch stream. A browser has six connections to a host for all its
// tabs, so a view never holds more than one, and a hidden tab holds none.

import {ApiError, encodePath, hasCode, parseJson, request} from "./api.js";
import {coalesce, sleep, whenVisible} from "./pace.js";

const retryMs = 1000;
const refreshMs = 250;
/** A member sends a line every three seconds. */
const silenceMs = 10000;
/** Above this many characters a second, reading afresh is cheaper than following every change. */
const floodRate = 1 << 20;

/**
 * @typedef {object} Follower
 * @property {() => Promise<Zxid>} load Reads everything, and tells which state it shows.
 * @property {(changes: Change[]) => boolean} [apply] Returns whether `refresh` is needed.
 * @property {() => Promise<unknown>} [refresh] Reads what changes do not tell. By default, `load`.
 * @property {(error: unknown) => void} fail Told of each failed read, which is then tried again.
 */

/**
 * The complete lines of a stream, until it ends, falls silent or floods.
 * @param {string} target
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<string>}
 */
async function* lines(target, signal) {
  const connection = new AbortController();
  const hangUp = () => connection.abort();
  signal.addEventListener("abort", hangUp, {signal: connection.signal});
  document.addEventListener("visibilitychange", hangUp, {signal: connection.signal});
  let watchdog = setTimeout(hangUp, silenceMs);
  try {
    const {body} = await request(target, {signal: connection.signal});
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    let [rest, second, volume] = ["", 0, 0];
    while (reader) {
      const {value} = await reader.read();
      if (value === undefined) return;
      clearTimeout(watchdog);
      watchdog = setTimeout(hangUp, silenceMs);
      const now = Math.floor(performance.now() / 1000);
      [second, volume] = [now, (now === second ? volume : 0) + value.length];
      if (volume > floodRate) throw new ApiError("flood", "too much is changing");
      const complete = (rest + value).split("\n");
      rest = complete.pop() ?? "";
      yield* complete;
    }
  } finally {
    clearTimeout(watchdog);
    hangUp();
  }
}

/**
 * Follows `path` and all below it until `signal` aborts. Returns a way to ask for a refresh.
 * @param {string} path
 * @param {Follower} follower
 * @param {AbortSignal} signal
 */
export function follow(path, {load, apply = () => true, refresh = load, fail}, signal) {
  /** @type {Zxid | null} Every change up to this one is shown. */
  let after = null;

  /** @type {() => Promise<void>} */
  const askToRefresh = coalesce(async () => {
    if (signal.aborted) return;
    await refresh().catch(async (error) => {
      fail(error);
      await sleep(retryMs);
      askToRefresh();
    });
  }, refreshMs);

  async function stream() {
    const target = `/v1/watch${encodePath(path)}?recursive&after=${after}`;
    for await (const line of lines(target, signal)) {
      const {zxid, events, error} = parseJson(line);
      if (error) throw new ApiError(error.code, error.message);
      after = zxid;
      if (events.length > 0 && apply(events)) askToRefresh();
    }
  }

  async function run() {
    for (; !signal.aborted; await sleep(retryMs)) {
      try {
        if (after === null) after = await load();
      } catch (error) {
        fail(error);
        continue;
      }
      await whenVisible();
      if (signal.aborted) return;
      await stream().catch((error) => {
        if (error instanceof ApiError && !hasCode(error, "unreachable", "no_leader")) after = null;
      });
    }
  }

  run();
  return askToRefresh;
}
