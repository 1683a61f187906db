// Small pieces that the trace's tabs share.

import { card, el } from "gfxprof/dom.js";
import { number } from "gfxprof/format.js";
import { declaredColumns, declaredRows, declaredTable } from "gfxprof/table.js";

/** @import { Declared } from "gfxprof/table.js" */

/** A longer table scrolls, and can be searched. */
const ROWS_SHOWN = 10;

/**
 * @param {number[]} values The lowest and the highest.
 * @param {string} unit
 */
export const range = (values, unit) =>
  `${[...new Set(values)].map((value) => number(value)).join(" to ")} ${unit}`;

/**
 * A table of one row, as large figures.
 * @param {Declared} table
 * @param {Record<string, string>} [labels] By key, in place of the headings.
 */
export function figures(table, labels = {}) {
  const [row] = declaredRows(table);
  const each = declaredColumns(table).map(({ key = "", label, format }) =>
    el(
      "div",
      { class: "stat" },
      el("strong", null, format?.(row[key], row)),
      el("span", null, labels[key] ?? label),
    ),
  );
  return el("div", { class: "stats" }, each);
}

/**
 * @param {Declared} table
 * @param {(row: any) => unknown} [onPick]
 */
export const shortTable = (table, onPick) =>
  declaredTable(table, { onPick, searchable: table.rows.length > ROWS_SHOWN, height: ROWS_SHOWN });

/**
 * Nothing, for a table without rows.
 * @param {string} title
 * @param {Declared} table
 * @param {(row: any) => unknown} [onPick]
 */
export const tableCard = (title, table, onPick) =>
  table.rows.length > 0 && card(title, shortTable(table, onPick));
