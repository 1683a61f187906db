// Where the time went: the numbers of `gfxprof summary`.

import { card, el, empty, notices } from "gfxprof/dom.js";
import { findingList } from "gfxprof/findings.js";
import { bytes, duration, number, percent } from "gfxprof/format.js";
import { dataTable } from "gfxprof/table.js";
import { setFilter } from "gfxprof/trace/filters.js";
import { stats, timeColumn } from "gfxprof/trace/parts.js";
import { rankCards } from "gfxprof/trace/ranks.js";

/** @import { Page } from "gfxprof/trace/main.js" */
/** @typedef {import("gfxprof/table.js").Column<any>} Column */

const ROWS_SHOWN = 10;

/** @type {{key: string, title: string, more?: Column[]}[]} */
const TABLES = [
  { key: "kernels", title: "Kernels" },
  { key: "apis", title: "API calls" },
  {
    key: "copies",
    title: "Copies",
    more: [{ label: "Bytes", key: "bytes", numeric: true, format: (value) => bytes(value) }],
  },
  { key: "markers", title: "Markers", more: [timeColumn("GPU time", "gpu_ns")] },
  { key: "host_ranges", title: "Host ranges" },
  { key: "allocations", title: "Allocations" },
];

/**
 * @param {string} label
 * @param {(row: any) => number | null} value From 0 to 100.
 * @returns {Column}
 */
const shareColumn = (label, value) => ({
  label,
  value,
  numeric: true,
  width: "150px",
  format: (share) =>
    el(
      "span",
      { class: "trace-share" },
      el("span", { class: "bar" }, el("span", { style: `width: ${share ?? 0}%` })),
      percent(share),
    ),
});

/** @param {any} gpu */
const gpuName = (gpu) => [`GPU ${gpu.id}`, gpu.name, gpu.host].filter(Boolean).join(" · ");

/** @param {any[]} gpus */
function gpuCard(gpus) {
  /** @type {Column[]} */
  const columns = [
    { label: "GPU", value: gpuName },
    { label: "Ranks", value: (gpu) => gpu.ranks.join(", "), width: "100px" },
    shareColumn("Busy share", (gpu) =>
      gpu.busy_ns + gpu.idle_ns ? (100 * gpu.busy_ns) / (gpu.busy_ns + gpu.idle_ns) : null,
    ),
    timeColumn("Busy", "busy_ns"),
    timeColumn("Idle", "idle_ns"),
    timeColumn("Kernels", "kernel_ns"),
    timeColumn("Copies", "copy_ns"),
  ];
  return card("GPUs", dataTable({ columns, rows: gpus, height: ROWS_SHOWN }));
}

/**
 * @param {any} summary
 * @param {Page["showGap"]} showGap
 */
function gapCard({ gpus, kernels }, showGap) {
  const short = new Map(
    kernels.map((/** @type {any} */ kernel) => [kernel.name, kernel.short_name]),
  );
  /** @type {any[]} */
  const rows = gpus.flatMap((/** @type {any} */ gpu, /** @type {number} */ place) =>
    gpu.gaps.map((/** @type {any} */ gap, /** @type {number} */ index) => ({
      ...gap,
      gpu: gpu.id,
      ranks: gpu.ranks.join(", "),
      place,
      index,
    })),
  );
  rows.sort((left, right) => right.duration_ns - left.duration_ns);
  /** @type {Column[]} */
  const columns = [
    timeColumn("Idle", "duration_ns"),
    { label: "GPU", key: "gpu", width: "70px", format: String },
    { label: "Rank", key: "ranks", width: "70px" },
    { label: "Last before it", value: (gap) => short.get(gap.before) ?? gap.before },
    { label: "First after it", value: (gap) => short.get(gap.after) ?? gap.after },
    { label: "The host was in", value: (gap) => gap.host[0]?.name },
  ];
  /** @param {any} gap */
  const onPick = (gap) => showGap(gap.place, gap.index);
  return (
    rows.length > 0 &&
    card("Largest idle gaps", dataTable({ columns, rows, onPick, height: ROWS_SHOWN }))
  );
}

/** @param {Page} page */
export async function summaryPage({ context, ask, showGap }) {
  const summary = await ask("summary");
  const tables = TABLES.filter(({ key }) => summary[key].length > 0).map(
    ({ key, title, more = [] }) => {
      /** @type {Column[]} */
      const columns = [
        ...(key === "kernels" ? [{ label: "#", key: "rank", width: "7ch", format: String }] : []),
        {
          label: "Name",
          value: (entry) => entry.short_name ?? entry.name,
          title: (entry) => entry.name,
        },
        { label: "Calls", key: "calls" },
        timeColumn("Total", "total_ns"),
        shareColumn("Share", (entry) => entry.percent),
        timeColumn("Mean", "mean_ns"),
        timeColumn("Max", "max_ns"),
        ...more,
      ];
      /** @param {any} entry */
      const onPick = (entry) =>
        context.state.set({
          tab: "timeline",
          find: entry.short_name ?? entry.name,
          from: null,
          to: null,
          event: null,
        });
      const rows = summary[key];
      const table = dataTable({
        columns,
        rows,
        onPick,
        searchable: rows.length > ROWS_SHOWN,
        height: ROWS_SHOWN,
      });
      return el("div", { "data-table": key }, card(title, table));
    },
  );
  if (tables.length === 0) {
    const elsewhere =
      summary.stacks.samples > 0 ? " The sampled call stacks are under Flame graph." : "";
    return el(
      "div",
      { class: "stack" },
      notices(summary.notices),
      empty(`There are no kernels, copies or calls to sum up.${elsewhere}`),
    );
  }

  /** @param {any[]} list @param {string} key */
  const sum = (list, key) => list.reduce((total, item) => total + item[key], 0);
  /** @type {(count: number, one: string, many: string) => [string, string]} */
  const tally = (count, one, many) => [count === 1 ? one : many, number(count)];
  const { gpus, kernels, ranks } = summary;
  const [busy, idle] = [sum(gpus, "busy_ns"), sum(gpus, "idle_ns")];
  const [stragglers, ...spread] = rankCards(summary, (rank) =>
    setFilter(context, "rank", [String(rank)]),
  );
  const isNarrowed = ["kernel", "dispatch", "iteration"].some((key) => context.state.get(key));
  const figures = stats([
    [
      ranks.length > 1 ? "Longest process" : "Duration",
      duration(
        ranks.reduce(
          (/** @type {number} */ most, /** @type {any} */ rank) => Math.max(most, rank.span_ns),
          0,
        ),
      ),
    ],
    [
      isNarrowed ? "GPU busy with the selection" : "GPU busy",
      percent((100 * busy) / (busy + idle)),
    ],
    tally(summary.dispatches, "Dispatch", "Dispatches"),
    tally(kernels.length, "Kernel", "Kernels"),
    tally(gpus.length, "GPU", "GPUs"),
    tally(ranks.length, "Process", "Processes"),
  ]);
  return el(
    "div",
    { class: "stack" },
    card(null, figures),
    notices(summary.notices),
    stragglers,
    summary.findings.length > 0 && card("Findings", findingList(summary.findings)),
    spread,
    gpus.length > 0 && gpuCard(gpus),
    tables,
    gapCard(summary, showGap),
  );
}
