// The members on a ring, each in a fixed place, with a link from the leader to every other.

import {h, redraw, svg} from "../lib/dom.js";
import {count} from "../lib/format.js";

const [width, height] = [480, 270];

/** @param {Member} member */
export function standing(member) {
  return member.connected ? member.role : "unreachable";
}

/**
 * @param {number} index
 * @param {number} total
 */
function place(index, total) {
  if (total <= 2) return {x: width * (index + 1) / (total + 1), y: height / 2 - 12};
  const angle = 2 * Math.PI * index / total;
  const lowest = -Math.cos(2 * Math.PI * Math.floor(total / 2) / total);
  const y = 56 + 150 * (1 - Math.cos(angle)) / (1 + lowest);
  return {x: width / 2 + 170 * Math.sin(angle), y};
}

/**
 * @param {{x: number, y: number}} from
 * @param {{x: number, y: number}} to
 * @param {Member} member
 */
function link(from, to, member) {
  const following = member.connected && member.role !== "looking";
  return svg("path", {class: following ? "link" : "link broken",
    d: `M${from.x} ${from.y}L${to.x} ${to.y}`});
}

/**
 * @param {{x: number, y: number}} at
 * @param {Member} member
 * @param {boolean} isSelf
 * @param {number} radius
 */
function disc({x, y}, member, isSelf, radius) {
  const lag = member.lag ? ` · ${count(member.lag)} behind` : "";
  return svg("g", {class: `member ${standing(member)}`, transform: `translate(${x} ${y})`},
    svg("circle", {class: "halo", r: radius + 7}), svg("circle", {r: radius}),
    svg("text", {class: "id", dy: "0.35em"}, String(member.id)),
    svg("text", {y: y < height / 4 ? -radius - 13 : radius + 23},
      `${standing(member)}${isSelf ? " (here)" : ""}${lag}`));
}

export function diagram() {
  const [links, discs] = [svg("g", {}), svg("g", {})];
  const picture = svg("svg", {viewBox: `0 0 ${width} ${height}`, role: "img"}, links, discs);

  /**
   * @param {Status} status
   * @param {Member[]} members
   */
  function draw(status, members) {
    const places = members.map((_, index) => place(index, members.length));
    const leader = members.findIndex(({id}) => id === status.leader);
    const radius = members.length > 6 ? 17 : 27;
    redraw(links, ...members.map((member, index) =>
      leader >= 0 && index !== leader && link(places[leader], places[index], member)));
    redraw(discs, ...members.map((member, index) =>
      disc(places[index], member, member.id === status.id, radius)));
    picture.setAttribute("aria-label",
      members.map((member) => `Member ${member.id}: ${standing(member)}`).join(". "));
  }

  return {element: h("div", {class: "diagram"}, picture), draw};
}
