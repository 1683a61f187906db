// Times a workload's pages in Chromium, and prints seconds.
//
//   node bench/workload.mjs GFXPROF WORKLOAD first|counters|TAB
//
// `first` runs from the start of the command until the overview is drawn. A tab's figure is the
// slowest of a series of filter changes, none seen before: each from its change event until the
// frame after the tab is drawn again. `counters` is the Blocks tab on the raw counters.

import { timeView } from "./browser.mjs";

const [binary, input, measure] = process.argv.slice(2);

/**
 * Runs in the page. All but the kernel filter leave nearly every dispatch selected, which is the
 * most work.
 */
async function changeFilters() {
  const times = [];
  for (const [name, value] of [
    ["dispatch", ">2"],
    ["unit", "per_wave"],
    ["iteration", ">1"],
    ["kernel", "0"],
  ]) {
    const control = /** @type {HTMLInputElement} */ (document.querySelector(`[name=${name}]`));
    const start = performance.now();
    control.value = value;
    control.dispatchEvent(new Event("change"));
    while (document.body.hasAttribute("data-busy")) await new Promise(requestAnimationFrame);
    times.push(performance.now() - start);
    if (!document.querySelector("[role=tabpanel] .card"))
      throw new Error(`nothing is drawn for ${name} ${value}`);
  }
  return times;
}

const tab = { first: "overview", counters: "blocks&block=99" }[measure] ?? measure;
await timeView({ binary, input, tab, drawn: "[role=tabpanel] .card" }, async (page, opening) => {
  if (measure === "first") return opening;
  const times = await page.evaluate(changeFilters);
  console.log(`each change: ${times.map(Math.round).join(", ")} ms`);
  return Math.max(...times);
});
