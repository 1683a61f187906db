// How a job's ranks compare: the spread, the stragglers and what sets them apart.

import { card, el } from "gfxprof/dom.js";
import { shortTable, tableCard } from "gfxprof/trace/parts.js";

/** @import { Declared } from "gfxprof/table.js" */

/**
 * @typedef {object} Job
 * @property {string[]} stragglers A sentence about each of the worst.
 * @property {number} more_stragglers
 * @property {Declared} causes
 * @property {Declared} spread
 * @property {Declared} ranks
 */

/**
 * @param {Job | null} job
 * @param {(rank: number) => void} showRank
 */
export function rankCards(job, showRank) {
  if (!job || job.spread.rows.length === 0) return [];
  /** @param {{rank: number}} row */
  const onPick = (row) => showRank(row.rank);
  const verdict = el(
    "div",
    { "data-table": "stragglers" },
    job.stragglers.map((message) => el("p", null, message)),
    job.more_stragglers > 0 && el("p", null, `And ${job.more_stragglers} more.`),
    job.stragglers.length === 0 && el("p", null, "No rank stands out."),
    job.causes.rows.length > 0 && shortTable(job.causes, onPick),
  );
  return [
    card("Stragglers", verdict),
    el("div", { "data-table": "spread" }, tableCard("Spread across ranks", job.spread)),
    el("div", { "data-table": "ranks" }, tableCard("Ranks", job.ranks, onPick)),
  ];
}
