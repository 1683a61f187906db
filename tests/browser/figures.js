// Sets a workload's page against `gfxprof analyze`.

import assert from "node:assert/strict";

import { gfxprof, press, settled } from "./harness.js";

/** @typedef {import("playwright-core").Page} Page */

/** @param {string[]} args */
export const analyze = (...args) => JSON.parse(gfxprof(["analyze", "-f", "json", ...args]));

/** @param {Page} page @param {string} name @param {string} text */
export async function type(page, name, text) {
  await page.fill(`input[name="${name}"]`, text);
  await press(page, "Enter");
}

/** @param {Page} page */
export const figures = (page) =>
  page.$$eval("[data-metric]", (nodes) => nodes.map((node) => ({ ...node.dataset })));

/**
 * @param {Page} page
 * @param {string[]} args Every number on the page is the one that `analyze ARGS` gives.
 */
export async function assertSameAs(page, ...args) {
  await settled(page);
  const expected = new Map(analyze(...args).metrics.map((metric) => [metric.id, metric.values]));
  const shown = await figures(page);
  assert.ok(shown.length > 10);
  for (const { metric, column, value } of shown)
    assert.equal(JSON.parse(value), expected.get(metric)[column], `${metric} ${column}`);
}
