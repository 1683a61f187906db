// The workload page: the selection's controls, and the tab that is shown for it.

import { NotSaved, Refused } from "gfxprof/context.js";
import { el, empty, notices, problem, tabs, withCode } from "gfxprof/dom.js";
import { counted, number } from "gfxprof/format.js";
import { blocks } from "gfxprof/workload/blocks.js";
import { heatMap } from "gfxprof/workload/channels.js";
import { comparison } from "gfxprof/workload/comparison.js";
import { field, menu, note, options } from "gfxprof/workload/controls.js";
import { dispatches } from "gfxprof/workload/dispatches.js";
import { filterBar } from "gfxprof/workload/filters.js";
import { memoryChart } from "gfxprof/workload/memory.js";
import { overview } from "gfxprof/workload/overview.js";
import { ranks } from "gfxprof/workload/ranks.js";
import { roofline } from "gfxprof/workload/roofline.js";
import { View, scopeIn } from "gfxprof/workload/view.js";

/** @import { Context } from "gfxprof/context.js" */
/** @import { Run, Selection } from "gfxprof/workload/types.js" */

/** @type {{id: string, label: string, draw: (view: View) => Promise<Node[]>}[]} */
const TABS = [
  { id: "ranks", label: "Ranks", draw: ranks },
  { id: "overview", label: "Overview", draw: overview },
  { id: "roofline", label: "Roofline", draw: roofline },
  { id: "memory", label: "Memory chart", draw: memoryChart },
  { id: "channels", label: "L2 channels", draw: heatMap },
  { id: "dispatches", label: "Dispatches", draw: dispatches },
  { id: "blocks", label: "Blocks", draw: blocks },
  { id: "compare", label: "Compare", draw: comparison },
];
/** @type {import("gfxprof/workload/controls.js").Choice[]} */
const UNITS = [
  ["", "Per kernel"],
  ["per_wave", "Per wave"],
  ["per_cycle", "Per cycle"],
  ["per_second", "Per second"],
];
const SAVED =
  "This saved page holds the selection that it was made with, and each of its top kernels. Other filters, normalizations and baselines need `gfxprof view`.";

/**
 * @param {HTMLElement} root
 * @param {Context} context
 */
export async function mount(root, context) {
  const { state } = context;
  /** @type {Run[]} */
  const runs = await context.get("runs");
  const pages = TABS.filter(({ id }) => id !== "ranks" || runs.some((run) => run.ranks));
  const unit = menu("unit", options(UNITS), null, (value) => state.set({ unit: value }));
  unit.disabled = context.saved;
  const filters = filterBar(context, runs, "", field("Normalization", unit));
  const summary = el("div", { class: "wl-note wl-summary", role: "status" });
  const noticeList = el("div", { class: "wl-notices" });
  const panel = el("div", { class: "stack", role: "tabpanel" });
  const strip = tabs(pages, null, (tab) => state.set({ tab }));
  root.append(
    el(
      "div",
      { class: "stack" },
      filters.element,
      context.saved && note(...withCode(SAVED)),
      el("div", { class: "wl-strip" }, strip, summary),
      noticeList,
      panel,
    ),
  );

  let newest = 0;
  const draw = async () => {
    const turn = ++newest;
    const tab = pages.find(({ id }) => id === state.get("tab")) ?? pages[0];
    strip.select(tab.id);
    unit.value = state.get("unit") ?? "";
    /** @type {Node[]} */
    let content;
    try {
      const view = await View.open(context, runs, scopeIn(state, ""));
      if (turn !== newest) return;
      filters.update(view);
      const [selection, drawn] = await Promise.allSettled([view.ask("selection"), tab.draw(view)]);
      if (turn !== newest) return;
      const [selected, refusal] =
        selection.status === "fulfilled" ? [selection.value, null] : [null, selection.reason];
      filters.blame(refusal);
      summary.replaceChildren(...describe(view, selected));
      noticeList.replaceChildren(...notices(selected?.notices ?? []));
      content = refusal
        ? [failure(refusal)]
        : drawn.status === "fulfilled"
          ? drawn.value
          : [failure(drawn.reason)];
    } catch (error) {
      if (turn !== newest) return;
      content = [failure(error)];
    }
    const focused =
      panel.contains(document.activeElement) && document.activeElement?.getAttribute("name");
    panel.replaceChildren(...content);
    if (focused) document.getElementsByName(focused)[0]?.focus();
  };
  state.subscribe(() => context.busy(draw()));
  await context.busy(draw());
}

/** @param {unknown} error */
function failure(error) {
  if (error instanceof NotSaved) return empty(withCode(error.message));
  if (error instanceof Refused)
    return empty(
      error.field ? "No dispatch is selected. Change or clear the filters." : error.message,
    );
  console.error(error);
  return problem(error);
}

/**
 * @param {View} view
 * @param {Selection | null} selection
 */
function describe({ workload: { machine, passes }, run }, selection) {
  if (!selection) return [machine];
  const { dispatches, all_dispatches: all, ranks, rank } = selection;
  const count = `${dispatches < all ? `${number(dispatches)} of ` : ""}${counted(all, "dispatch", "dispatches")}`;
  const facts = [machine, count, counted(passes.length, "pass", "passes")].join(" · ");
  if (!run.ranks) return [facts];
  return [
    el(
      "span",
      { class: "badge accent" },
      ranks === null ? `Only rank ${rank}` : `${counted(ranks, "rank")} together`,
    ),
    facts,
  ];
}
