// Every block as tables, one block at a time.

import { card, el } from "gfxprof/dom.js";
import { number, percent } from "gfxprof/format.js";
import { dataTable } from "gfxprof/table.js";
import { channelTable } from "gfxprof/workload/channels.js";
import { button, plainTable } from "gfxprof/workload/controls.js";
import { metricFigure } from "gfxprof/workload/explain.js";
import { OF_PEAK, bar, metricFootnotes } from "gfxprof/workload/figure.js";

/** @import { Block, Metric } from "gfxprof/workload/types.js" */
/** @import { View } from "gfxprof/workload/view.js" */

const SYSTEM = { number: "1", title: "System Info" };

/**
 * The block that the state names, or else the first.
 * @param {View} view
 * @returns {Block | undefined}
 */
export function chosenBlock({ workload, state }) {
  return workload.blocks.find((block) => block.number === state.get("block")) ?? workload.blocks[0];
}

/** @param {{number: string}} block What `-b` chose has its selectors for a number. */
export const shownNumber = ({ number }) => (/^\d+$/.test(number) ? number : "");

/** @param {View} view */
export async function blocks(view) {
  const block = view.state.get("block") === SYSTEM.number ? undefined : chosenBlock(view);
  const links = [SYSTEM, ...view.workload.blocks].map((each) =>
    button(
      el("span", {}, el("b", {}, shownNumber(each)), each.title),
      () => view.state.set({ block: each.number }),
      {
        name: `block-${each.number}`,
        "aria-current": String(each === (block ?? SYSTEM)),
      },
    ),
  );
  const cards = block ? await blockCards(view, block) : system(view);
  return [
    el(
      "div",
      { class: "wl-blocks" },
      el("nav", { "aria-label": "Blocks" }, ...links),
      el("div", { class: "stack" }, ...cards),
    ),
  ];
}

/**
 * @param {View} view
 * @param {Block} block
 */
export async function blockCards(view, block) {
  if (block.part_rows) return [await longTable(view, block, block.part_rows)];
  /** @type {Metric[]} */
  const metrics = await view.ask("metrics", [["block", block.number]]);
  const cards = block.tables
    .filter((table) => !table.per_channel)
    .map((table) =>
      card(
        `${table.number} ${table.title}`,
        ...metricTable(
          view,
          table.columns,
          metrics.filter((metric) => metric.table === table.number),
        ),
      ),
    );
  if (block.tables.some((table) => table.per_channel))
    cards.push(card("Each channel", ...(await channelTable(view))));
  return cards;
}

/**
 * @param {View} view
 * @param {string[]} columns
 * @param {Metric[]} metrics
 */
export function metricTable(view, columns, metrics) {
  /** @type {(metric: Metric, column: string) => Node | string} */
  const cell = (metric, column) => {
    if (!(column in metric.values)) return "";
    return column === OF_PEAK
      ? bar(metric.values[column], metricFigure(view, metric, column, percent))
      : metricFigure(view, metric, column);
  };
  const rows = metrics.map((metric) => [
    metric.name,
    el("span", { class: "wl-note" }, metric.unit),
    ...columns.map((column) => cell(metric, column)),
  ]);
  return [
    plainTable(["Metric", "Unit", ...columns], rows, (column) => column > 1),
    metricFootnotes(metrics),
  ];
}

/**
 * Thousands of raw counters, whose values are asked for as they come into sight.
 * @param {View} view
 * @param {Block} block
 * @param {number} partRows
 */
async function longTable(view, { number, tables: [table] }, partRows) {
  /** @type {(row: number) => Promise<Metric>} */
  const metricAt = async (row) =>
    (
      await view.ask("metrics", [
        ["block", number],
        ["part", String(Math.floor(row / partRows))],
      ])
    )[row % partRows];
  /** @type {(row: number, show: (metric: Metric) => Node | string) => Node} */
  const later = (row, show) => {
    const waiting = el("span", { class: "muted" }, "…");
    metricAt(row).then(
      (metric) => waiting.replaceWith(show(metric)),
      (error) => waiting.replaceWith(error.message),
    );
    return waiting;
  };
  const { unit } = await metricAt(0);
  /** @type {import("gfxprof/table.js").Column<number>[]} */
  const values = table.columns.map((label) => ({
    label,
    numeric: true,
    width: "22ch",
    format: (_, row) => later(row, (metric) => metricFigure(view, metric, label)),
  }));
  const columns = [
    { label: "Counter", value: (/** @type {number} */ row) => table.metrics[row].name },
    ...values,
  ];
  return card(
    `${table.number} ${table.title} (${unit})`,
    dataTable({ columns, rows: [...table.metrics.keys()], searchable: true, height: 20 }),
  );
}

/** @param {View} view */
function system({ workload }) {
  const passes = workload.passes.map(({ name, launches }) => [name, number(launches)]);
  return [
    card(SYSTEM.title, plainTable([], workload.system)),
    card(
      "Passes",
      plainTable(["Pass", "Launches"], passes, (column) => column === 1),
    ),
  ];
}
