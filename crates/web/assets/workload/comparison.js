// The selection against a baseline: another workload, or another selection of the same one.

import { NotSaved, Refused } from "gfxprof/context.js";
import { card, el, empty } from "gfxprof/dom.js";
import { counted } from "gfxprof/format.js";
import { dataTable, declaredRows } from "gfxprof/table.js";
import { chosenBlock, shownNumber } from "gfxprof/workload/blocks.js";
import { button, dressed, field, menu, note, options } from "gfxprof/workload/controls.js";
import { explain } from "gfxprof/workload/explain.js";
import { figure, footnotes } from "gfxprof/workload/figure.js";
import { filterBar } from "gfxprof/workload/filters.js";
import { BASELINE, View, scopeIn, settingsFor } from "gfxprof/workload/view.js";

/** @import { Caution, Selection } from "gfxprof/workload/types.js" */
/** @import { Declared } from "gfxprof/table.js" */
/** @import { Look } from "gfxprof/workload/controls.js" */
/** @import { Pairs } from "gfxprof/workload/view.js" */
/**
 * @typedef {{value: number | null, missing: string | null, cautions: Caution[], difference: number | null, percent: number | null, exceeds_spread: boolean | null}} Side
 * @typedef {{id: string, table: string, name: string, quantity: string, channel: number | null, unit: string, runs: Side[]}} Pairing
 */

/** @param {View} view */
export async function comparison(view) {
  const { state, workload } = view;
  const baseline = await View.open(view.context, view.runs, scopeIn(state, BASELINE));
  const block = chosenBlock(view)?.number ?? "";
  const copy = () => state.set(settingsFor(view.scope, BASELINE));
  const controls = filterBar(
    view.context,
    view.runs,
    BASELINE,
    button("Use the selection", copy, { name: "set-baseline" }),
  );
  controls.update(baseline);
  const chooser = view.context.saved ? [] : [card("Baseline", controls.element)];
  const picker = menu(
    "block",
    options(workload.blocks.map((each) => [each.number, `${shownNumber(each)} ${each.title}`])),
    block,
    (value) => state.set({ block: value }),
  );

  /** @type {Pairs} */
  const sides = baseline.scope.map(([key, value]) => [BASELINE + key, value]);
  /** @type {[Selection, {table: Declared, pairings: Pairing[]}]} */
  let answers;
  try {
    answers = await Promise.all([
      baseline.ask("selection"),
      view.ask("comparison", [...sides, ["block", block]]),
    ]);
  } catch (error) {
    if (error instanceof NotSaved)
      return [
        card(
          "Comparison",
          el("div", { class: "toolbar" }, field("Block", picker)),
          empty("For this selection, the saved page compares only the first block."),
        ),
      ];
    if (!(error instanceof Refused)) throw error;
    controls.blame(error);
    return [
      ...chooser,
      empty(error.field ? "The baseline selects no dispatch." : `The baseline: ${error.message}`),
    ];
  }

  const [{ dispatches, ranks, rank, words, notices }, compared] = answers;
  const filters = [
    ranks !== null && `${counted(ranks, "rank")} together`,
    rank !== null && `rank ${rank}`,
    words,
  ]
    .filter(Boolean)
    .join("; ");
  const against =
    String(baseline.scope) === String(view.scope)
      ? "The baseline is the selection itself. Change either to see differences."
      : `Against ${counted(dispatches, "dispatch", "dispatches")} of ${baseline.run.title}${filters && ` (${filters})`}.`;
  const readings = compared.pairings.flatMap((row) =>
    row.runs.map((side) => ({
      name: row.quantity,
      value: side.value,
      reason: side.missing,
      cautions: side.cautions,
    })),
  );
  return [
    ...chooser,
    card(
      "Comparison",
      el("div", { class: "toolbar" }, field("Block", picker), note(against)),
      table([baseline, view], compared.table, compared.pairings),
      note(
        "Beyond spread says whether a difference exceeds the standard deviation between launches. It is unknown when a side has one launch.",
      ),
      ...(baseline.run === view.run
        ? []
        : notices.map(({ message }) => note(`Baseline: ${message}`))),
      footnotes(readings),
    ),
  ];
}

/**
 * @param {View[]} views The baseline, then the selection.
 * @param {Declared} declared
 * @param {Pairing[]} pairings One for each of its rows.
 */
function table(views, declared, pairings) {
  /** @type {(run: number) => Look} */
  const side = (run) => ({
    width: "16ch",
    draw: ({ pairing: { id, channel, runs } }, show) => {
      const metric = channel === null ? id : id.slice(0, id.lastIndexOf("."));
      const { value, missing: reason, cautions } = runs[run];
      const made = figure(
        { value, reason, cautions },
        () => explain(views[run], [metric], channel),
        show,
      );
      Object.assign(made.dataset, { metric: id, run: String(run) });
      return made;
    },
  });
  /** @type {(key: string) => Look} */
  const change = (key) => ({
    width: "19ch",
    draw: (row, show) => {
      const reason = row.pairing.runs[0].missing ?? row.pairing.runs[1].missing ?? row.notes[key];
      return figure(
        { value: row[key], reason },
        null,
        (value) => (value > 0 ? "+" : "") + show(value),
      );
    },
  });
  return dataTable({
    columns: dressed(declared, {
      table: { width: "6ch" },
      unit: { width: "18ch" },
      run0: side(0),
      run1: side(1),
      difference1: change("difference1"),
      percent1: change("percent1"),
      exceeds_spread1: { width: "14ch" },
    }),
    rows: declaredRows(declared).map((row, index) => ({ ...row, pairing: pairings[index] })),
    searchable: true,
    height: 40,
  });
}
