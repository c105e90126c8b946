// Polls the member whichever view is open, so that the charts have a past.

import {call, request} from "../lib/api.js";
import {credentials} from "../lib/credentials.js";
import {coalesce} from "../lib/pace.js";
import {increase, parseMetrics, quantile, total} from "./metrics.js";

/** @typedef {import("./metrics.js").Reading} Reading */
/** @typedef {ReturnType<typeof measure>} Figures */
/** @typedef {{time: number, figures: Figures | null}} Sample No figures mark a gap. */
/** @typedef {{time: number, text: string, election: boolean}} Note */

export const historyMs = 5 * 60 * 1000;
const pollMs = 1000;
const mostNotes = 50;

export const monitor = {
  /** Fires "update" after each poll. */
  updates: new EventTarget(),
  /** @type {unknown} Why the last poll failed. The rest is then from an earlier one. */
  error: null,
  /** @type {Status | null} */
  status: null,
  /** @type {Member[]} */
  members: [],
  /** @type {Reading} */
  reading: [],
  /** @type {Sample[]} */
  samples: [],
  /** @type {Note[]} Newest first. */
  notes: [],
};

let readAt = 0;
let lastReign = "";
let timer = 0;

/**
 * @param {Reading} gain
 * @param {number} seconds
 */
function measure(gain, seconds) {
  const requests = "zabd_request_duration_seconds";
  return {
    transactions: total(gain, "zabd_transactions_total") / seconds,
    reads: total(gain, `${requests}_count`, 'kind="read"') / seconds,
    readTail: quantile(gain, requests, 0.99, 'kind="read"'),
    writeTail: quantile(gain, requests, 0.99, 'kind="write"'),
    commitMedian: quantile(gain, "zabd_commit_duration_seconds", 0.5),
    commitTail: quantile(gain, "zabd_commit_duration_seconds", 0.99),
    flushMedian: quantile(gain, "zabd_flush_duration_seconds", 0.5),
    flushTail: quantile(gain, "zabd_flush_duration_seconds", 0.99),
  };
}

/** @param {Reading | null} reading Null if the poll failed. */
function addSample(reading) {
  const [time, now] = [Date.now(), performance.now()];
  const gain = reading && readAt > 0 ? increase(monitor.reading, reading) : null;
  const restarted = gain?.some(({name, value}) => /_(total|count)$/.test(name) && value < 0);
  const figures = gain && !restarted ? measure(gain, (now - readAt) / 1000) : null;
  monitor.samples = [...monitor.samples.filter((old) => old.time > time - historyMs),
    {time, figures}];
  monitor.reading = reading ?? monitor.reading;
  readAt = reading ? now : 0;
}

/** @param {string} text */
function note(text, election = false) {
  monitor.notes = [{time: Date.now(), text, election}, ...monitor.notes].slice(0, mostNotes);
}

/**
 * @param {Status} status
 * @param {Member[]} members
 */
function noteChanges(status, members) {
  for (const {id, connected} of members) {
    const before = monitor.members.find((member) => member.id === id);
    if (before && before.connected !== connected) {
      note(`Member ${id} is ${connected ? "back in" : "out of"} touch`);
    } else if (!before && monitor.status) {
      note(`Member ${id} was added`);
    }
  }
  for (const {id} of monitor.members) {
    if (!members.some((member) => member.id === id)) note(`Member ${id} was removed`);
  }
  if (status.leader === null && monitor.status?.leader) note("The leader was lost");
  const reign = `${status.leader} ${status.epoch}`;
  if (!status.ready || reign === lastReign) return;
  const election = monitor.status !== null;
  note(`Member ${status.leader} ${election ? "was elected for" : "leads in"} epoch ${status.epoch}`,
    election);
  lastReign = reign;
}

/** Polls now, and from then on every second. */
export const pollMember = coalesce(async () => {
  clearTimeout(timer);
  const asker = credentials()?.authorization;
  try {
    const status = (await call("/v1/status")).body;
    const {members} = (await call("/v1/members")).body;
    addSample(parseMetrics(await (await request("/metrics")).text()));
    noteChanges(status, members);
    Object.assign(monitor, {status, members, error: null});
  } catch (error) {
    // A late refusal must not sign out whoever has signed in since; that asks for its own poll.
    if (asker !== credentials()?.authorization) return;
    addSample(null);
    monitor.error = error;
  }
  monitor.updates.dispatchEvent(new Event("update"));
  timer = setTimeout(() => pollMember(), pollMs);
}, 0);
