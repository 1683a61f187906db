// Small pieces that the trace's tabs share.

import { el } from "gfxprof/dom.js";
import { duration, number } from "gfxprof/format.js";

/**
 * @param {number[]} values The lowest and the highest.
 * @param {string} unit
 */
export const range = (values, unit) =>
  `${[...new Set(values)].map((value) => number(value)).join(" to ")} ${unit}`;

/** @param {[label: string, value: string][]} figures */
export const stats = (figures) =>
  el(
    "div",
    { class: "stats" },
    figures.map(([label, value]) =>
      el("div", { class: "stat" }, el("strong", null, value), el("span", null, label)),
    ),
  );

/**
 * A table's column of nanoseconds, exact in its tooltips.
 * @param {string} label
 * @param {string} key
 * @returns {import("gfxprof/table.js").Column<any>}
 */
export const timeColumn = (label, key) => ({
  label,
  key,
  numeric: true,
  format: (value) => duration(value),
  title: (row) => (typeof row[key] === "number" ? `${row[key]} ns` : null),
});
