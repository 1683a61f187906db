import assert from "node:assert/strict";
import { readdirSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { analyze, assertSameAs, figures, type } from "./figures.js";
import {
  corpus,
  example,
  gfxprof,
  goBack,
  open,
  openTab,
  scratch,
  screenshot,
  selection,
  settled,
  synth,
  view,
} from "./harness.js";

const EXAMPLE = example("synthetic-mi300x");
const TABS = [
  "Overview",
  "Roofline",
  "Memory chart",
  "L2 channels",
  "Dispatches",
  "Blocks",
  "Compare",
];
const CHARTED = ["Roofline", "L2 channels", "Dispatches"];

test("the filters work together, and give the numbers of analyze", async (t) => {
  const mixbench = corpus("workloads", "mixbench-mi200");
  const page = await view(t, [mixbench]);
  await assertSameAs(page, "-p", mixbench, "-b", "2");
  await type(page, "dispatch", "2, 160-170");
  await assertSameAs(page, "-p", mixbench, "-b", "2", "-d", "2", "160-170");

  const { kernels } = analyze("-p", mixbench, "-b", "0", "-d", "2", "160-170");
  assert.deepEqual(
    await page.locator(".data-table .badge").allTextContents(),
    kernels.map((kernel) => kernel.limiter),
  );
  await page.locator(".data-table tbody tr").nth(1).locator("td").nth(1).click();
  await settled(page);
  await page.selectOption("[name=unit]", "per_wave");
  await openTab(page, "Memory chart");
  const same = ["-p", mixbench, "-b", "3", "-d", "2", "160-170", "-k", String(kernels[1].rank)];
  await assertSameAs(page, ...same, "-n", "per_wave");
  await page.reload();
  await assertSameAs(page, ...same, "-n", "per_wave");
  await goBack(page);
  await goBack(page);
  assert.equal(await page.inputValue("[name=unit]"), "");
});

test("presets can be changed and cleared, and bad ones are named", async (t) => {
  const page = await view(t, [EXAMPLE, "-k", "1", "2", "--iteration", ">1", "-n", "per_cycle"], {
    hash: "tab=blocks&block=17",
  });
  await assertSameAs(
    page,
    "-p",
    EXAMPLE,
    "-b",
    "17",
    "-k",
    "1",
    "2",
    "--iteration",
    ">1",
    "-n",
    "per_cycle",
  );
  await type(page, "dispatch", "3-x");
  assert.match(await page.innerText("#dispatch-problem"), /`3-x` is not an id or a range/);
  await type(page, "dispatch", "<3");
  assert.match(await page.innerText("[role=tabpanel] .empty"), /nothing is selected/);
  await type(page, "gpu", "77");
  assert.match(await page.innerText("#gpu-problem"), /there is no GPU 77/);
  await page.click("[name=clear]");
  await page.reload();
  await assertSameAs(page, "-p", EXAMPLE, "-b", "17", "-n", "per_cycle");
});

test("a point of the roofline selects its kernel", async (t) => {
  const page = await view(t, [EXAMPLE], { hash: "tab=roofline" });
  const {
    rank,
    points: [point],
  } = analyze("-p", EXAMPLE, "-b", "0").roofline.kernels[1];
  const chart = page.locator(".chart");
  const [x, y] = await chart.evaluate(
    (node, at) => globalThis.echarts.getInstanceByDom(node).convertToPixel("grid", at),
    [point.intensity, point.rate],
  );
  await chart.click({ position: { x, y } });
  await settled(page);
  assert.equal(await page.inputValue("[name=kernel]"), String(rank));
});

test("a number is explained with the inputs that explain gives", async (t) => {
  const page = await view(t, [EXAMPLE, "-k", "0"]);
  await page.click('[data-metric="sol.l2_hit_rate"]');
  await settled(page);
  const [{ formula, inputs }] = JSON.parse(
    gfxprof(["explain", "sol.l2_hit_rate", "-p", EXAMPLE, "-k", "0", "-f", "json"]),
  ).metrics;
  const text = await page.innerText("dialog");
  for (const part of [
    formula,
    ...inputs.flatMap(({ name, total }) => [name, total.toLocaleString("en-US")]),
  ])
    assert.ok(text.includes(part), part);
});

test("two workloads are compared as analyze compares them", async (t) => {
  const paths = ["vcopy-mi100", "vcopy-mi200"].map((name) => corpus("workloads", name));
  const page = await view(t, paths, { hash: "tab=compare" });
  const shown = await figures(page);
  const { comparison } = analyze("-p", ...paths, "-b", "2");
  assert.ok(comparison.length > 10);
  for (const { id, runs } of comparison) {
    assert.deepEqual(
      shown.filter(({ metric }) => metric === id).map(({ value }) => JSON.parse(value)),
      runs.map(({ value }) => value),
      id,
    );
  }
});

test("a kernel that does nothing draws every chart, and its name stays text", async (t) => {
  const folder = scratch(t);
  const name = "<img src=x onerror=alert(1)>{a|b}";
  writeFileSync(path.join(folder, "sysinfo.csv"), "gpu_arch,gpu_model\ngfx90a,MI200\n");
  writeFileSync(
    path.join(folder, "pmc_perf.csv"),
    `Dispatch_ID,Kernel_Name,GPU_ID,Start_Timestamp,End_Timestamp,SQ_WAVES,TCC_HIT[0],TCC_MISS[0]\n0,${name},0,10,20,0,0,0\n`,
  );
  const page = await view(t, [folder]);
  assert.ok((await page.getAttribute(".wl-verdict button", "title")).includes(name));
  assert.match(await page.getAttribute('[data-metric="sol.valu_util"]', "title"), /not collected/);
  assert.equal(await page.innerText('[data-metric="sol.valu_util"]'), "N/A");
  for (const tab of TABS) {
    await openTab(page, tab);
    assert.equal(
      (await page.locator(".chart canvas, .wl-diagram").count()) > 0,
      [...CHARTED, "Memory chart"].includes(tab),
      tab,
    );
    assert.equal(await page.locator("main img").count(), 0);
  }
});

test("the machine and its metrics follow the filters on unlike GPUs", async (t) => {
  const folder = scratch(t);
  const agents = [
    "Node_Id,Logical_Node_Id,Agent_Type,Cu_Count,Num_Xcc,Name,Device_Id",
    "1,1,GPU,304,8,gfx942,29857",
    "2,2,GPU,104,1,gfx90a,29711",
  ];
  const rows = [
    "Dispatch_Id,Agent_Id,Kernel_Name,Start_Timestamp,End_Timestamp,SQ_ACTIVE_INST_VALU,GRBM_GUI_ACTIVE",
  ];
  rows.push(
    "1,2,on_mi210,1000,801000,30000000,1360000",
    "2,1,on_mi300x,900000,981000,30000000,1360000",
  );
  writeFileSync(path.join(folder, "out_agent_info.csv"), `${agents.join("\n")}\n`);
  writeFileSync(path.join(folder, "out_counter_collection.csv"), `${rows.join("\n")}\n`);
  const utilization = async (page) =>
    Number(await page.getAttribute('[data-metric="sol.valu_util"]', "data-value")).toFixed(1);

  const page = await view(t, [folder]);
  assert.match(await page.innerText(".wl-summary"), /MI210/);
  assert.match(await page.innerText(".wl-notices"), /leave out GPU 1, MI300X/);
  assert.equal(await utilization(page), "21.2");
  await screenshot(page, "unlike-gpus");
  await type(page, "gpu", "1");
  assert.match(await page.innerText(".wl-summary"), /MI300X/);
  assert.equal(await utilization(page), "58.0");

  const file = path.join(scratch(t), "report.html");
  gfxprof(["view", folder, "-o", file]);
  const saved = await open(t, file);
  await saved.selectOption("[name=kernels]", "1");
  await settled(saved);
  assert.match(await saved.innerText(".wl-summary"), /MI300X/);
  assert.equal(await utilization(saved), "58.0");
});

test("a saved page holds every tab of each top kernel, and says what it lacks", async (t) => {
  const file = path.join(scratch(t), "report.html");
  gfxprof(["view", EXAMPLE, "--iteration", "2", "-n", "per_wave", "-o", file]);
  assert.ok(statSync(file).size < 6e6);
  const page = await open(t, file);
  await page.selectOption("[name=kernels]", "4");
  await assertSameAs(
    page,
    "-p",
    EXAMPLE,
    "-b",
    "2",
    "-k",
    "4",
    "--iteration",
    "2",
    "-n",
    "per_wave",
  );
  for (const tab of TABS) {
    await openTab(page, tab);
    assert.equal(await page.getByText("does not hold").count(), 0, tab);
  }
  await page.click("[name=clear]");
  await openTab(page, "Overview");
  await assertSameAs(page, "-p", EXAMPLE, "-b", "2", "--iteration", "2", "-n", "per_wave");
  await page.evaluate(() => (location.hash = "input=workload"));
  await page.getByText("does not hold").waitFor();
});

test("a saved page of some kernels compares them with one another only", async (t) => {
  const file = path.join(scratch(t), "report.html");
  gfxprof(["analyze", "-p", EXAMPLE, "-k", "1", "3", "-o", file]);
  const page = await open(t, file, { hash: "tab=compare" });
  assert.deepEqual(
    await page.locator("[name=kernels] option").evaluateAll((all) => all.map(({ value }) => value)),
    ["", "1", "3"],
  );
  await page.selectOption("[name=kernels]", "3");
  await settled(page);
  const expected = [["1", "3"], ["3"]].map(
    (kernels) => analyze("-p", EXAMPLE, "-b", "sol.ipc", "-k", ...kernels).metrics[0].values.Avg,
  );
  assert.deepEqual(
    (await figures(page))
      .filter(({ metric }) => metric === "sol.ipc")
      .map(({ value }) => Number(value)),
    expected,
  );
});

test("analyze's blocks and levels arrive chosen", async (t) => {
  const file = path.join(scratch(t), "report.html");
  const blocks = ["-p", EXAMPLE, "-b", "16.1", "sol.ipc", "17.1"];
  gfxprof(["analyze", ...blocks, "-m", "L2", "HBM", "-R", "FP16", "-o", file]);
  const page = await open(t, file);
  await assertSameAs(page, ...blocks);
  assert.deepEqual(
    [...new Set((await figures(page)).map(({ metric }) => metric))],
    analyze(...blocks).metrics.map(({ id }) => id),
  );
  await screenshot(page, "chosen-blocks");
  await openTab(page, "Roofline");
  assert.deepEqual(await page.locator("label:has(input:checked)").allInnerTexts(), ["HBM", "L2"]);
  assert.equal(await page.inputValue("[name=type]"), "FP16");
});

test("the roofline's levels can be switched off", async (t) => {
  const page = await view(t, [EXAMPLE], { hash: "tab=roofline" });
  await page.getByLabel("HBM").click();
  await settled(page);
  assert.deepEqual((await selection(page)).getAll("level"), ["L2", "L1", "LDS"]);
  assert.doesNotMatch(await page.innerText(".data-table"), /HBM/);
});

test("of many kernels, the table has the first until all are asked for", async (t) => {
  const folder = path.join(scratch(t), "many");
  synth(["workload", folder, "--gpu=mi200", "--dispatches=600", "--kernels=600"]);
  const page = await view(t, [folder]);
  const count = () => page.innerText(".data-table [role=status]");
  assert.equal(await count(), "500 rows");
  await page.getByRole("button", { name: "Show all 600" }).click();
  await settled(page);
  assert.equal(await count(), "600 rows");
  await openTab(page, "Roofline");
  assert.match(
    await page.innerText("[role=tabpanel]"),
    /the 200 kernels with the most time, of 600/,
  );
});

test("raw counters are computed as they come into sight", async (t) => {
  const page = await view(t, [EXAMPLE], { hash: "tab=blocks" });
  await page.getByRole("button", { name: "Raw Counters" }).click();
  await settled(page);
  await page.getByLabel("Search the table").fill("TCC_REQ[1");
  await assertSameAs(page, "-p", EXAMPLE, "-b", "counters");
  assert.ok((await figures(page)).every(({ metric }) => metric.includes("TCC_REQ[1")));
});

const COUNTER_RUNS = ["gfx1201-counters", "hipkittens-counters", "matmult-pmc-passes"];
const FOLDERS = [
  ...readdirSync(corpus("workloads")).map((name) => corpus("workloads", name)),
  ...COUNTER_RUNS.map((name) => corpus("trace-csv", name)),
];

for (const [index, folder] of FOLDERS.entries()) {
  const name = path.basename(folder);
  test(`every tab of ${name} draws`, async (t) => {
    try {
      analyze("-p", folder, "-b", "0");
    } catch (refusal) {
      return assert.rejects(view(t, [folder]), (error) =>
        error.message.includes(refusal.stderr.trim()),
      );
    }
    const page = await view(t, [folder], { colorScheme: index % 2 ? "dark" : "light" });
    const assertDrawn = async () =>
      assert.doesNotMatch(
        await page.innerText("main"),
        /\b(NaN|undefined|null|Infinity(?! Fabric))\b|\[object/,
      );
    for (const tab of TABS) {
      await openTab(page, tab);
      // A GPU without built-in metrics has no memory chart or channels.
      assert.ok(
        (await page
          .locator(`[role=tabpanel] ${/gfx1[12]/.test(name) ? ":is(.card, .empty)" : ".card"}`)
          .count()) > 0,
        tab,
      );
      await assertDrawn();
      await screenshot(page, `${name}-${tab}`);
    }
    await openTab(page, "Blocks");
    for (const block of await page.locator(".wl-blocks nav button").all()) {
      await block.dispatchEvent("click");
      await settled(page);
      await assertDrawn();
    }
  });
}
