// The ranks of a job: their spread, and what sets the slow ones apart.

import { card, el, empty } from "gfxprof/dom.js";
import { counted, duration } from "gfxprof/format.js";
import { dataTable } from "gfxprof/table.js";
import { button, note } from "gfxprof/workload/controls.js";
import { bar } from "gfxprof/workload/figure.js";
import { FILTERS, settingsFor } from "gfxprof/workload/view.js";

/** @import { View } from "gfxprof/workload/view.js" */
/** @typedef {{rank: number, host: string | null, dispatches: number, work_ns: number | null, straggler: boolean}} Rank */
/** @typedef {{id: string, name: string, unit: string, value: number, peer_value: number}} MetricContrast */
/** @typedef {{short_name: string, calls: number, peer_calls: number, total_ns: number, peer_total_ns: number, metrics: MetricContrast[]}} KernelContrast */
/** @typedef {{rank: number, host: string | null, excess_ns: number, peers: number[], kernels: KernelContrast[]}} Straggler */
/** @typedef {{ranks: Rank[], rank_spread: {min: number, median: number, max: number} | null, stragglers: Straggler[]}} Job */

const ROWS_SHOWN = 8;

/** @param {View} view */
export async function ranks(view) {
  const { run, state } = view;
  if (!run.ranks) return [empty("This workload is not a folder of ranks.")];
  /** @type {Job} */
  const { ranks, rank_spread: spread, stragglers } = await view.ask("ranks");
  /** @param {number} rank */
  const canOpen = (rank) => !run.saved_parts || rank === run.saved_parts.rank;
  /** @param {number} rank */
  const open = (rank) => canOpen(rank) && state.set({ ...(run.saved_parts && settingsFor(run.filters, "", FILTERS)), rank, tab: "overview" });
  /** @param {number} rank @param {string} label */
  const link = (rank, label) => canOpen(rank) && button(label, () => open(rank), { class: "link" });
  const about = [
    spread && `Kernel time, without collectives, runs from ${duration(spread.min)} to ${duration(spread.max)}; the median is ${duration(spread.median)}.`,
    stragglers.length === 0 && "No rank stands out as slow.",
    !run.saved_parts && "Click a rank to see it alone in the other tabs.",
  ];
  /** @type {import("gfxprof/table.js").Column<Rank>[]} */
  const columns = [
    { label: "Rank", key: "rank", width: "10ch", format: (rank) => link(rank, String(rank)) || rank },
    { label: "Host", key: "host" },
    { label: "Dispatches", key: "dispatches" },
    { label: "Kernel time", key: "work_ns", width: "40ch", format: (ns) => bar(ns === null || !spread ? null : (100 * ns) / spread.max, el("span", {}, duration(ns))) },
    { label: "Verdict", width: "14ch", value: (rank) => (rank.straggler ? "straggler" : ""), format: (verdict) => verdict && el("span", { class: "badge bad" }, verdict) },
  ];
  const table = dataTable({
    columns,
    rows: ranks.toSorted((left, right) => (right.work_ns ?? 0) - (left.work_ns ?? 0)),
    onPick: run.saved_parts ? undefined : ({ rank }) => open(rank),
    isSelected: ({ rank }) => String(rank) === state.get("rank"),
    searchable: ranks.length > ROWS_SHOWN,
    height: ROWS_SHOWN,
  });
  return [
    card(`${counted(ranks.length, "rank")}, the slowest first`, note(about.filter(Boolean).join(" ")), table),
    ...stragglers.filter((slow) => slow.kernels.length > 0).map((slow) => contrast(slow, link(slow.rank, `Open rank ${slow.rank}`))),
  ];
}

/**
 * @param {Straggler} slow
 * @param {Node | false} link
 */
function contrast(slow, link) {
  const rows = slow.kernels.flatMap(({ short_name: kernel, ...each }) => [
    { kernel, name: "Total time", unit: "ns", value: each.total_ns, peer_value: each.peer_total_ns },
    ...(each.calls === each.peer_calls ? [] : [{ kernel, name: "Calls", unit: "Launches", value: each.calls, peer_value: each.peer_calls }]),
    ...each.metrics.map((metric) => ({ kernel, ...metric, name: `${metric.name} (${metric.id})` })),
  ]);
  const columns = [
    { label: "Kernel", key: "kernel" },
    { label: "Metric", key: "name" },
    { label: "Unit", key: "unit", width: "24ch" },
    { label: "This rank", key: "value", width: "20ch" },
    { label: "Peers", key: "peer_value", width: "20ch" },
  ];
  const about = `It takes ${duration(slow.excess_ns)} longer than the median rank. Peers are the median of ranks ${slow.peers.join(", ")}. `;
  return card(`What sets rank ${slow.rank}${slow.host ? ` on ${slow.host}` : ""} apart`, note(about, link || ""), dataTable({ columns, rows }));
}
