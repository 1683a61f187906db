// How a job's ranks compare: the spread, the stragglers and what sets them apart.

import { card, el } from "gfxprof/dom.js";
import { dataTable } from "gfxprof/table.js";
import { timeColumn } from "gfxprof/trace/parts.js";

/** @typedef {import("gfxprof/table.js").Column<any>} Column */

const ROWS_SHOWN = 10;

/** @type {Column[]} */
const SPREAD = [
  { label: "Time of a rank", key: "title" },
  timeColumn("Min", "min_ns"),
  timeColumn("Median", "median_ns"),
  timeColumn("Max", "max_ns"),
  { label: "Lowest rank", key: "min_rank", format: String },
  { label: "Highest rank", key: "max_rank", format: String },
];

/** @type {Column[]} */
const CAUSES = [
  { label: "Rank", key: "rank", width: "70px", format: String },
  { label: "Set apart by", key: "short_name", title: (cause) => cause.name },
  { label: "Kind", key: "domain", width: "130px" },
  timeColumn("Extra", "excess_ns"),
  timeColumn("Total", "total_ns"),
  timeColumn("Other ranks", "peer_total_ns"),
  { label: "Calls", key: "calls" },
  { label: "Others' calls", key: "peer_calls" },
];

/** @type {Column[]} */
const PROCESSES = [
  { label: "Rank", key: "rank", width: "70px", format: String },
  { label: "Host", key: "host" },
  timeColumn("Compute", "compute_ns"),
  timeColumn("Communication", "communication_ns"),
  timeColumn("GPU busy", "busy_ns"),
  timeColumn("Span", "span_ns"),
];

/**
 * @param {any} summary
 * @param {(rank: number) => void} showRank
 */
export function rankCards({ spread, stragglers, ranks }, showRank) {
  if (spread.length === 0) return [];
  /** @param {Column[]} columns @param {any[]} rows */
  const byRank = (columns, rows) =>
    dataTable({
      columns,
      rows,
      onPick: (row) => showRank(row.rank),
      searchable: rows.length > ROWS_SHOWN,
      height: ROWS_SHOWN,
    });
  /** @type {any[]} */
  const listed = stragglers.slice(0, ROWS_SHOWN);
  const causes = listed.flatMap(({ rank, causes }) =>
    causes.map((/** @type {any} */ cause) => ({ ...cause, rank })),
  );
  const verdict = el(
    "div",
    { "data-table": "stragglers" },
    listed.map(({ message }) => el("p", null, message)),
    stragglers.length > listed.length &&
      el("p", null, `And ${stragglers.length - listed.length} more.`),
    listed.length === 0 && el("p", null, "No rank stands out."),
    causes.length > 0 && byRank(CAUSES, causes),
  );
  return [
    card("Stragglers", verdict),
    el(
      "div",
      { "data-table": "spread" },
      card("Spread across ranks", dataTable({ columns: SPREAD, rows: spread, height: ROWS_SHOWN })),
    ),
    el("div", { "data-table": "ranks" }, card("Ranks", byRank(PROCESSES, ranks))),
  ];
}
