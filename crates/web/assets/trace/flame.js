// Sampled call stacks: a flame graph, and the functions with the most time.

import { card, el, empty, withCode } from "gfxprof/dom.js";
import { duration, number, percent } from "gfxprof/format.js";
import { declaredRows, declaredTable } from "gfxprof/table.js";

/** @import { Page } from "gfxprof/trace/main.js" */
/** @typedef {{function: number, depth: number, offset_ns: number, total_ns: number}} Call */
/** @import { Declared } from "gfxprof/table.js" */

const ROW_PIXELS = 20;
/** Of the width shown. */
const NARROWEST_SHARE = 0.002;
const COLOURS = 8;

/** @param {Page} page */
export async function flamePage({ context, ask, signal }) {
  /** @type {{samples: number, total_ns: number, functions: Declared, flame: Call[]}} */
  const stacks = (await ask("summary")).stacks;
  if (!stacks.samples)
    return empty(
      withCode("There are no sampled call stacks. `gfxprof trace --sample` records them."),
    );
  const functions = declaredRows(stacks.functions);
  const graph = el("div", { class: "flame" });
  const whole = { function: -1, depth: -1, offset_ns: 0, total_ns: stacks.total_ns };
  /** @param {number} time */
  const share = (time) => (100 * time) / stacks.total_ns;

  function draw() {
    const focus = stacks.flame[Number(context.state.get("call") ?? -1)] ?? whole;
    const marked = context.state.get("function");
    const [from, to] = [focus.offset_ns, focus.offset_ns + focus.total_ns];
    let rows = 0;
    /** @param {Call} call @param {number} index */
    const box = (call, index) => {
      const [left, right] = [
        Math.max(call.offset_ns, from),
        Math.min(call.offset_ns + call.total_ns, to),
      ];
      if (right - left < NARROWEST_SHARE * focus.total_ns) return [];
      const name = functions[call.function]?.name ?? `All ${number(stacks.samples)} samples`;
      rows = Math.max(rows, call.depth + 2);
      const style = [
        `left: ${(100 * (left - from)) / focus.total_ns}%`,
        `width: ${(100 * (right - left)) / focus.total_ns}%`,
        `top: ${ROW_PIXELS * (call.depth + 1)}px`,
        `--hue: var(--series-${1 + ((call.function + COLOURS) % COLOURS)})`,
      ].join("; ");
      const title = `${name}\n${duration(call.total_ns)}, ${percent(share(call.total_ns))}`;
      const button = el("button", { style, title, class: name === marked ? "marked" : "" }, name);
      button.addEventListener("click", () => context.state.set({ call: index < 0 ? null : index }));
      return [button];
    };
    const hadFocus = graph.contains(document.activeElement);
    graph.replaceChildren(...box(whole, -1), ...stacks.flame.flatMap(box));
    graph.style.height = `${ROW_PIXELS * rows}px`;
    if (hadFocus) graph.querySelector("button")?.focus();
  }
  context.state.subscribe(
    (changed) => changed.some((key) => key === "call" || key === "function") && draw(),
    signal,
  );
  draw();

  /** @param {{name: string}} row */
  const onPick = (row) => context.state.set({ function: row.name });
  return el(
    "div",
    { class: "stack" },
    card(
      "Callers above their calls; click one to zoom",
      el("div", { class: "flame-frame" }, graph),
    ),
    card(
      "Hot functions",
      declaredTable(stacks.functions, { onPick, searchable: true, height: 10 }),
    ),
  );
}
