// The ensemble at a glance.

import {h, redraw} from "../lib/dom.js";
import {clock, count, duration, rate, size} from "../lib/format.js";
import {badge, card, literal, loading, table} from "../lib/widgets.js";
import {chart} from "./chart.js";
import {diagram, standing} from "./diagram.js";
import {total} from "./metrics.js";
import {monitor} from "./monitor.js";

/** @type {Record<ReturnType<typeof standing>, import("../lib/widgets.js").Tone>} */
const tones = {leader: "accent", follower: "", observer: "", looking: "warn", unreachable: "bad"};

/** @param {Status} status */
function headline(status) {
  if (monitor.error) return "Out of touch with this member";
  if (status.leader === null) return "There is no leader";
  const away = monitor.members.filter((member) => !member.connected).length;
  if (away === 0) return `Member ${status.leader} leads`;
  return `Member ${status.leader} leads, with ${away} of ${monitor.members.length} out of touch`;
}

/** @param {Status} status */
function tiles(status) {
  const voters = monitor.members.filter((member) => member.voter);
  return [
    ["Voters in touch", `${voters.filter((voter) => voter.connected).length} of ${voters.length}`],
    ["Nodes", count(status.nodes)],
    ["Data", size(total(monitor.reading, "zabd_data_bytes"))],
    ["Sessions", count(status.sessions)],
    ["Watchers here", count(total(monitor.reading, "zabd_watchers"))],
    ["Connections here", count(total(monitor.reading, "zabd_connections"))],
  ].map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value)));
}

function memberTable() {
  return table(["Member", "Role", "Peer address", "Votes", "Lag"], monitor.members.map((member) => [
    String(member.id), badge(standing(member), tones[standing(member)]),
    literal(member.address ?? "–"), member.voter ? "yes" : "no",
    member.lag === null ? "unknown" : count(member.lag),
  ]));
}

function makeCharts() {
  return [
    chart("Throughput", rate, [["transactions", "transactions"], ["reads here", "reads"]]),
    chart("Request latency, p99", duration, [["writes", "writeTail"], ["reads", "readTail"]]),
    chart("Commit latency", duration, [["median", "commitMedian"], ["p99", "commitTail"]]),
    chart("Disk flush", duration, [["median", "flushMedian"], ["p99", "flushTail"]]),
  ];
}

/** @type {import("../main.js").View} */
export function ensembleView(_path, signal) {
  const [title, facts] = [h("h1"), h("p", {class: "hint"})];
  const [figures, members] = [h("dl", {class: "tiles"}), h("div")];
  const notes = h("ol", {class: "log", tabindex: 0, "aria-label": "Events, newest first"});
  const [picture, charts] = [diagram(), makeCharts()];
  const content = h("div", {class: "stack"},
    h("header", {class: "heading"}, title, facts), figures,
    h("div", {class: "pair"}, card("Replication", [], picture.element),
      h("div", {class: "stack"}, card("Members", [], members), card("Events", [], notes))),
    h("div", {class: "pair"}, ...charts.map(({element}) => element)));
  const view = h("div", {}, loading());

  function draw() {
    const {status} = monitor;
    if (!status) return;
    redraw(title, headline(status));
    redraw(facts, `Epoch ${status.epoch} · zxid ${status.zxid} · ${status.protocol} · ` +
      `zabd ${status.version} · as member ${status.id} sees it`);
    redraw(figures, ...tiles(status));
    redraw(members, memberTable());
    redraw(notes, ...monitor.notes.map(({time, text, election}) =>
      h("li", {}, h("time", {}, clock(time)), text, election && badge("election", "warn"))));
    picture.draw(status, monitor.members);
    charts.forEach((each) => each.draw());
    view.classList.toggle("stale", Boolean(monitor.error));
    if (!content.parentNode) view.replaceChildren(content);
  }

  monitor.updates.addEventListener("update", draw, {signal});
  draw();
  return view;
}
