// A sortable, searchable table. Only the rows in sight exist as elements.

import { el, empty } from "gfxprof/dom.js";
import { ABSENT, bytes, counted, duration, number, percent } from "gfxprof/format.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} label
 * @property {string} [key] The row's property that holds the value, unless `value` is given.
 * @property {(row: Row) => any} [value] What is sorted and searched; null sorts last. With neither,
 *   it does not sort.
 * @property {(value: any, row: Row) => import("gfxprof/dom.js").Child} [format] What is shown.
 * @property {(row: Row) => string | null | undefined} [title] A tooltip; by default a text's whole
 *   value.
 * @property {boolean} [numeric] Right-aligned; by default, if the values are numbers.
 * @property {string} [width] A CSS length. Text columns without one share what is left.
 */

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {Column<Row>[]} columns
 * @property {Row[]} rows
 * @property {(row: Row) => unknown} [onPick]
 * @property {(row: Row) => boolean} [isSelected]
 * @property {boolean} [searchable]
 * @property {number} [height] How many rows show before the table scrolls.
 */

/** As --row in app.css. */
const ROW_PIXELS = 30;
const SPARE_ROWS = 10;
/** Fewer rows are all drawn, so that the browser's own search finds them. */
const ALL_DRAWN = 100;
const collator = new Intl.Collator("en", { numeric: true });

/** @template Row @param {Column<Row>} column @param {Row} row */
const valueOf = (column, row) =>
  (column.value ? column.value(row) : /** @type {any} */ (row)[column.key ?? ""]) ?? null;

/** @param {any} left @param {any} right @param {number} direction */
function compare(left, right, direction) {
  if (left === null || right === null) return Number(left === null) - Number(right === null);
  return direction * (typeof left === "number" ? left - right : collator.compare(left, right));
}

/** @template Row @param {Column<Row>} column @param {Row} row @param {boolean} numeric */
function cell(column, row, numeric) {
  const value = valueOf(column, row);
  const plain = () => (typeof value === "number" ? number(value) : (value ?? ABSENT));
  const title = column.title?.(row) ?? (typeof value === "string" ? value : null);
  const classes = [numeric && "num", value === null && (column.key || column.value) && "absent"]
    .filter(Boolean)
    .join(" ");
  return el(
    "td",
    { class: classes || null, title },
    column.format ? column.format(value, row) : plain(),
  );
}

/**
 * @template Row
 * @param {TableOptions<Row>} options
 * @returns {HTMLElement}
 */
export function dataTable({ columns, rows, onPick, isSelected, searchable = false, height = 14 }) {
  const numeric = columns.map(
    (column) => column.numeric ?? rows.some((row) => typeof valueOf(column, row) === "number"),
  );
  let [sorted, shown] = [rows, rows];
  let [sortedBy, direction, cursor, firstDrawn] = [-1, 1, -1, -1];

  const headers = columns.map((column, index) => {
    const width =
      column.width ?? (numeric[index] ? `${Math.max(13, column.label.length + 5)}ch` : "auto");
    const button = el(
      "button",
      { type: "button", disabled: !column.key && !column.value, onclick: () => sort(index) },
      column.label,
    );
    return el(
      "th",
      { scope: "col", class: numeric[index] && "num", style: `width:${width}` },
      button,
    );
  });
  const body = el("tbody");
  const scroller = el(
    "div",
    {
      class: "scroller",
      tabindex: 0,
      style: `max-height:${(height + 1) * ROW_PIXELS + 2}px`,
      onscroll: () => draw(false),
      onkeydown,
    },
    el("table", null, el("thead", null, el("tr", null, headers)), body),
  );
  const search = el("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search the table",
    oninput: refresh,
  });
  const count = el("span", { class: "muted", role: "status" });
  const nothing = empty(rows.length > 0 ? "No row matches the search." : "No rows.");

  /** @param {number} index */
  function sort(index) {
    direction = index === sortedBy ? -direction : numeric[index] ? -1 : 1;
    sortedBy = index;
    const keyed = rows.map((row) => ({ row, value: valueOf(columns[index], row) }));
    sorted = keyed
      .sort((left, right) => compare(left.value, right.value, direction))
      .map(({ row }) => row);
    headers.forEach(
      (header, own) =>
        (header.ariaSort = own !== index ? null : direction > 0 ? "ascending" : "descending"),
    );
    refresh();
  }

  function refresh() {
    const wanted = search.value.trim().toLowerCase();
    /** @param {Row} row */
    const matches = (row) =>
      columns.some((column) =>
        `${valueOf(column, row) ?? ""}\n${column.title?.(row) ?? ""}`
          .toLowerCase()
          .includes(wanted),
      );
    shown = wanted ? sorted.filter(matches) : sorted;
    const all = counted(rows.length, "row");
    count.textContent = wanted ? `${number(shown.length)} of ${all}` : all;
    nothing.hidden = shown.length > 0;
    cursor = -1;
    scroller.scrollTop = 0;
    draw(true);
  }

  /** @param {boolean} changed Whether anything but the scroll position is new. */
  function draw(changed) {
    const whole = shown.length <= ALL_DRAWN;
    const first = whole
      ? 0
      : Math.max(0, Math.floor(scroller.scrollTop / ROW_PIXELS / SPARE_ROWS - 1) * SPARE_ROWS);
    if (!changed && first === firstDrawn) return;
    firstDrawn = first;
    const drawn = whole ? shown : shown.slice(first, first + height + 3 * SPARE_ROWS);
    /** @param {number} skipped */
    const gap = (skipped) =>
      skipped > 0
        ? [el("tr", { "aria-hidden": true, style: `height:${skipped * ROW_PIXELS}px` })]
        : [];
    const lines = drawn.map((row, offset) =>
      el(
        "tr",
        {
          class: first + offset === cursor && "cursor",
          "aria-selected": isSelected?.(row),
          onclick: onPick && (() => onPick(row)),
        },
        columns.map((column, index) => cell(column, row, numeric[index])),
      ),
    );
    body.replaceChildren(...gap(first), ...lines, ...gap(shown.length - first - drawn.length));
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.target !== scroller || shown.length === 0) return;
    if (event.key === "Enter" && cursor >= 0) onPick?.(shown[cursor]);
    const step = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: height,
      PageUp: -height,
      End: Infinity,
      Home: -Infinity,
    }[event.key];
    if (!step) return;
    event.preventDefault();
    cursor = Math.max(0, Math.min(shown.length - 1, cursor + step));
    scroller.scrollTop = Math.max(
      (cursor + 1 - height) * ROW_PIXELS,
      Math.min(scroller.scrollTop, cursor * ROW_PIXELS),
    );
    draw(true);
  }

  refresh();
  const tools = searchable && el("div", { class: "toolbar" }, search, count);
  return el(
    "div",
    { class: onPick ? "data-table pickable" : "data-table" },
    tools,
    scroller,
    nothing,
  );
}

/**
 * A table as the server declares it; see `PageTable` in the report crate.
 * @typedef {object} Declared
 * @property {{key: string, heading: string, kind: string}[]} columns One without a heading is not
 *   drawn.
 * @property {any[][]} rows A cell is a value, or `{value, note, marks}`.
 */

/** @param {number} share From 0 to 100. */
const shareBar = (share) =>
  el(
    "span",
    { style: "display: grid; grid-template-columns: 1fr 52px; align-items: center" },
    el("span", { class: "bar" }, el("span", { style: `width: ${share}%` })),
    percent(share),
  );

/**
 * How each kind of column is drawn. Text, kernels' names and flags are not numeric.
 * @type {Record<string, {show: (value: any) => import("gfxprof/dom.js").Child, numeric: boolean,
 *   width?: string, exact?: string}>}
 */
const KINDS = {
  text: { show: String, numeric: false },
  kernel: { show: String, numeric: false },
  flag: { show: (flag) => (flag ? "yes" : "no"), numeric: false, width: "13ch" },
  id: { show: String, numeric: true },
  count: { show: number, numeric: true },
  number: { show: number, numeric: true },
  duration: { show: duration, numeric: true, exact: "ns" },
  bytes: { show: bytes, numeric: true, exact: "bytes" },
  percent: { show: percent, numeric: true },
  share: { show: shareBar, numeric: true, width: "150px" },
  rate: { show: (rate) => `${number(rate)} GB/s`, numeric: true },
};

/**
 * The rows as objects, by the columns' keys. `notes` and `marks` hold what some cells add.
 * @param {Declared} table
 * @returns {any[]}
 */
export function declaredRows({ columns, rows }) {
  return rows.map((cells) => {
    /** @type {any} */
    const row = { notes: {}, marks: {} };
    columns.forEach(({ key }, index) => {
      const cell = cells[index];
      if (cell?.note === undefined) row[key] = cell;
      else [row[key], row.notes[key], row.marks[key]] = [cell.value, cell.note, cell.marks];
    });
    return row;
  });
}

/**
 * The columns that are drawn, for the rows of `declaredRows`.
 * @param {Declared} table
 * @returns {Column<any>[]}
 */
export function declaredColumns({ columns }) {
  return columns
    .filter(({ heading }) => heading !== "")
    .map(({ key, heading, kind }) => {
      const { show, numeric, width, exact } = KINDS[kind];
      return {
        label: heading,
        key,
        numeric,
        width: kind === "id" ? `${Math.max(9, heading.length + 5)}ch` : width,
        format: (value, row) => (value === null ? ABSENT : [show(value), row.marks[key]]),
        title: (row) =>
          row.notes[key] ?? (exact && row[key] !== null ? `${row[key]} ${exact}` : null),
      };
    });
}

/**
 * @param {Declared} table
 * @param {Omit<TableOptions<any>, "columns" | "rows">} [options]
 */
export const declaredTable = (table, options) =>
  dataTable({ columns: declaredColumns(table), rows: declaredRows(table), ...options });
