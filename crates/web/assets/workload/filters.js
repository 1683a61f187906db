// The controls of a selection. The baseline has a second set of them.

import { Refused } from "gfxprof/context.js";
import { el } from "gfxprof/dom.js";
import { number } from "gfxprof/format.js";
import { button, field, menu, options } from "gfxprof/workload/controls.js";
import { FILTERS, settingsFor } from "gfxprof/workload/view.js";

/** @import { Context } from "gfxprof/context.js" */
/** @import { Run } from "gfxprof/workload/types.js" */
/** @import { Choice } from "gfxprof/workload/controls.js" */
/** @import { View } from "gfxprof/workload/view.js" */

/** Beyond these, the kernel table and the name field find a kernel. */
const LISTED_KERNELS = 200;
/** Between several kernel patterns, as `analyze` prints them. */
const EITHER = " or ";
const RANGES = "Ids and ranges: 7, 3-9, 3:9, >=21, <5";
/** @type {Record<string, [label: string, help: string]>} */
const TYPED = {
  kernel: [
    "Name or number",
    "Kernels' numbers, a name, part of one, a glob or a regular expression",
  ],
  dispatch: ["Dispatch", RANGES],
  iteration: ["Iteration", `Each kernel's own launches, from 1. ${RANGES}`],
  gpu: ["GPU", RANGES],
  rank: ["Job rank", `Empty for all ranks together. ${RANGES}`],
};

/**
 * @param {Context} context
 * @param {Run[]} runs
 * @param {string} prefix
 * @param {Node[]} extras
 */
export function filterBar({ state, saved }, runs, prefix, ...extras) {
  /** @param {string | null} index A saved page holds nothing beyond the command line's filters. */
  const widest = (index = state.get(`${prefix}workload`)) =>
    settingsFor(saved ? runs[Number(index)].filters : [], prefix, FILTERS);
  const names = runs.map(
    ({ title }, index) =>
      /** @type {Choice} */ ([index ? String(index) : "", `${index + 1}. ${title}`]),
  );
  // Numbers and ids mean something else in another workload.
  const workloadMenu = menu(`${prefix}workload`, options(names), null, (index) =>
    state.set({ ...widest(index), [`${prefix}workload`]: index }),
  );
  const kernelKey = `${prefix}kernel`;
  const kernelMenu = menu(`${prefix}kernels`, [], null, (value) =>
    state.set(
      saved
        ? { ...widest(), ...(value && { kernel: value }) }
        : { [kernelKey]: value?.split(EITHER) },
    ),
  );
  const typed = FILTERS.map((key) => {
    const [[label, title], name] = [TYPED[key], prefix + key];
    const onchange = () => state.set({ [name]: input.value.trim().split(EITHER) });
    /** @type {HTMLInputElement} */
    const input = el("input", {
      name,
      title,
      disabled: saved,
      autocomplete: "off",
      spellcheck: "false",
      "aria-describedby": `${name}-problem`,
      onchange,
    });
    const problem = el("span", { id: `${name}-problem`, class: "wl-problem", role: "alert" });
    return {
      key,
      name,
      input,
      problem,
      element: el("div", { class: `wl-typed wl-${key}` }, field(label, input), problem),
    };
  });
  const clear = button(saved ? "Reset" : "Clear", () => state.set(widest()), {
    name: `${prefix}clear`,
  });
  const element = el(
    "div",
    { class: "wl-filters", role: "group", "aria-label": prefix ? "Baseline" : "Selection" },
    runs.length > 1 && field("Workload", workloadMenu),
    field("Kernel", kernelMenu),
    typed.map((each) => each.element),
    extras,
    clear,
  );

  /** @type {Map<string, string>} */
  const shown = new Map();
  return {
    element,
    /** @param {View} view Leaves alone a field whose value has not changed: someone may be typing in it. */
    update(view) {
      workloadMenu.value = state.get(`${prefix}workload`) ?? "";
      /** @type {Record<string, string | null>} */
      const hints = { ...view.workload.ids, kernel: "gemm*, 0-2", rank: view.run.ranks };
      for (const { key, name, input, element } of typed) {
        const text = state.all(name).join(EITHER);
        if (shown.get(name) !== text) input.value = text;
        shown.set(name, text);
        input.placeholder = hints[key] ?? "";
        element.hidden = !text && (saved || hints[key] === null);
      }
      const current = state.all(kernelKey).join(EITHER);
      const choices = kernelChoices(view, current);
      kernelMenu.replaceChildren(...options(choices));
      kernelMenu.value = choices.some(([value]) => value === current) ? current : "";
      clear.disabled = Object.entries(widest()).every(
        ([name, values]) => String(state.all(name)) === String(values),
      );
    },
    /** @param {unknown} error */
    blame(error) {
      for (const { key, input, problem } of typed) {
        problem.textContent = error instanceof Refused && error.field === key ? error.message : "";
        input.setAttribute("aria-invalid", String(problem.textContent !== ""));
      }
    },
  };
}

/**
 * @param {View} view
 * @param {string} current
 * @returns {Choice[]}
 */
function kernelChoices({ workload: { kernels }, run: { saved_parts: parts, filters } }, current) {
  const all = Object.keys(kernels).map(Number);
  const listed =
    parts?.kernels ?? all.filter((rank) => rank < LISTED_KERNELS || String(rank) === current);
  /** @type {Choice[]} */
  const choices = listed.map((rank) => [String(rank), `${rank} · ${kernels[rank].short}`]);
  if (!parts && current && !listed.map(String).includes(current))
    choices.unshift([current, `Matching ${current}`]);
  return [
    ["", `${parts && filters.length > 0 ? "Selected" : "All"} kernels (${number(all.length)})`],
    ...choices,
  ];
}
