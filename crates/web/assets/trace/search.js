// Steps through the events whose name holds some text.

import { el } from "gfxprof/dom.js";
import { counted } from "gfxprof/format.js";

/** @import { Found } from "gfxprof/trace/answers.js" */
/** @import { Page } from "gfxprof/trace/main.js" */
/** @import { Scene } from "gfxprof/trace/paint.js" */

/**
 * What the server would answer, from the events that a saved page holds.
 * @param {Scene} scene
 * @param {{start: number, id: number}} from
 * @param {boolean} back
 */
function searchSaved({ store, layout, search }, from, back) {
  const events = store.events(
    ({ row, name }) =>
      !layout.tracks[row].values && store.labels[name].toLowerCase().includes(search),
  );
  /** @param {Found} event */
  const order = (event) => event.start - from.start || event.id - from.id;
  const event = back
    ? (events.findLast((event) => order(event) < 0) ?? events.at(-1))
    : (events.find((event) => order(event) > 0) ?? events[0]);
  return { matches: events.length, event };
}

/**
 * @param {Page} page
 * @param {Scene} scene
 * @param {(event: Found) => void} go
 */
export function searchBox({ context, ask, fail }, scene, go) {
  const count = el("span", { class: "muted", role: "status" });
  /** @param {boolean} back */
  async function step(back) {
    context.state.set({ find: input.value.trim() }, { replace: true });
    if (!scene.search) return;
    // From the picked event, or else from the left edge of the screen.
    const { start, id } = scene.picked?.event ?? {
      start: Math.max(0, Math.floor(scene.view.from) - 1),
      id: Number.MAX_SAFE_INTEGER,
    };
    const isFirst = !scene.picked && scene.view.from < 1 && !back;
    const from = isFirst ? { start: scene.outline.duration + 1, id } : { start, id };
    const { matches, event } = context.saved
      ? searchSaved(scene, from, back)
      : await ask("search", { text: scene.search, ...from, ...(back && { back: 1 }) });
    count.textContent = counted(matches, "match", "matches");
    if (event) go(event);
  }
  /** @param {boolean} back */
  const stepper = (back) => () => step(back).catch(fail);

  /** @type {HTMLInputElement} */
  const input = el("input", {
    type: "search",
    placeholder: "Find by name",
    "aria-label": "Find by name",
    oninput: () => context.state.set({ find: input.value.trim() }, { replace: true }),
    onkeydown: (/** @type {KeyboardEvent} */ event) => {
      if (event.key === "Enter") stepper(event.shiftKey)();
      if (event.key === "Escape") input.blur();
    },
  });
  const buttons = ["Previous", "Next"].map((label) =>
    el("button", { type: "button", onclick: stepper(label === "Previous") }, label),
  );
  return {
    elements: [input, ...buttons, count],
    next: stepper(false),
    previous: stepper(true),
    /** @param {string} text */
    show(text) {
      if (text !== input.value.trim()) input.value = text;
      if (text.toLowerCase() !== scene.search) count.textContent = "";
      scene.search = text.toLowerCase();
    },
  };
}
