// What all pages share: the token, the theme, the keys, the address, saved files, and names staying text.

import assert from "node:assert/strict";
import { cpSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";

import {
  corpus,
  example,
  gfxprof,
  goBack,
  open,
  press,
  scratch,
  screenshot,
  selection,
  serve,
  settled,
  view,
} from "./harness.js";

/** @typedef {import("playwright-core").Page} Page */

const WORKLOAD = example("synthetic-mi300x");
const TRACE = example("synthetic-trace");
const HOSTILE = "</script><img src=x onerror=alert(1)><b id=injected>{a|b}";

/** @param {Page} page @param {() => Promise<void>} check Runs on each tab in turn. */
async function onEachTab(page, check) {
  const tabs = page.getByRole("tablist").first().getByRole("tab");
  const count = await tabs.count();
  assert.ok(count > 1);
  for (let index = 0; index < count; index += 1) {
    await tabs.nth(index).click();
    await settled(page);
    await check();
  }
}

/** @param {Page} page @param {string} label */
async function switchTo(page, label) {
  await Promise.all([
    page.waitForEvent("load"),
    page.getByRole("link", { name: label, exact: true }).click(),
  ]);
  await settled(page);
}

/** @param {string} source @param {string} copy Gets the files, with markup after each kernel's name. */
function withHostileNames(source, copy) {
  cpSync(source, copy, { recursive: true });
  const command = source === TRACE ? ["summary", "-i"] : ["analyze", "-p"];
  const { kernels } = JSON.parse(gfxprof([...command, source, "-f", "json"]));
  for (const file of readdirSync(copy).map((name) => path.join(copy, name))) {
    let text = readFileSync(file, "utf8");
    kernels.forEach(({ name }, rank) => (text = text.replaceAll(name, `k${rank} ${HOSTILE}`)));
    writeFileSync(file, text);
  }
  return copy;
}

test("the page opens only with its token, and sets no cookie", async (t) => {
  const url = await serve(t, ["analyze", "-p", WORKLOAD, "--gui", "0"]);
  const page = await open(t, url);
  assert.equal(await page.locator("h1").textContent(), WORKLOAD);
  assert.deepEqual(await page.context().cookies(), []);
  const refused = await open(t, new URL(url).origin, {
    allow: /status of 403|Content Security Policy/,
  });
  assert.match(await refused.locator("body").innerText(), /^Open the whole address/);
});

test("the theme follows the system until it is toggled, and is remembered", async (t) => {
  const page = await view(t, [TRACE], { colorScheme: "dark" });
  const isDark = () =>
    page.evaluate(
      () => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]) < 128,
    );
  assert.equal(await isDark(), true);
  await screenshot(page, "frame-dark");
  await page.emulateMedia({ colorScheme: "light" });
  await page.waitForSelector("html[data-theme=light]");
  assert.equal(await isDark(), false);
  await screenshot(page, "frame-light");
  await page.keyboard.press("t");
  await page.reload();
  await settled(page);
  assert.equal(await isDark(), true);
});

test("keys open the help and the tabs, and the back button returns", async (t) => {
  const page = await view(t, [TRACE]);
  const shownTab = () =>
    page.getByRole("tab", { selected: true, includeHidden: true }).textContent();
  await press(page, "?");
  assert.match(await page.getByRole("dialog").innerText(), /Light or dark[^]*Apache ECharts/);
  await screenshot(page, "frame-help");
  await press(page, "3");
  assert.equal(await shownTab(), "Summary");
  await page.keyboard.press("Escape");
  await press(page, "2");
  assert.equal(await shownTab(), "Timeline");
  await goBack(page);
  assert.equal(await shownTab(), "Summary");
});

test("a key counts as soon as a dialog is closed, and the timeline leaves Escape to an open one", async (t) => {
  const page = await view(t, [TRACE], { hash: "tab=timeline" });
  await press(page, "?");
  await press(page, "Escape");
  assert.equal(await page.locator("dialog[open]").count(), 0);
  await press(page, "?");
  await page.locator("dialog button").evaluate((button) => {
    button.closest("dialog").close();
    button.dispatchEvent(new KeyboardEvent("keydown", { key: "3", bubbles: true }));
  });
  assert.equal((await selection(page)).get("tab"), "bubbles");
});

test("presets arrive in the address, and stay cleared after a reload", async (t) => {
  const page = await view(t, [TRACE, "-k", "0", "1"]);
  assert.deepEqual((await selection(page)).getAll("kernel"), ["0", "1"]);
  await page.evaluate(async () =>
    new (await import("gfxprof/state.js")).State().set({ kernel: null }),
  );
  await page.reload();
  await settled(page);
  assert.deepEqual((await selection(page)).getAll("kernel"), []);
});

test("a saved file shows every tab of both inputs with the network off", async (t) => {
  const file = path.join(scratch(t), "report.html");
  gfxprof(["view", WORKLOAD, TRACE, "-o", file]);
  const page = await open(t, file);
  let charts = 0;
  const check = async () => {
    assert.deepEqual(await page.locator(".error").allInnerTexts(), []);
    assert.doesNotMatch(await page.locator("main").innerText(), /does not hold that/);
    charts += await page.locator(".chart canvas").count();
  };
  await onEachTab(page, check);
  await switchTo(page, "Trace");
  await screenshot(page, "frame-saved-trace");
  await onEachTab(page, check);
  assert.ok(charts > 0);
});

test("markup in kernel names and paths stays text, served and saved", async (t) => {
  const folder = scratch(t);
  const inputs = [
    withHostileNames(WORKLOAD, path.join(folder, "<b id=injected>")),
    withHostileNames(TRACE, path.join(folder, "trace")),
  ];
  const file = path.join(folder, "report.html");
  gfxprof(["view", ...inputs, "-o", file]);
  for (const page of [await view(t, inputs), await open(t, file)]) {
    const check = async () => assert.equal(await page.locator("#injected, img[src=x]").count(), 0);
    assert.equal(await page.locator("h1").textContent(), inputs[0]);
    for (const next of ["Trace", "Counters"]) {
      assert.ok((await page.locator("main [title*='<img src=x onerror']").count()) > 0);
      await onEachTab(page, check);
      await switchTo(page, next);
    }
  }
});

for (const [command, input] of [
  ["analyze", WORKLOAD],
  ["summary", TRACE],
  ...[
    "rocpd/llamacpp-r9700",
    "rpd/raptor-mytrace",
    "torch/vllm-piecewise-hipgraph",
    "trace-csv/llamacpp-hipgraph/decode_kernel_trace.csv",
  ].map((name) => ["summary", corpus(name)]),
]) {
  test(`a page of one kernel of ${path.basename(input)} names no other`, (t) => {
    const file = path.join(scratch(t), "one.html");
    const { kernels } = JSON.parse(
      gfxprof([command, command === "analyze" ? "-p" : "-i", input, "-f", "json"]),
    );
    gfxprof(["view", input, "-k", "1", "-o", file]);
    const { answers } = JSON.parse(readFileSync(file, "utf8").match(/id="site">(.*)<\/script>/)[1]);
    const held = Object.values(answers).join();
    const holds = (name) => held.includes(JSON.stringify(name).slice(1, -1));
    const others = kernels
      .flatMap(({ name, short_name }) => [name, short_name])
      .filter((name) => !kernels[1].name.includes(name) && name !== kernels[1].short_name);
    assert.ok(holds(kernels[1].name) && others.length > 0);
    assert.deepEqual(others.filter(holds), []);
  });
}

test("a folder's separate runs are chosen by name", async (t) => {
  const page = await view(t, [corpus("trace-csv/llamacpp-hipgraph")]);
  const chooser = page.locator("#run");
  assert.deepEqual(await chooser.locator("option").allInnerTexts(), [
    "1: prefill",
    "2: prefill_fetch+prefill_stall",
    "3: decode",
    "4: decode_fetch+decode_stall",
  ]);
  assert.equal(await chooser.inputValue(), "3");
  await screenshot(page, "frame-runs-newest");
  for (const [run, text] of [
    ["1", /1,128/],
    ["2", /Counters/],
  ]) {
    await Promise.all([page.waitForEvent("load"), chooser.selectOption(run)]);
    await settled(page);
    await screenshot(page, `frame-runs-${run}`);
    assert.equal(await chooser.inputValue(), run);
    assert.match(await page.locator("body").innerText(), text);
  }
});
