// The L2 channels, so that an overloaded one stands out.

import { chart, halfway } from "gfxprof/charts.js";
import { card, el, empty } from "gfxprof/dom.js";
import { number } from "gfxprof/format.js";
import { dataTable } from "gfxprof/table.js";
import { note } from "gfxprof/workload/controls.js";
import { explain } from "gfxprof/workload/explain.js";
import { figure, footnotes } from "gfxprof/workload/figure.js";

/** @import { Quantity } from "gfxprof/workload/types.js" */
/** @import { View } from "gfxprof/workload/view.js" */

const ROW_HEIGHT = 24;
const MARGIN = 90;

/** @param {View} view */
export async function heatMap(view) {
  /** @type {Quantity[]} */
  const quantities = await view.ask("channels");
  if (quantities.length === 0) return [empty("There are no per-channel metrics for this GPU.")];
  // Rows without any value are left to the notes, unless there are no others.
  const drawn = quantities.some(hasValue) ? quantities.filter(hasValue) : quantities;
  const container = el("div", {
    role: "img",
    "aria-label": "Heat map of the L2 channels; Blocks has its data as a table",
  });
  container.style.height = `${drawn.length * ROW_HEIGHT + MARGIN}px`;
  chart(container, (colors) => option(drawn, colors)).on("click", (/** @type {any} */ { value }) =>
    explain(view, [drawn[value[1]].id], value[0]),
  );
  const legend = note(
    "Each row is shaded against its own mean, so an even row is a balanced one. An empty cell has no value. Click a cell to explain it.",
  );
  return [card("L2 channels", legend, container, notes(quantities))];
}

/** @param {View} view */
export async function channelTable(view) {
  /** @type {Quantity[]} */
  const quantities = await view.ask("channels");
  const columns = quantities.filter(hasValue).map(({ id, name, unit, values, reasons }) => ({
    label: `${name} (${unit})`,
    numeric: true,
    width: "14ch",
    value: (/** @type {number} */ channel) => values[channel],
    format: (/** @type {unknown} */ _, /** @type {number} */ channel) =>
      figure({ value: values[channel], reason: reasons.join("; ") }, () =>
        explain(view, [id], channel),
      ),
  }));
  const rows = [...(quantities[0]?.values.keys() ?? [])];
  const table = dataTable({
    columns: [
      { label: "Channel", width: "8ch", numeric: true, value: (channel) => channel },
      ...columns,
    ],
    rows,
  });
  table.classList.add("wl-long-labels");
  return [table, notes(quantities)];
}

/** @param {Quantity} quantity */
function hasValue({ values }) {
  return values.some((value) => value !== null);
}

/** @param {Quantity[]} quantities */
function notes(quantities) {
  return footnotes(
    quantities.map(({ name, reasons, cautions }) => ({
      name,
      value: null,
      reason: reasons.join("; "),
      cautions,
    })),
  );
}

/**
 * @param {Quantity[]} quantities
 * @param {import("gfxprof/charts.js").Palette} colors
 */
function option(quantities, { text, muted, surface, grid, series, bad }) {
  const cells = quantities.flatMap(({ values }, row) => {
    const known = values.filter((value) => value !== null);
    const mean = known.reduce((sum, value) => sum + value, 0) / known.length;
    return values.flatMap((value, channel) =>
      value === null ? [] : [[channel, row, value, mean > 0 ? value / mean : 0]],
    );
  });
  const hidden = { axisTick: { show: false }, axisLine: { show: false }, type: "category" };
  /** @param {Quantity} quantity */
  const range = (quantity) => {
    const known = quantity.values.filter((value) => value !== null);
    return hasValue(quantity)
      ? [
          ...new Set(
            [Math.min(...known), Math.max(...known)].map((value) =>
              number(value, value < 1000 ? 2 : 0),
            ),
          ),
        ].join(" – ") + `  ${quantity.unit}`
      : "N/A";
  };
  /** @param {{value: number[]}} cell */
  const describe = ({ value: [channel, row, value] }) =>
    `${quantities[row].name}, channel ${channel}\n${number(value)} ${quantities[row].unit}`;
  return {
    grid: { left: 250, right: 290, top: 4, bottom: 80 },
    xAxis: {
      ...hidden,
      data: [...quantities[0].values.keys()],
      name: "Channel",
      nameLocation: "middle",
      nameGap: 26,
    },
    yAxis: [
      {
        ...hidden,
        inverse: true,
        data: quantities.map(({ name }) => name),
        axisLabel: { interval: 0, color: text },
      },
      {
        ...hidden,
        inverse: true,
        data: quantities.map(range),
        axisLabel: { interval: 0, color: muted },
      },
    ],
    visualMap: {
      dimension: 3,
      min: 0,
      max: 2,
      text: ["Twice the mean, or more", "Zero"],
      orient: "horizontal",
      left: "center",
      bottom: 0,
      itemWidth: 10,
      hoverLink: false,
      // An even row stays quiet, so that a hot channel stands out.
      inRange: { color: [grid, halfway(grid, series[0]), bad] },
    },
    tooltip: { formatter: describe },
    series: [
      {
        type: "heatmap",
        data: cells,
        progressive: 0,
        itemStyle: { borderColor: surface, borderWidth: 1 },
      },
    ],
  };
}
