// The ranks of a job: their spread, and what sets the slow ones apart.

import { card, el, empty } from "gfxprof/dom.js";
import { counted, duration } from "gfxprof/format.js";
import { dataTable, declaredRows } from "gfxprof/table.js";
import { button, dressed, note } from "gfxprof/workload/controls.js";
import { bar } from "gfxprof/workload/figure.js";
import { FILTERS, settingsFor } from "gfxprof/workload/view.js";

/** @import { View } from "gfxprof/workload/view.js" */
/** @import { Declared } from "gfxprof/table.js" */
/** @typedef {{rank: number, host: string | null, excess_ns: number, peers: number[], contrast: Declared}} Straggler */
/** @typedef {{ranks: Declared, rank_spread: {min: number, median: number, max: number} | null, stragglers: Straggler[]}} Job */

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
  const open = (rank) =>
    canOpen(rank) &&
    state.set({
      ...(run.saved_parts && settingsFor(run.filters, "", FILTERS)),
      rank,
      tab: "overview",
    });
  /** @param {number} rank @param {string} label */
  const link = (rank, label) => canOpen(rank) && button(label, () => open(rank), { class: "link" });
  const about = [
    spread &&
      `Kernel time, without collectives, runs from ${duration(spread.min)} to ${duration(spread.max)}; the median is ${duration(spread.median)}.`,
    stragglers.length === 0 && "No rank stands out as slow.",
    !run.saved_parts && "Click a rank to see it alone in the other tabs.",
  ];
  const columns = dressed(ranks, {
    rank: { draw: ({ rank }) => link(rank, String(rank)) || rank },
    work_ns: {
      width: "40ch",
      draw: ({ work_ns: ns }, show) =>
        bar(ns === null || !spread ? null : (100 * ns) / spread.max, el("span", {}, show(ns))),
    },
    straggler: {
      draw: ({ straggler }) => straggler && el("span", { class: "badge bad" }, "straggler"),
    },
  });
  const table = dataTable({
    columns,
    rows: declaredRows(ranks),
    onPick: run.saved_parts ? undefined : ({ rank }) => open(rank),
    isSelected: ({ rank }) => String(rank) === state.get("rank"),
    searchable: ranks.rows.length > ROWS_SHOWN,
    height: ROWS_SHOWN,
  });
  return [
    card(
      `${counted(ranks.rows.length, "rank")}, the slowest first`,
      note(about.filter(Boolean).join(" ")),
      table,
    ),
    ...stragglers
      .filter((slow) => slow.contrast.rows.length > 0)
      .map((slow) => contrast(slow, link(slow.rank, `Open rank ${slow.rank}`))),
  ];
}

/**
 * @param {Straggler} slow
 * @param {Node | false} link
 */
function contrast(slow, link) {
  const columns = dressed(slow.contrast, {
    unit: { width: "24ch" },
    value: { width: "20ch" },
    peer_value: { width: "20ch" },
  });
  const rows = declaredRows(slow.contrast);
  const about = `It takes ${duration(slow.excess_ns)} longer than the median rank. Peers are the median of ranks ${slow.peers.join(", ")}. `;
  return card(
    `What sets rank ${slow.rank}${slow.host ? ` on ${slow.host}` : ""} apart`,
    note(about, link || ""),
    dataTable({ columns, rows }),
  );
}
