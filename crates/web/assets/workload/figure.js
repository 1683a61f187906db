// How a number is shown: with its cautions, or as N/A with the reason.

import { el, withCode } from "gfxprof/dom.js";
import { ABSENT, number } from "gfxprof/format.js";
import { button, note } from "gfxprof/workload/controls.js";

/** @import { Caution, Metric } from "gfxprof/workload/types.js" */
/** @typedef {{value: number | null, reason?: string | null, cautions?: Caution[]}} Reading */

export const OF_PEAK = "Pct of Peak";

/**
 * @param {Metric} metric
 * @param {string} column
 * @returns {Reading}
 */
export function reading(metric, column = metric.column) {
  return {
    value: metric.values[column],
    reason: metric.reasons[column],
    cautions: [metric.column, OF_PEAK].includes(column) ? metric.cautions : [],
  };
}

/**
 * @param {Reading} reading
 * @param {(() => void) | null} onExplain
 * @param {(value: number) => string} format
 */
export function figure({ value, reason, cautions = [] }, onExplain, format = number) {
  const title =
    value === null
      ? (reason ?? "")
      : [String(value), ...cautions.map(({ meaning }) => meaning)].join("\n");
  const attributes = {
    class: value === null ? "wl-figure wl-absent" : "wl-figure",
    title,
    "data-value": String(value),
  };
  const content = el(
    "span",
    {},
    value === null ? ABSENT : format(value),
    el("sup", {}, cautions.map(({ symbol }) => symbol).join("")),
  );
  if (!onExplain) return el("span", attributes, content);
  const made = button(content, onExplain, attributes);
  // In a table, the row around it has an action of its own.
  made.addEventListener("click", (event) => event.stopPropagation());
  return made;
}

/**
 * A percent as a bar. An absent one has a dashed outline and no track, so that it cannot pass for zero.
 * @param {number | null} percent
 * @param {Node} label
 */
export function bar(percent, label) {
  const fill = el("span", {
    class: percent !== null && percent > 100 ? "wl-fill wl-over" : "wl-fill",
  });
  fill.style.width = `${Math.min(Math.max(percent ?? 0, 0), 100)}%`;
  return el(
    "span",
    { class: "wl-bar" },
    el("span", { class: percent === null ? "wl-track wl-absent" : "wl-track" }, fill),
    label,
  );
}

/**
 * Each caution and each reason once, the reasons with the names that they apply to.
 * @param {(Reading & {name: string})[]} readings
 */
export function footnotes(readings) {
  const cautions = new Set(
    readings.flatMap(({ cautions = [] }) =>
      cautions.map(({ symbol, meaning }) => `${symbol} ${meaning}`),
    ),
  );
  /** @type {Map<string, Set<string>>} */
  const absent = new Map();
  for (const { name, value, reason } of readings) {
    if (value === null && reason) absent.set(reason, (absent.get(reason) ?? new Set()).add(name));
  }
  const reasons = [...absent].map(([reason, names]) =>
    note(`N/A · ${[...names].join(", ")}: `, ...withCode(reason)),
  );
  const folded =
    reasons.length > 3
      ? [
          el(
            "details",
            {},
            el("summary", { class: "wl-note" }, "Why some values read N/A"),
            ...reasons,
          ),
        ]
      : reasons;
  return el(
    "div",
    { class: "wl-footnotes" },
    ...[...cautions].map((text) => note(text)),
    ...folded,
  );
}

/** @param {Metric[]} metrics */
export function metricFootnotes(metrics) {
  return footnotes(
    metrics.flatMap((metric) =>
      Object.keys(metric.values).map((column) => ({
        name: metric.name,
        ...reading(metric, column),
      })),
    ),
  );
}
