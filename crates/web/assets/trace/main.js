// The trace pages: filters, and the tabs that they govern.

import { Refused } from "gfxprof/context.js";
import { el, empty, problem, tabs } from "gfxprof/dom.js";
import { bubblesPage } from "gfxprof/trace/bubbles.js";
import { FILTER_KEYS, filterBar } from "gfxprof/trace/filters.js";
import { flamePage } from "gfxprof/trace/flame.js";
import { summaryPage } from "gfxprof/trace/summary.js";
import { timelinePage } from "gfxprof/trace/timeline.js";
import { framed } from "gfxprof/trace/viewport.js";

/** @import { Context } from "gfxprof/context.js" */
/** @import { Ask } from "gfxprof/trace/answers.js" */

/**
 * @typedef {object} Page What each tab is given.
 * @property {Context} context
 * @property {Ask} ask
 * @property {AbortSignal} signal Fires when the filters change, and the tab is made anew.
 * @property {(of: "bubbles" | number, index: number) => Promise<void>} showGap `of` may be a GPU's
 *   place in the summary.
 * @property {(error: unknown) => void} fail
 */

const TABS = [
  { id: "summary", label: "Summary", make: summaryPage },
  { id: "timeline", label: "Timeline", make: timelinePage },
  { id: "bubbles", label: "Bubbles", make: bubblesPage },
  { id: "flame", label: "Flame graph", make: flamePage },
];

/**
 * @param {HTMLElement} root
 * @param {Context} context
 */
export async function mount(root, context) {
  const { state } = context;
  const bar = tabs(TABS, state.get("tab"), (tab) => state.set({ tab }));
  const [filters, alerts, body] = [filterBar(context), el("div", { hidden: true }), el("div")];
  root.append(el("div", { class: "trace-bar" }, bar, filters.element), alerts, body);

  let life = new AbortController();
  /** @type {(tab: (typeof TABS)[number]) => Promise<HTMLElement>} */
  let panelOf;

  function applyFilters() {
    life.abort();
    life = new AbortController();
    const { signal } = life;
    const chosen = context.saved
      ? {}
      : Object.fromEntries(FILTER_KEYS.map((key) => [key, state.all(key)]));
    /** @type {Ask} */
    const ask = (route, params) => context.get(route, { ...chosen, ...params });
    /** @param {unknown} error */
    const fail = (error) => {
      if (signal.aborted) return;
      alerts.replaceChildren(problem(error));
      alerts.hidden = false;
    };
    /** @type {Page["showGap"]} */
    const showGap = (of, index) =>
      ask("gap", { of, index }).then((gap) => {
        const [from, to] = framed(gap.from, gap.to);
        if (!signal.aborted)
          state.set({
            tab: "timeline",
            from,
            to,
            mark: `${gap.from}-${gap.to}`,
            event: gap.after?.id,
          });
      }, fail);

    const [window, panels] = [ask("window"), new Map()];
    /** @param {(typeof TABS)[number]} tab */
    const make = async (tab) => {
      filters.showWindow(await window);
      return tab.make({ context, ask, signal, showGap, fail });
    };
    /** @param {unknown} error */
    const failure = (error) =>
      error instanceof Refused ? empty(`Nothing is selected: ${error.message}`) : problem(error);
    panelOf = (tab) => panels.get(tab) ?? panels.set(tab, make(tab).catch(failure)).get(tab);
  }

  let turn = 0;
  async function showTab() {
    const [own, tab] = [++turn, TABS.find(({ id }) => id === state.get("tab")) ?? TABS[0]];
    bar.select(tab.id);
    alerts.hidden = true;
    body.replaceChildren(empty("Reading the trace…"));
    const panel = await context.busy(panelOf(tab));
    if (own === turn) body.replaceChildren(panel);
  }

  state.subscribe((changed) => {
    const isFiltered = changed.some((key) => FILTER_KEYS.includes(key));
    if (isFiltered) applyFilters();
    if (isFiltered || changed.includes("tab")) showTab();
  });
  applyFilters();
  await showTab();
}
