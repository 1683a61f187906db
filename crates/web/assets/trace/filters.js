import { el } from "gfxprof/dom.js";

/** @import { Context } from "gfxprof/context.js" */

const FIELDS = [
  {
    key: "kernel",
    label: "Kernel",
    hint: "name or number",
    title: "Kernels' numbers, names, parts of names or globs, with ; between them",
  },
  { key: "dispatch", label: "Dispatch", hint: "3-9", title: "Dispatch ids: 7, 3-9, >=21" },
  {
    key: "iteration",
    label: "Iteration",
    hint: ">1",
    title: "Each kernel's own launches, counted from 1",
  },
  { key: "gpu", label: "GPU", hint: "id", title: "GPU ids as recorded" },
  { key: "rank", label: "Rank", hint: "0-3", title: "Ranks of the job: 7, 0-3, >=8" },
];

export const FILTER_KEYS = FIELDS.map(({ key }) => key);

/** These places mean nothing under another filter. */
const PLACES = { from: null, to: null, mark: null, event: null, call: null };

/**
 * A saved page has no server to apply another filter.
 * @param {Context} context
 * @param {string} key
 * @param {string[]} values
 */
export function setFilter({ state, saved }, key, values) {
  if (!saved) state.set({ ...PLACES, [key]: values });
}

/** @param {Context} context */
export function filterBar(context) {
  const { state, saved } = context;
  const inputs = FIELDS.map(({ key, hint, title }) => {
    /** @param {{target: HTMLInputElement}} event */
    const onchange = ({ target }) =>
      setFilter(
        context,
        key,
        target.value.split(";").map((value) => value.trim()),
      );
    return el("input", {
      name: key,
      placeholder: hint,
      title,
      disabled: saved,
      spellcheck: "false",
      onchange,
    });
  });
  const onclick = () =>
    state.set({ ...PLACES, ...Object.fromEntries(FILTER_KEYS.map((key) => [key, null])) });
  const clear = el("button", { type: "button", onclick, hidden: saved }, "Clear");
  const badge = el("span", {
    class: "badge",
    hidden: true,
    title: "The time window given on the command line",
  });

  const update = () => {
    for (const input of inputs) input.value = state.all(input.name).join("; ");
    clear.disabled = inputs.every((input) => !input.value);
  };
  state.subscribe((changed) => changed.some((key) => FILTER_KEYS.includes(key)) && update());
  update();

  const labels = FIELDS.map(({ label }, index) =>
    el("label", { hidden: saved && !inputs[index].value }, label, inputs[index]),
  );
  return {
    element: el("div", { class: "toolbar" }, badge, labels, clear),
    /** @param {(string | null)[] | null} bounds */
    showWindow(bounds) {
      badge.hidden = !bounds;
      const ends = bounds?.map((time, side) => (time ? `${time} ns` : ["start", "end"][side]));
      badge.textContent = `Window: ${ends?.join(" to ")}`;
    },
  };
}
