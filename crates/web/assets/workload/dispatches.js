// One metric across the selection's dispatches.

import { chart, plain } from "gfxprof/charts.js";
import { card, el, empty } from "gfxprof/dom.js";
import { duration, number } from "gfxprof/format.js";
import { button, field, menu, note, options } from "gfxprof/workload/controls.js";
import { explain } from "gfxprof/workload/explain.js";
import { footnotes } from "gfxprof/workload/figure.js";

/** @import { Line, Workload } from "gfxprof/workload/types.js" */
/** @import { Pairs, View } from "gfxprof/workload/view.js" */
/** @typedef {Line & {unit: string, width: number, first: number[], last: number[], kernels: (number | null)[], min: (number | null)[], max: (number | null)[]}} Series */

const DURATION = "duration";
const PIXELS_A_POINT = 3;
const LONGEST_MENU_GROUP = 200;
const COLOURED_KERNELS = 5;
const LEGEND_LENGTH = 28;
const AXIS_LABELS = 12;

/** @param {View} view */
export async function dispatches(view) {
  const { state, workload, context, run } = view;
  if (run.ranks && (await view.ask("selection")).ranks !== null)
    return [empty("Dispatches are shown for one rank at a time. Open one in Ranks.")];
  // What `-b` chose comes last, and repeats parts of other tables.
  const tables = workload.blocks
    .flatMap((block) => block.tables)
    .filter(
      (table, index, all) => all.findIndex(({ number }) => number === table.number) === index,
    );
  const table = tables.find(({ metrics }) => metrics.some(({ id }) => id === state.get("metric")));
  const metric = (table && state.get("metric")) ?? DURATION;
  const channel = table?.per_channel ? Number(state.get("channel")) : null;
  /** @type {Pairs} */
  const which = [["metric", metric]];
  if (channel) which.push(["channel", String(channel)]);
  if (!context.saved) which.push(["points", String(Math.ceil(window.innerWidth / PIXELS_A_POINT))]);
  /** @type {Series} */
  const series = await view.ask("series", which);

  // Thousands of raw counters would make the menu slow; a counter's explanation leads here.
  const listed = tables.filter(
    (each) => each === table || each.metrics.length <= LONGEST_MENU_GROUP,
  );
  const groups = listed.map(({ number, title, metrics }) =>
    el(
      "optgroup",
      { label: `${number} ${title}` },
      ...options(metrics.map(({ id, name }) => [id, name])),
    ),
  );
  const picker = menu(
    "metric",
    [...options([[DURATION, "Launch time"]]), ...groups],
    metric,
    (value) => state.set({ metric: value, channel: null }),
  );
  picker.disabled = context.saved;
  const channelInput = el("input", {
    name: "channel",
    type: "number",
    min: "0",
    value: String(channel ?? 0),
  });
  channelInput.addEventListener(
    "change",
    () => channelInput.reportValidity() && state.set({ channel: channelInput.value || null }),
  );

  const container = el("div", {
    class: "wl-series",
    role: "img",
    "aria-label": "The metric across dispatches",
  });
  const drawn = chart(container, (colors) => option(series, workload.kernels, colors));
  drawn
    .getZr()
    .on("click", (/** @type {{offsetX: number, offsetY: number}} */ { offsetX, offsetY }) => {
      if (context.saved || !drawn.containPixel("grid", [offsetX, offsetY])) return;
      state.set({ dispatch: ids(series, drawn.convertFromPixel("grid", [offsetX, offsetY])[0]) });
    });
  const meaning =
    series.width > 1
      ? `A point stands for ${number(series.width)} dispatches, and the band spans their least and greatest. `
      : "";
  return [
    card(
      "Across dispatches",
      el(
        "div",
        { class: "toolbar" },
        field("Metric", picker),
        ...(channel === null ? [] : [field("Channel", channelInput)]),
        button("Explain", () => explain(view, [metric], channel)),
        note(meaning, context.saved ? "" : "Click a point to select it."),
      ),
      container,
      footnotes([
        {
          name: series.values.some((value) => value !== null) ? "The gaps" : "Every dispatch",
          value: null,
          reason: series.reasons.join("; "),
          cautions: series.cautions,
        },
      ]),
    ),
  ];
}

/**
 * @param {Series} series
 * @param {number} point
 */
function ids({ first, last }, point) {
  return first[point] === last[point] ? String(first[point]) : `${first[point]}-${last[point]}`;
}

/**
 * @param {Series} series
 * @param {Workload["kernels"]} names
 * @param {import("gfxprof/charts.js").Palette} colors
 */
function option(series, names, { series: colors, muted }) {
  const { values, min, max, unit, width, kernels } = series;
  const format = unit === "ns" ? duration : number;
  const ranks = [...new Set(kernels)]
    .filter((rank) => rank !== null)
    .sort((left, right) => left - right);
  const named = ranks.length > 1 ? ranks.slice(0, COLOURED_KERNELS) : [];
  const color = named.length > 0 ? colors.at(-1) : colors[0];
  const symbolSize = values.length > 100 ? 4 : 8;
  const dots = named.map((rank, index) => ({
    type: "scatter",
    name: `${rank} · ${plain(names[rank].short, LEGEND_LENGTH)}`,
    color: colors[index],
    symbolSize: symbolSize + 1,
    z: 3,
    itemStyle: { opacity: 1 },
    data: values.map((value, point) => (kernels[point] === rank ? value : null)),
  }));
  const edge = {
    type: "line",
    stack: "band",
    stackStrategy: "all",
    symbol: "none",
    silent: true,
    lineStyle: { opacity: 0 },
    color,
  };
  const heights = max.map((greatest, point) =>
    greatest === null || min[point] === null ? null : greatest - min[point],
  );
  const band =
    width > 1
      ? [
          { ...edge, data: min },
          { ...edge, data: heights, areaStyle: { opacity: 0.2 } },
        ]
      : [];
  /** @param {{dataIndex: number}[]} pointed */
  const describe = ([{ dataIndex: point }]) => {
    const rank = kernels[point];
    return [
      `Dispatch ${ids(series, point)}`,
      rank === null ? "Several kernels" : `${rank} · ${plain(names[rank].short)}`,
      values[point] === null
        ? `N/A: ${series.reasons.join("; ")}`
        : `${format(values[point])} ${unit === "ns" ? "" : unit}`,
      ...(width > 1 && heights[point] !== null
        ? [`from ${format(min[point])} to ${format(max[point])}`]
        : []),
    ].join("\n");
  };
  return {
    grid: { left: 84, right: 32, top: 48, bottom: 48 },
    graphic: values.every((value) => value === null)
      ? [
          {
            type: "text",
            left: "center",
            top: "middle",
            style: { text: "N/A", fill: muted, fontSize: 18 },
          },
        ]
      : [],
    xAxis: {
      type: "category",
      data: series.first,
      name: "Dispatch",
      nameLocation: "middle",
      nameGap: 28,
      axisLabel: { interval: Math.floor(values.length / AXIS_LABELS) },
    },
    legend: {
      top: 0,
      type: "scroll",
      selectedMode: false,
      itemWidth: 10,
      itemHeight: 10,
      data: dots.map(({ name }) => name),
    },
    yAxis: {
      type: "value",
      name: unit === "ns" ? "" : unit,
      axisLabel: { formatter: (/** @type {number} */ value) => format(value) },
    },
    tooltip: { trigger: "axis", formatter: describe },
    series: [
      {
        type: "line",
        color,
        data: values,
        symbol: "circle",
        symbolSize,
        showAllSymbol: true,
        lineStyle: { width: 1, opacity: 0.6 },
      },
      ...dots,
      ...band,
    ],
  };
}
