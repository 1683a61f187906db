import { el } from "gfxprof/dom.js";
import { declaredColumns } from "gfxprof/table.js";

/** @typedef {[value: string, label: string]} Choice */

/**
 * @param {string} label
 * @param {...Node} children
 */
export function field(label, ...children) {
  return el("label", { class: "wl-field" }, el("span", {}, label), ...children);
}

/** @param {Choice[]} choices */
export function options(choices) {
  return choices.map(([value, label]) => el("option", { value }, label));
}

/**
 * A menu whose empty value is passed on as null.
 * @param {string} name
 * @param {Node[]} entries
 * @param {string | null} value
 * @param {(value: string | null) => void} onPick
 */
export function menu(name, entries, value, onPick) {
  const select = el(
    "select",
    { name, onchange: (event) => onPick(event.target.value || null) },
    entries,
  );
  select.value = value ?? "";
  return select;
}

/**
 * @param {Node | string} label
 * @param {() => void} onPress
 * @param {Record<string, string>} attributes
 */
export function button(label, onPress, attributes = {}) {
  return el("button", { type: "button", onclick: onPress, ...attributes }, label);
}

/** @param {...(Node | string)} children */
export function note(...children) {
  return el("p", { class: "wl-note" }, ...children);
}

/**
 * A short table in a fixed order. `dataTable` is for those that people sort and search.
 * @param {string[]} titles
 * @param {(Node | string)[][]} rows
 * @param {(column: number) => boolean} isNumeric
 */
export function plainTable(titles, rows, isNumeric = () => false) {
  /** @type {(tag: "th" | "td") => (content: Node | string, column: number) => HTMLElement} */
  const cell = (tag) => (content, column) =>
    el(tag, { class: isNumeric(column) ? "num" : "" }, content);
  const head = titles.length > 0 ? [el("thead", {}, el("tr", {}, ...titles.map(cell("th"))))] : [];
  const body = el("tbody", {}, ...rows.map((row) => el("tr", {}, ...row.map(cell("td")))));
  return el("div", { class: "wl-scroll" }, el("table", { class: "wl-table" }, ...head, body));
}

/**
 * @param {import("gfxprof/workload/view.js").View} view
 * @returns {import("gfxprof/table.js").Column<{rank: number}>[]}
 */
export function kernelColumns({ workload: { kernels } }) {
  return [
    { label: "#", key: "rank", width: "7ch", format: String },
    {
      label: "Kernel",
      value: ({ rank }) => kernels[rank].short,
      title: ({ rank }) => kernels[rank].full,
    },
  ];
}

/**
 * How a page draws a column that the server declares.
 * @typedef {object} Look
 * @property {string} [width]
 * @property {(row: any, show: (value: any) => string) => import("gfxprof/dom.js").Child} [draw] `show` gives a value as its kind reads.
 */

/**
 * The columns of a declared table, with the links, bars and badges that only a page has.
 * @param {import("gfxprof/table.js").Declared} table
 * @param {Record<string, Look>} looks By key.
 * @returns {import("gfxprof/table.js").Column<any>[]}
 */
export function dressed(table, looks) {
  return declaredColumns(table).map((column) => {
    const { width = column.width, draw } = looks[column.key ?? ""] ?? {};
    /** @param {any} value */
    const show = (value) => [column.format?.(value, { marks: {} })].flat().join("");
    return { ...column, width, format: draw ? (_, row) => draw(row, show) : column.format };
  });
}
