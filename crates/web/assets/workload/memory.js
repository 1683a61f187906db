// The memory chart: units as boxes, and the requests between them as arrows.

import { card, el, empty } from "gfxprof/dom.js";
import { number } from "gfxprof/format.js";
import { blockCards, metricTable } from "gfxprof/workload/blocks.js";
import { note } from "gfxprof/workload/controls.js";
import { metricFigure } from "gfxprof/workload/explain.js";
import { metricFootnotes } from "gfxprof/workload/figure.js";

/** @import { ChartEntry, ChartPart, Metric } from "gfxprof/workload/types.js" */
/** @import { View } from "gfxprof/workload/view.js" */

const FLOWS = { in: "wl-inward", out: "wl-outward", both: "wl-inward wl-outward" };
const COMPACT = new Intl.NumberFormat("en-US", {
  notation: "compact",
  maximumSignificantDigits: 3,
});

/** @param {View} view */
export async function memoryChart(view) {
  const chart = view.workload.memory_chart;
  const layers = chart.layers.map((layer) => layer.parts);
  const names = layers.flat().flatMap((part) => part.entries.flat().map((entry) => entry.metric));
  const hasBlock = view.workload.blocks.some((block) => block.number === chart.block);
  /** @type {Metric[]} */
  const metrics = hasBlock ? await view.ask("metrics", [["block", chart.block]]) : [];
  const drawn = metrics.filter((metric) => names.includes(metric.name));
  if (drawn.length < names.length / 2) return withoutDiagram(view);

  const byName = new Map(drawn.map((metric) => [metric.name, metric]));
  const parts = layers.flatMap((layer, column) =>
    layer.map((part) => drawPart(view, part, column, byName)),
  );
  const per = (view.state.get("unit") ?? "per_kernel").replace("_", " ");
  const others = metrics.filter((metric) => !drawn.includes(metric));
  const diagram = el("div", { class: "wl-diagram" }, ...parts);
  diagram.style.setProperty("--links", String(Math.floor(layers.length / 2)));
  return [
    card(
      "Memory chart",
      note(
        `Instructions and requests are ${per}; ${chart.in_cycles} are in cycles. Arrows show which way the data goes.`,
      ),
      el("div", { class: "wl-scroll" }, diagram),
      metricFootnotes(drawn),
    ),
    ...(others.length > 0
      ? [card("Other rows of the block", ...metricTable(view, ["Avg", "Min", "Max"], others))]
      : []),
  ];
}

/**
 * @param {View} view
 * @param {ChartPart} part
 * @param {number} column
 * @param {Map<string, Metric>} byName
 */
function drawPart(view, { title, lane, entries }, column, byName) {
  /** @param {ChartEntry} entry */
  const line = ({ label, metric: name, flow }) => {
    const metric = byName.get(name);
    if (!metric) return [];
    /** @param {number} value */
    const format = (value) =>
      (Math.abs(value) < 1e4 ? number(value) : COMPACT.format(value)) +
      (metric.unit === "Percent" ? "%" : "");
    const kind = flow
      ? `wl-arrow ${FLOWS[flow]} ${metric.values[metric.column] ? "" : "wl-idle"}`
      : "";
    return [
      el(
        "div",
        { class: `wl-entry ${kind}` },
        el("span", {}, label),
        metricFigure(view, metric, metric.column, format),
      ),
    ];
  };
  const groups = entries.map((group) => el("div", {}, ...group.flatMap(line)));
  const part = title
    ? el("div", { class: "wl-unit" }, el("h3", {}, title), ...groups)
    : el("div", { class: "wl-link" }, ...groups);
  part.style.gridArea = `${lane + 1} / ${column + 1} / span ${entries.length}`;
  return part;
}

/**
 * For a catalogue that lacks the chart's rows: its blocks about memory.
 * @param {View} view
 */
async function withoutDiagram(view) {
  const blocks = view.workload.blocks.filter(({ title }) =>
    /memory|cache|lds|local data/i.test(title),
  );
  if (blocks.length === 0)
    return [
      empty(
        "There are no memory metrics for this GPU. Blocks shows its counters, and --config-dir loads your own panels.",
      ),
    ];
  return (await Promise.all(blocks.map((block) => blockCards(view, block)))).flat();
}
