import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { assertSameAs, type } from "./figures.js";
import { example, gfxprof, open, openTab, scratch, screenshot, settled, view } from "./harness.js";

/** @param {import("node:test").TestContext} t Three ranks, of which rank 1 makes each dispatch twice. */
function jobWithStraggler(t) {
  const job = scratch(t);
  for (const rank of ["0", "1", "2"])
    cpSync(example("synthetic-mi300x"), path.join(job, rank), { recursive: true });
  const file = path.join(job, "1", "pmc_perf.csv");
  const once = readFileSync(file, "utf8");
  writeFileSync(file, once + once.slice(once.indexOf("\n") + 1));
  return job;
}

test("a folder of ranks names its straggler, and its tabs show the ranks that analyze would", async (t) => {
  const job = jobWithStraggler(t);
  const page = await view(t, [job]);
  const shown = () => page.innerText(".wl-summary");
  assert.match(await page.innerText("[role=tabpanel]"), /What sets rank 1 on synthetic apart/);
  await screenshot(page, "job-ranks");
  await openTab(page, "Overview");
  assert.match(await shown(), /^3 ranks together.* 40 dispatches/);
  await assertSameAs(page, "-p", job, "-b", "2");
  await screenshot(page, "job-overview");
  await type(page, "rank", "0-1");
  await type(page, "kernel", "1");
  await assertSameAs(page, "-p", job, "-b", "2", "--rank", "0-1", "-k", "1");
  await type(page, "rank", "7");
  assert.match(await page.innerText("#rank-problem"), /there is no rank 7/);

  await page.click("[name=clear]");
  await openTab(page, "Ranks");
  await page.getByRole("button", { name: "2", exact: true }).click();
  await assertSameAs(page, "-p", job, "-b", "2", "--rank", "2");
  assert.match(await shown(), /^Only rank 2.* 10 dispatches/);
  await openTab(page, "Compare");
  assert.match(
    await page.innerText("[role=tabpanel]"),
    /Against 40 dispatches of .* \(3 ranks together\)/,
  );
});

test("a saved page of a job holds every tab of the whole, of its top kernel and of its straggler", async (t) => {
  const [job, file] = [jobWithStraggler(t), path.join(scratch(t), "job.html")];
  gfxprof(["view", job, "-o", file]);
  const page = await open(t, file);
  const steps = [
    () => {},
    () => page.selectOption("[name=kernels]", "0"),
    () => page.getByRole("button", { name: "Open rank 1" }).click(),
  ];
  for (const step of steps) {
    await step();
    await settled(page);
    for (const tab of (await page.getByRole("tab").allInnerTexts()).reverse()) {
      await openTab(page, tab);
      assert.doesNotMatch(await page.innerText("[role=tabpanel]"), /does not hold/, tab);
    }
  }
});
