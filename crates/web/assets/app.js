// The frame: the header, the choice of input, and the keys that work everywhere.

import { busy, createContext } from "gfxprof/context.js";
import { el, problem } from "gfxprof/dom.js";
import { shortcut, showHelp } from "gfxprof/keys.js";
import { fromHash } from "gfxprof/state.js";
import { followTheme, toggleTheme } from "gfxprof/theme.js";

/** @typedef {{kind: "workload" | "trace", title: string, preset: [string, string][], run: number | null}} Input */
/** @typedef {{number: number, name: string}} Run */

/**
 * @type {{version: string, inputs: Input[], runs: Run[], problem: string | null,
 *   answers: Record<string, string> | null}}
 */
const site = JSON.parse(document.getElementById("site")?.textContent ?? "");
const LABELS = { workload: "Counters", trace: "Trace" };

const help = () =>
  showHelp(
    `gfxprof ${site.version}. Charts by Apache ECharts, © The Apache Software Foundation, Apache License 2.0.`,
  );

/** @param {Input} input */
const startOf = (input) => new URLSearchParams([["input", input.kind], ...input.preset]);

/** Presets fill only an address that names no input yet, so that one which was cleared stays cleared. */
function currentInput() {
  const given = fromHash();
  const named = site.inputs.find((input) => input.kind === given.get("input"));
  if (named) return named;
  given.delete("input");
  const preset = [...startOf(site.inputs[0])].filter(([key]) => !given.has(key));
  history.replaceState(null, "", `#${new URLSearchParams([...preset, ...given])}`);
  return site.inputs[0];
}

/**
 * Filters belong to a run, so choosing another opens a fresh page.
 * @param {number} shown
 */
function runChooser(shown) {
  const options = site.runs.map(({ number, name }) => {
    const label = `${number}: ${name}`;
    // A saved page holds one run.
    const disabled = site.answers !== null && number !== shown;
    return el("option", { value: number, selected: number === shown, disabled }, label);
  });
  const choose = () => {
    const query = new URLSearchParams(location.search);
    query.set("run", chooser.value);
    document.body.toggleAttribute("data-busy", true);
    location.assign(`?${query}`);
  };
  const chooser = /** @type {HTMLSelectElement} */ (
    el("select", { id: "run", autocomplete: "off", onchange: choose }, options)
  );
  return el("label", { class: "runs" }, `Run (of ${site.runs.length})`, chooser);
}

/** @param {Input | undefined} current None if the chosen run cannot be read. */
function header(current) {
  const run = current ? current.run : Number(new URLSearchParams(location.search).get("run"));
  const links = site.inputs.map((input) =>
    input === current
      ? el("span", { "aria-current": "page" }, LABELS[input.kind])
      : el("a", { href: `#${startOf(input)}` }, LABELS[input.kind]),
  );
  return el(
    "header",
    { class: "top" },
    el("span", { class: "brand" }, "gfxprof"),
    links.length > 1 && el("nav", { "aria-label": "Inputs" }, links),
    el("h1", { title: current?.title }, current?.title),
    run !== null && runChooser(run),
    site.answers && el("span", { class: "badge" }, "saved page"),
    el(
      "button",
      {
        type: "button",
        class: "quiet",
        id: "theme",
        title: "Light or dark (t)",
        onclick: toggleTheme,
      },
      "Theme",
    ),
    el(
      "button",
      { type: "button", class: "quiet", id: "help", title: "Keys (?)", onclick: help },
      "Keys",
    ),
  );
}

/** @param {HTMLElement} root */
function bindKeys(root) {
  /** @param {Element | null} within @param {string} selector */
  const visible = (within, selector) =>
    /** @type {HTMLElement[]} */ ([...(within?.querySelectorAll(selector) ?? [])]).filter(
      (node) => node.offsetParent,
    );
  shortcut("1 2 3 4 5 6 7 8 9", "Open a tab", (key) =>
    visible(root.querySelector("[role=tablist]"), "[role=tab]")[Number(key) - 1]?.click(),
  );
  shortcut("/", "Search", () =>
    [...visible(root, "input[type=search]"), ...visible(root, "input")][0]?.focus(),
  );
  shortcut("↑ ↓ Enter", "Move through a table, and pick a row");
  shortcut("t", "Light or dark", toggleTheme);
  shortcut("?", "This help", help);
}

async function start() {
  if (site.problem !== null) {
    document.body.append(header(undefined), el("main", {}, problem(new Error(site.problem))));
    return followTheme();
  }
  const input = currentInput();
  const root = el("main", { class: input.kind });
  document.title = `${input.title} · gfxprof`;
  document.body.append(header(input), root);
  followTheme();
  bindKeys(root);
  addEventListener("popstate", (event) => {
    if (currentInput() === input) return;
    event.stopImmediatePropagation();
    document.body.toggleAttribute("data-busy", true);
    location.reload();
  });
  try {
    const { mount } = await import(`gfxprof/${input.kind}/main.js`);
    await mount(root, createContext(input.kind, site.answers));
  } catch (error) {
    root.append(problem(error));
    console.error(error);
  }
}

busy(start());
