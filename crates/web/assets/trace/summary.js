// Where the time went: the numbers of `gfxprof summary`.

import { card, el, empty, notices } from "gfxprof/dom.js";
import { findingList } from "gfxprof/findings.js";
import { setFilter } from "gfxprof/trace/filters.js";
import { figures, tableCard } from "gfxprof/trace/parts.js";
import { rankCards } from "gfxprof/trace/ranks.js";

/** @import { Declared } from "gfxprof/table.js" */
/** @import { Page } from "gfxprof/trace/main.js" */

/** @param {Page} page */
export async function summaryPage({ context, ask, showGap }) {
  const summary = await ask("summary");
  /** @type {{key: string, title: string, table: Declared}[]} */
  const totals = summary.totals;
  if (totals.length === 0) {
    const elsewhere =
      summary.stacks.samples > 0 ? " The sampled call stacks are under Flame graph." : "";
    return el(
      "div",
      { class: "stack" },
      notices(summary.notices),
      empty(`There are no kernels, copies or calls to sum up.${elsewhere}`),
    );
  }

  /** @param {{name: string}} row */
  const find = (row) =>
    context.state.set({ tab: "timeline", find: row.name, from: null, to: null, event: null });
  const [stragglers, ...spread] = rankCards(summary.job, (rank) =>
    setFilter(context, "rank", [String(rank)]),
  );
  const isNarrowed = ["kernel", "dispatch", "iteration"].some((key) => context.state.get(key));
  return el(
    "div",
    { class: "stack" },
    card(
      null,
      figures(summary.figures, isNarrowed ? { busy_percent: "GPU busy with the selection" } : {}),
    ),
    notices(summary.notices),
    stragglers,
    summary.findings.length > 0 && card("Findings", findingList(summary.findings)),
    spread,
    tableCard("GPUs", summary.gpus),
    totals.map(({ key, title, table }) =>
      el("div", { "data-table": key }, tableCard(title, table, find)),
    ),
    tableCard("Largest idle gaps", summary.gaps, (gap) => showGap(gap.gpu_index, gap.index)),
  );
}
