// The answer first: verdicts and findings, then the kernels and speed-of-light.

import { card, el, empty, problem } from "gfxprof/dom.js";
import { findingList } from "gfxprof/findings.js";
import { counted, duration, number, percent } from "gfxprof/format.js";
import { dataTable, declaredRows } from "gfxprof/table.js";
import { button, dressed, note } from "gfxprof/workload/controls.js";
import { explain, metricFigure } from "gfxprof/workload/explain.js";
import { OF_PEAK, bar, figure, metricFootnotes } from "gfxprof/workload/figure.js";

/** @import { Kernel, Metric } from "gfxprof/workload/types.js" */
/** @import { Declared } from "gfxprof/table.js" */
/** @import { Look } from "gfxprof/workload/controls.js" */
/** @import { View } from "gfxprof/workload/view.js" */

const VERDICTS = 3;
const NO_FINDINGS = "No findings. A rule stays silent when its counters were not collected.";
const KINDS = /** @type {const} */ ([
  ["compute", "Compute"],
  ["memory", "Memory"],
  ["lds", "LDS"],
]);

/** @param {View} view */
export async function overview(view) {
  const {
    kernels,
    kernel_count,
    findings,
    finding_count: count,
    speed_of_light: metrics,
  } = await view.ask("overview");
  const verdicts = declaredRows({ ...kernels, rows: kernels.rows.slice(0, VERDICTS) }).map(
    (/** @type {Kernel} */ kernel) => verdict(view, kernel),
  );
  const advice =
    findings.length > 0
      ? findingList(findings, ({ rank }) => view.selectKernel(Number(rank)))
      : empty(NO_FINDINGS);
  return [
    el("div", { class: "wl-verdicts" }, ...verdicts),
    el(
      "div",
      { class: "grid" },
      card(
        "Findings, by the most they could save",
        advice,
        count > findings.length &&
          note(
            `These are the first ${findings.length} of ${number(count)}. Select a kernel for its own.`,
          ),
      ),
      metrics.length > 0 && speedOfLight(view, metrics),
    ),
    kernelCard(view, kernels, kernel_count),
  ];
}

/** @param {Kernel} kernel */
function limiter({ limiter, limiter_reason }) {
  return el("span", { class: `badge wl-${limiter}`, title: limiter_reason }, limiter);
}

/**
 * @param {View} view
 * @param {Kernel} kernel
 * @param {keyof Kernel["busiest"]} kind
 */
function gauge(view, kernel, kind) {
  const { percent: value, metrics, missing } = kernel.busiest[kind];
  return bar(
    value,
    figure(
      { value, reason: missing },
      metrics ? () => explain(view.ofKernel(kernel.rank), metrics) : null,
      percent,
    ),
  );
}

/**
 * @param {View} view
 * @param {Kernel} kernel
 */
function verdict(view, kernel) {
  const { short, full } = view.workload.kernels[kernel.rank];
  const name = button(`${kernel.rank} · ${short}`, () => view.selectKernel(kernel.rank), {
    class: "link clip",
    title: full,
  });
  const gauges = KINDS.flatMap(([kind, label]) => {
    const { unit = label } = kernel.busiest[kind];
    return [
      el("span", {}, unit === label ? label : `${label} (${unit})`),
      gauge(view, kernel, kind),
    ];
  });
  const share = kernel.percent === null ? "" : `, ${percent(kernel.percent)} of the selection`;
  return el(
    "section",
    { class: "card wl-verdict" },
    el("header", {}, name, limiter(kernel)),
    note(`${duration(kernel.total_ns)} in ${counted(kernel.calls, "call")}${share}`),
    el("p", {}, kernel.limiter === "unknown" && "No verdict; ", kernel.limiter_reason),
    el("div", { class: "wl-gauges" }, ...gauges),
  );
}

/**
 * @param {View} view
 * @param {Declared} kernels The first of them.
 * @param {number} count
 * @returns {HTMLElement}
 */
function kernelCard(view, kernels, count) {
  if (kernels.rows.length === count) return card("Kernels", kernelTable(view, kernels));
  const showAll = async () =>
    made.replaceWith(
      await view.ask("kernels").then((all) => kernelCard(view, all, count), problem),
    );
  const more = button(`Show all ${number(count)}`, showAll, { class: "link" });
  const made = card(
    `The ${kernels.rows.length} kernels with the most time`,
    note("Sorting and searching cover only these. ", more),
    kernelTable(view, kernels),
  );
  return made;
}

/**
 * @param {View} view
 * @param {Declared} kernels
 */
function kernelTable(view, kernels) {
  /** @type {(key: string) => Look} */
  const timed = (key) => ({
    width: "8ch",
    draw: (kernel, show) => {
      const reading = { value: kernel[key], reason: kernel.notes[key] };
      return figure(reading, () => explain(view.ofKernel(kernel.rank), ["duration"]), show);
    },
  });
  /** @type {Record<string, Look>} */
  const looks = {
    rank: { width: "7ch" },
    calls: { width: "8ch" },
    percent: timed("percent"),
    total_ns: timed("total_ns"),
    mean_ns: timed("mean_ns"),
    limiter: { width: "10ch", draw: limiter },
  };
  for (const [kind] of KINDS)
    looks[`${kind}_percent`] = { width: "14ch", draw: (kernel) => gauge(view, kernel, kind) };
  return dataTable({
    columns: dressed(kernels, looks),
    rows: declaredRows(kernels),
    onPick: (kernel) => view.selectKernel(kernel.rank),
    searchable: true,
  });
}

/**
 * @param {View} view
 * @param {Metric[]} metrics
 */
function speedOfLight(view, metrics) {
  const bounded = metrics.filter((metric) => OF_PEAK in metric.values);
  const rows = bounded.map((metric) =>
    el(
      "div",
      {
        title: `${metric.name}: ${number(metric.values[metric.column])} of ${number(metric.values.Peak)} ${metric.unit}`,
      },
      el("span", { class: "clip" }, metric.name),
      bar(metric.values[OF_PEAK], metricFigure(view, metric, OF_PEAK, percent)),
    ),
  );
  return card(
    "Speed of light, in percent of peak",
    el("div", { class: "wl-light" }, ...rows),
    metricFootnotes(bounded),
  );
}
