// What `gfxprof explain` says, in a drawer.

import { NotSaved } from "gfxprof/context.js";
import { el, modal, withCode } from "gfxprof/dom.js";
import { button, note, plainTable } from "gfxprof/workload/controls.js";
import { figure, metricFootnotes, reading } from "gfxprof/workload/figure.js";
import { settingsFor } from "gfxprof/workload/view.js";

/** @import { Metric } from "gfxprof/workload/types.js" */
/** @import { Pairs, View } from "gfxprof/workload/view.js" */

/**
 * @typedef {object} Explained
 * @property {string} id
 * @property {string} number
 * @property {string} name
 * @property {string} unit
 * @property {string} about
 * @property {string} formula
 * @property {Record<string, string>} [series]
 * @property {string | null} peak
 * @property {string | null} excess
 * @property {Record<string, string>} terms
 * @property {Metric[]} [rows]
 * @property {{name: string, pass: string | null, total: number | null, missing: string | null}[]} [inputs]
 */

/**
 * @param {View} view
 * @param {string[]} ids
 * @param {number | null} channel
 */
export function explain(view, ids, channel = null) {
  const body = el("div", {}, note("Computing…"));
  const dialog = modal({ class: "wl-explain", "aria-label": "Explanation" }, body);

  /** @param {string} id */
  const section = async (id) => {
    /** @type {Pairs} */
    const which = [["metric", id]];
    if (channel) which.push(["channel", String(channel)]);
    const answer = await view.ask("explain", which).catch((error) => {
      if (!(error instanceof NotSaved)) throw error;
      const machine = view.run.unlike_gpus
        ? view
        : view.of(view.scope.filter(([key]) => key === "workload"));
      return machine.ask("definition", which.slice(0, 1));
    });
    const showSeries = () => {
      dialog.close();
      view.state.set({ ...settingsFor(view.scope, ""), tab: "dispatches", metric: id, channel });
    };
    const more = view.context.saved ? [] : [button("Show across dispatches", showSeries)];
    return el("section", {}, ...describe(answer.metrics[0], view, channel), ...more);
  };
  const filled = Promise.all(ids.map(section)).catch((error) => [note(error.message)]);
  view.context.busy(filled.then((sections) => body.replaceChildren(...sections)));
}

/**
 * A metric's value in one column, which explains the metric when pressed.
 * @param {View} view
 * @param {Metric} metric
 * @param {string} column
 * @param {(value: number) => string} [format]
 */
export function metricFigure(view, metric, column = metric.column, format) {
  const made = figure(reading(metric, column), () => explain(view, [metric.id]), format);
  Object.assign(made.dataset, { metric: metric.id, column });
  return made;
}

/**
 * @param {Explained} metric
 * @param {View} view
 * @param {number | null} channel
 */
function describe(metric, view, channel) {
  const series = Object.entries(metric.series ?? {});
  const formulas = [
    ...(series.length > 1 ? series : [["Value", metric.formula]]),
    ...(metric.peak ? [["Peak", metric.peak]] : []),
    ...Object.entries(metric.terms).map(([name, formula]) => [name.replace(/^\$?/, "$$"), formula]),
  ];
  const row = metric.rows?.[0];
  const definition = [
    el("h2", {}, metric.name, channel === null ? "" : `, channel ${channel}`),
    note(`${metric.id} · ${row?.unit ?? metric.unit}`),
    el("p", {}, metric.about),
    ...(metric.excess ? [el("p", {}, metric.excess)] : []),
    el("h3", {}, "Formula"),
    plainTable(
      [],
      formulas.map(([name, formula]) => [name, el("code", {}, formula)]),
    ),
  ];
  const noInputs = note(
    ...withCode(
      view.context.saved
        ? "This saved page does not hold the inputs for this selection; `gfxprof view` shows them."
        : "Choose one rank to see the inputs.",
    ),
  );
  if (!row) return [...definition, noInputs];

  const columns = Object.keys(row.values);
  const inputs = (metric.inputs ?? []).map(({ name, pass, total, missing }) => [
    el("code", {}, name),
    figure({ value: total, reason: missing }, null, (value) => value.toLocaleString("en-US")),
    missing ?? pass ?? "",
  ]);
  const filters = view.scope.filter(([key]) => key !== "workload").map((pair) => pair.join(" "));
  return [
    ...definition,
    el("h3", {}, `Value for ${filters.join(", ") || "all dispatches"}`),
    plainTable(columns, [columns.map((column) => figure(reading(row, column), null))], () => true),
    metricFootnotes([row]),
    ...(inputs.length > 0 || !view.run.ranks
      ? [
          el("h3", {}, "Inputs"),
          plainTable(["Input", "Value", "Pass"], inputs, (column) => column === 1),
          note("Counters and durations are summed over the selection."),
        ]
      : [noInputs]),
  ];
}
