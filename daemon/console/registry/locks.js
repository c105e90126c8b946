import {call, encodePath, read} from "../lib/api.js";
import {ask} from "../lib/dialog.js";
import {h} from "../lib/dom.js";
import {count, moment} from "../lib/format.js";
import {preview} from "../lib/value.js";
import {badge, button, card, empty, literal, table, toast} from "../lib/widgets.js";
import {directoryView} from "./directory.js";

const mostClaims = 1000;

/**
 * @param {string} from
 * @param {number} limit
 */
async function list(from, limit) {
  const {body, zxid} = await read("/v1/locks", {from, limit});
  /** @type {LockSummary[]} */
  const locks = body.locks;
  const entries = locks.map(({name, holders, waiting}) => ({name, badges: [
    waiting > 0 && badge(`${count(waiting)} waiting`, "warn"),
    badge(holders === 1 ? "held" : `${count(holders)} hold`, "accent"),
  ]}));
  return {entries, next: body.next, zxid};
}

/**
 * @param {string} name
 * @param {Zxid} token
 */
function breakButton(name, token) {
  async function submit() {
    await call(`/v1/locks/${encodePath(name)}?token=${token}`, {method: "DELETE"});
    toast(`Broke the claim ${token}`);
  }
  const control = button("Break", () => ask(
    {title: "Break a claim", action: "Break", danger: true, submit},
    h("p", {}, `The token ${token} loses its place on `, literal(name),
      ". A holder may go on working unaware, unless its writes are fenced."),
    h("p", {class: "hint"}, "This needs the admin token.")), "quiet");
  control.dataset.key = token;
  control.setAttribute("aria-label", `Break the claim ${token}`);
  return control;
}

/**
 * @param {string} name
 * @param {{title: string, none: string, claims: Claim[], total: number}} group
 */
function claimCard(name, {title, none, claims, total}) {
  const rows = claims.slice(0, mostClaims).map((claim, index) => [
    String(index + 1),
    "data" in claim || "data_base64" in claim ? literal(preview(claim, 300) || "–") : "(long)",
    literal(claim.token), moment(claim.since), breakButton(name, claim.token),
  ]);
  return card(title, [badge(count(total))],
    rows.length > 0 ? table(["#", "Note", "Token", "Asked", "Action"], rows) : empty(none),
    total > rows.length && h("p", {class: "hint"}, `These are the first ${count(rows.length)}.`));
}

/** @param {string} name */
async function describe(name) {
  /** @type {LockQueue} */
  const {holders, waiters, waiting} =
    (await read(`/v1/locks/${encodePath(name)}`, {waiters: "true"})).body;
  return [
    claimCard(name, {title: "Holders", none: "It is free", claims: holders, total: holders.length}),
    claimCard(name, {title: "Waiters", none: "No one waits", claims: waiters, total: waiting}),
  ];
}

function welcome() {
  return empty("No locks are held", "Take one with ", h("code", {}, "POST /v1/locks/NAME?ttl=30s"),
    " or ", h("code", {}, "zabctl lock"), ".");
}

export const locksView = directoryView({view: "locks", title: "Locks", list, describe, welcome});
