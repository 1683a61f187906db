import { chart, plain } from "gfxprof/charts.js";
import { card, el } from "gfxprof/dom.js";
import { number, percent } from "gfxprof/format.js";
import { dataTable } from "gfxprof/table.js";
import {
  field,
  kernelColumns,
  menu,
  note,
  options,
  plainTable,
} from "gfxprof/workload/controls.js";
import { explain } from "gfxprof/workload/explain.js";
import { figure } from "gfxprof/workload/figure.js";

/** @import { Choice } from "gfxprof/workload/controls.js" */
/** @import { Workload } from "gfxprof/workload/types.js" */
/** @import { Pairs, View } from "gfxprof/workload/view.js" */
/**
 * @typedef {{data_type: string, level: string, intensity: number, rate: number}} Point
 * @typedef {{rank: number, points: Point[], left_out: string | null, ceiling: string | null, percent: number | null}} Placed
 * @typedef {{name: string, value: number, unit: string, from: string, data_sheet: number | null, note: string | null}} Ceiling
 * @typedef {{kernels: Placed[], bandwidths: Ceiling[], rates: Ceiling[], decades: number[][] | null, types: string[], uncounted: string[], kernel_count: number}} Plot
 */

const LEVELS = ["HBM", "L2", "L1", "LDS"];
const SYMBOLS = ["circle", "rect", "triangle", "diamond"];
/** The axes of a plot without points. */
const USUAL_DECADES = [
  [-2, 4],
  [1, 7],
];
/** With more kernels than this, names beside the points would hide them. */
const LABELLED_KERNELS = 12;
const CAPTION_LENGTH = 22;
const LABELS_AN_AXIS = 26;
/** @type {Record<string, string>} The metric behind each column, for floating-point work. */
const METRICS = {
  "GOP/s": "roof.flops",
  HBM: "roof.ai_hbm",
  L2: "roof.ai_l2",
  L1: "roof.ai_vl1d",
  LDS: "roof.ai_lds",
};

/** @param {View} view */
export async function roofline(view) {
  const [type, levels] = [view.state.get("type"), view.state.all("level")];
  /** @type {Plot} */
  const plot = await view.ask(
    "roofline",
    /** @type {Pairs} */ ([["type", type ?? ""], ...levels.map((level) => ["level", level])]),
  );
  const shown = LEVELS.filter((level) => levels.length === 0 || levels.includes(level));
  const types = [...new Set([...plot.types, ...(type ? [type] : [])])].map(
    (label) => /** @type {Choice} */ ([label, label]),
  );
  const picker = menu("type", options([["", "Each kernel's main work"], ...types]), type, (value) =>
    view.state.set({ type: value }),
  );

  const container = el("div", {
    class: "wl-roofline",
    role: "img",
    "aria-label": "Roofline; the tables below hold its data",
  });
  chart(container, (colors) => option(plot, view.workload.kernels, colors)).on(
    "click",
    (/** @type {any} */ { data }) => {
      if (data?.kernel) view.selectKernel(data.kernel.rank);
    },
  );
  const ceilings = [...plot.bandwidths, ...plot.rates];
  const leftOut = plot.kernels.filter((kernel) => kernel.left_out);
  const notes = [
    plot.kernel_count > plot.kernels.length &&
      `These are the ${plot.kernels.length} kernels with the most time, of ${number(plot.kernel_count)}. The filters choose others.`,
    ceilings.some(({ from }) => from !== "measured") &&
      "Dashed ceilings are from the data sheet, not measured on this machine.",
    leftOut.length === 1 && `Kernel ${leftOut[0].rank} has no point: ${leftOut[0].left_out}.`,
    leftOut.length > 1 && `${leftOut.length} kernels have no point; the table says why.`,
    plot.uncounted.length > 0 && `Not collected, and so not counted: ${plot.uncounted.join(", ")}.`,
  ];
  const rows = ceilings.map((each) => [
    each.name,
    each.unit,
    number(each.value),
    each.data_sheet === null ? "" : number(each.data_sheet),
    [each.from, each.note].filter(Boolean).join("; "),
  ]);
  return [
    card(
      "Roofline",
      el(
        "div",
        { class: "toolbar" },
        field("Data type", picker),
        levelBoxes(view, shown),
        note("Click a point to select its kernel."),
      ),
      container,
      ...notes.flatMap((text) => (text ? [note(text)] : [])),
    ),
    card(
      "Rate, operations a byte at each level, and the nearest ceiling",
      kernelTable(view, plot, shown),
    ),
    card(
      "Ceilings",
      plainTable(
        ["Ceiling", "Unit", "Value", "Data sheet", "From"],
        rows,
        (column) => column === 2 || column === 3,
      ),
    ),
  ];
}

/**
 * @param {View} view
 * @param {string[]} shown
 */
function levelBoxes({ state, context }, shown) {
  return LEVELS.map((level) => {
    const checked = shown.includes(level);
    const toggled = LEVELS.filter((each) => (each === level) !== shown.includes(each));
    const onchange = () => state.set({ level: toggled.length < LEVELS.length ? toggled : null });
    const disabled = context.saved || toggled.length === 0;
    return el(
      "label",
      {},
      el("input", { type: "checkbox", name: `level-${level}`, checked, disabled, onchange }),
      level,
    );
  });
}

/**
 * @param {View} view
 * @param {Plot} plot
 * @param {string[]} levels
 */
function kernelTable(view, plot, levels) {
  /** @type {(title: string, value: (kernel: Placed) => number | null | undefined, reason: string, format?: (value: number) => string) => import("gfxprof/table.js").Column<Placed>} */
  const numeric = (title, value, reason, format) => ({
    label: title,
    numeric: true,
    value: (kernel) => value(kernel) ?? null,
    width: "11ch",
    format: (known, { rank, points, left_out }) => {
      const hasMetric = title in METRICS && points[0]?.data_type === "FP";
      return figure(
        { value: known, reason: left_out ?? reason },
        hasMetric ? () => explain(view.ofKernel(rank), [METRICS[title]]) : null,
        format,
      );
    },
  });
  return dataTable({
    columns: [
      ...kernelColumns(view),
      { label: "Type", width: "6ch", value: (kernel) => kernel.points[0]?.data_type ?? "" },
      numeric("GOP/s", (kernel) => kernel.points[0]?.rate, ""),
      ...levels.map((level) =>
        numeric(
          level,
          (kernel) => kernel.points.find((point) => point.level === level)?.intensity,
          "no traffic was counted at this level",
        ),
      ),
      numeric("Of ceiling", (kernel) => kernel.percent, "no ceiling is known", percent),
      { label: "Nearest ceiling", value: (kernel) => kernel.ceiling ?? kernel.left_out },
    ],
    rows: plot.kernels,
    onPick: (kernel) => view.selectKernel(kernel.rank),
    searchable: plot.kernels.length > LABELLED_KERNELS,
  });
}

/**
 * @param {Plot} plot
 * @param {Workload["kernels"]} names
 * @param {import("gfxprof/charts.js").Palette} colors
 */
function option(plot, names, { series: colors, text, muted }) {
  const [[left, right], [bottom, top]] = (plot.decades ?? USUAL_DECADES).map((range) =>
    range.map((decade) => 10 ** decade),
  );
  /** @type {(ceilings: Ceiling[], otherwise: number) => number} */
  const highest = (ceilings, otherwise) =>
    ceilings.length > 0 ? Math.max(...ceilings.map(({ value }) => value)) : otherwise;
  /** @param {Ceiling} ceiling */
  const style = ({ from }) => ({ type: from === "measured" ? "solid" : "dashed", width: 1.5 });
  /** @param {Ceiling} ceiling */
  const label = ({ name, value, unit, from }) =>
    `${name}  ${number(Math.round(value))} ${unit}${from === "measured" ? "" : ` (${from})`}`;

  /** @param {number} rank */
  const caption = (rank) => `${rank} · ${plain(names[rank].short, CAPTION_LENGTH)}`;

  /** @param {Ceiling} ceiling */
  const slope = (ceiling) => {
    const ends = [
      Math.max(left, bottom / ceiling.value),
      Math.min(right, Math.min(top, highest(plot.rates, top)) / ceiling.value),
    ];
    // Rounding must not push an end off the axes, or the line is dropped.
    const [start, end] = ends.map((x) => ({
      coord: [x, Math.min(Math.max(x * ceiling.value, bottom), top)],
    }));
    return [{ ...start, lineStyle: style(ceiling) }, end];
  };
  const levels = LEVELS.map((level, index) => {
    const ceiling = plot.bandwidths.find(({ name }) => name === level);
    return {
      name: ceiling ? label(ceiling) : level,
      type: "scatter",
      color: colors[index],
      symbol: SYMBOLS[index],
      // The levels of one kernel often coincide; the larger symbol shows around the smaller.
      symbolSize: 15 - 2 * index,
      label: {
        show: plot.kernels.length <= LABELLED_KERNELS,
        position: "top",
        align: "right",
        offset: [8, 0],
        color: text,
        fontSize: 11,
        formatter: (/** @type {any} */ { data }) =>
          data.point.level === data.kernel.points[0].level ? caption(data.kernel.rank) : "",
      },
      labelLayout: { hideOverlap: true },
      data: plot.kernels.flatMap((kernel) =>
        kernel.points
          .filter((point) => point.level === level)
          .map((point) => ({ value: [point.intensity, point.rate], kernel, point })),
      ),
      markLine: {
        silent: true,
        symbol: "none",
        precision: 12,
        label: { show: false },
        data: ceiling ? [slope(ceiling)] : [],
      },
    };
  });
  const heights = labelHeights(plot.rates, top / bottom);
  const roofs = plot.rates.map((ceiling) => ({
    type: "line",
    silent: true,
    showSymbol: false,
    color: muted,
    lineStyle: style(ceiling),
    data: [Math.max(left, ceiling.value / highest(plot.bandwidths, Infinity)), right].map((x) => [
      x,
      ceiling.value,
    ]),
    markPoint: {
      silent: true,
      symbolSize: 0,
      label: { position: "right", color: text, fontSize: 11, formatter: () => label(ceiling) },
      data: [{ coord: [right, heights.get(ceiling)] }],
    },
  }));
  const axis = {
    type: "log",
    nameLocation: "middle",
    axisLabel: {
      formatter: (/** @type {number} */ value) =>
        value < 1 ? String(Number(value.toPrecision(1))) : number(value),
    },
  };
  return {
    grid: { left: 84, right: roofs.length > 0 ? 250 : 24, top: 40, bottom: 48 },
    legend: {
      top: 0,
      itemWidth: 12,
      itemHeight: 12,
      itemGap: 20,
      type: "scroll",
      selectedMode: false,
      data: levels
        .filter(({ data, markLine }) => data.length + markLine.data.length > 0)
        .map(({ name }) => name),
    },
    xAxis: { ...axis, name: "Operations a byte", nameGap: 28, min: left, max: right },
    yAxis: { ...axis, name: "GOP/s", nameGap: 68, min: bottom, max: top },
    tooltip: {
      formatter: (/** @type {any} */ { data }) => describe(data.kernel, data.point, names),
    },
    series: [...levels, ...roofs],
  };
}

/**
 * Where each ceiling's label goes: at the ceiling, or lower if a higher one's label is in the way.
 * @param {Ceiling[]} ceilings
 * @param {number} span The axis's top over its bottom.
 */
function labelHeights(ceilings, span) {
  let height = Infinity;
  const falling = ceilings.toSorted((one, other) => other.value - one.value);
  return new Map(
    falling.map((ceiling) => [
      ceiling,
      (height = Math.min(ceiling.value, height / span ** (1 / LABELS_AN_AXIS))),
    ]),
  );
}

/**
 * @param {Placed} kernel
 * @param {Point} point
 * @param {Workload["kernels"]} names
 */
function describe(kernel, point, names) {
  const nearest = kernel.ceiling
    ? [`${percent(kernel.percent)} of the ${kernel.ceiling} ceiling`]
    : [];
  return [
    `${kernel.rank} · ${plain(names[kernel.rank].short)}`,
    `${number(point.rate)} GOP/s of ${point.data_type}`,
    `${number(point.intensity)} operations a byte at ${point.level}`,
    ...nearest,
  ].join("\n");
}
