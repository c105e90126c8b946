// A line chart of the monitor's samples. Its legend gives the latest figures, or those pointed at.

import {h, redraw, svg} from "../lib/dom.js";
import {clock} from "../lib/format.js";
import {card} from "../lib/widgets.js";
import {historyMs, monitor} from "./monitor.js";

/** @typedef {keyof import("./monitor.js").Figures} Figure */

const [width, height] = [600, 100];
const shortestSpanMs = 60000;

/** @param {number} peak */
function roundUp(peak) {
  const unit = 10 ** Math.floor(Math.log10(peak));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= peak) ?? 10);
}

/**
 * Each unbroken run of a figure, as points.
 * @param {Figure} figure
 * @param {(time: number) => number} x
 * @param {number} top
 */
function runsOf(figure, x, top) {
  /** @type {number[][][]} */
  const runs = [[]];
  for (const {time, figures} of monitor.samples) {
    const value = figures?.[figure] ?? null;
    if (value === null) runs.push([]);
    else runs[runs.length - 1].push([x(time), height * (1 - value / top)]);
  }
  return runs.filter((run) => run.length > 0);
}

/**
 * @param {number[][][]} runs
 * @param {number} index
 */
function drawSeries(runs, index) {
  const line = runs.map((run) => `M${run.join("L")}h0`);
  const area = runs.map((run, at) => `${line[at]}V${height}H${run[0][0]}Z`);
  return svg("g", {class: `series-${index}`},
    svg("path", {class: "area", d: area.join("")}), svg("path", {class: "line", d: line.join("")}));
}

/**
 * @param {string} title
 * @param {(value: number) => string} format
 * @param {[label: string, figure: Figure][]} series
 */
export function chart(title, format, series) {
  const legend = h("div", {class: "legend"});
  const plot = svg("svg", {
    viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", role: "img",
    pointermove: (/** @type {PointerEvent} */ event) => {
      const box = plot.getBoundingClientRect();
      draw((event.clientX - box.left) / box.width);
    },
    pointerleave: () => draw(null),
  });
  const scale = h("div", {class: "scale", "aria-hidden": "true"});
  const times = h("div", {class: "times", "aria-hidden": "true"});
  /** @type {number | null} How far across the plot the pointer is. */
  let pointer = null;

  /** @param {import("./monitor.js").Sample | undefined} sample */
  function drawLegend(sample) {
    redraw(legend, ...series.map(([label, figure], index) => {
      const value = sample?.figures?.[figure] ?? null;
      return h("span", {class: `series-${index}`},
        `${label} `, h("b", {}, value === null ? "–" : format(value)));
    }));
  }

  function draw(across = pointer) {
    pointer = across;
    const {samples, notes} = monitor;
    const end = samples.at(-1)?.time ?? Date.now();
    const span = Math.min(historyMs, Math.max(shortestSpanMs, end - (samples[0]?.time ?? end)));
    const x = (/** @type {number} */ time) => width * (1 - (end - time) / span);
    const upright = (/** @type {number} */ time, /** @type {string} */ kind) =>
      svg("path", {class: kind, d: `M${x(time)} 0V${height}`});
    const peak = Math.max(0, ...samples.flatMap(({figures}) =>
      series.map(([, figure]) => figures?.[figure] ?? 0)));
    const top = peak > 0 ? roundUp(peak) : 1;
    const picked = across === null ? null : samples.find(({time}) => x(time) >= across * width);

    plot.setAttribute("aria-label", `${title} over time; the peak is ${format(peak)}`);
    redraw(plot,
      ...[0, height / 2, height].map((y) => svg("path", {class: "grid", d: `M0 ${y}H${width}`})),
      ...series.map(([, figure], index) => drawSeries(runsOf(figure, x, top), index)),
      ...notes.filter(({election, time}) => election && time > end - span)
        .map(({time}) => upright(Math.min(time, end), "election")),
      picked && upright(picked.time, "cursor"));
    redraw(scale, ...(peak > 0 ? [format(top), format(top / 2), "0"] : ["", "idle", ""])
      .map((text) => h("span", {}, text)));
    redraw(times, h("span", {}, clock(end - span)), h("span", {}, clock(picked?.time ?? end)));
    drawLegend(picked ?? samples.at(-1));
  }

  return {element: card(title, [legend], h("div", {class: "chart"}, scale, plot, times)), draw};
}
