// Times the timeline in Chromium, and prints seconds.
//
//   node bench/timeline.mjs GFXPROF TRACE summary|timeline|gesture
//
// `summary` and `timeline` run from the start of the command until that tab is drawn. `gesture` is
// the slowest of a series of zooms and pans, from the whole trace down to single events and back:
// each from its wheel event until the frame after the server's answer is drawn.

import { timeView } from "./browser.mjs";

const [binary, trace, measure] = process.argv.slice(2);

/**
 * Runs in the page. Each step is a zoom by about 2.7 and a pan by half the screen, so that both
 * need a request.
 */
async function gestures() {
  const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector(".trace-stage canvas"));
  const box = canvas.getBoundingClientRect();
  const at = { clientX: box.x + 0.6 * box.width, clientY: box.y + 120, cancelable: true };
  const times = [];
  for (const direction of [-1, 1]) {
    for (let step = 0; step < 14; step += 1) {
      for (const move of [{ deltaY: 400 * direction }, { deltaX: step % 2 ? 600 : -600 }]) {
        const start = performance.now();
        canvas.dispatchEvent(new WheelEvent("wheel", { ...at, ...move }));
        while (document.body.hasAttribute("data-busy")) await new Promise(requestAnimationFrame);
        times.push(performance.now() - start);
      }
    }
  }
  return times.sort((left, right) => left - right);
}

const [tab, drawn] = measure === "summary" ? ["summary", ".stats"] : ["timeline", "canvas"];
await timeView({ binary, input: trace, tab, drawn }, async (page, opening) => {
  if (measure !== "gesture") return opening;
  const times = await page.evaluate(gestures);
  console.log(`median of ${times.length}: ${times[times.length >> 1].toFixed(0)} ms`);
  return times[times.length - 1];
});
