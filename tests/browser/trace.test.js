import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";

import {
  corpus,
  example,
  gfxprof,
  goBack,
  open,
  openTab,
  press,
  scratch,
  screenshot,
  selection,
  settled,
  synth,
  view,
} from "./harness.js";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("node:test").TestContext} TestContext */

/** Odd and beyond 2^53, so that a double would round it. */
const EPOCH = 2n ** 60n + 1n;
const MARKUP = "<img src=x onerror=alert(1)>";
/** Where the canvas has the small trace's time, thread and queue. */
const [LEFT, THREAD_Y, QUEUE_Y] = [210, 115, 159];
const SMALL_DURATION = 10_000;

/**
 * @param {TestContext} t A synthetic trace: one graph launch of two kernels, then a plain launch.
 */
function smallTrace(t) {
  const folder = scratch(t);
  /** @param {string} name @param {string} header @param {[string, number, number][]} rows */
  const write = (name, header, rows) => {
    const lines = rows.map(
      ([fields, start, end]) => `${fields},${EPOCH + BigInt(start)},${EPOCH + BigInt(end)}`,
    );
    writeFileSync(
      path.join(folder, name),
      [`${header},Start_Timestamp,End_Timestamp`, ...lines, ""].join("\n"),
    );
  };
  write("small_hip_api_trace.csv", "Domain,Function,Process_Id,Thread_Id,Correlation_Id", [
    ["HIP_RUNTIME_API,hipGraphLaunch,7,7,1", 0, 1000],
    ["HIP_RUNTIME_API,hipLaunchKernel,7,7,2", 7000, 8000],
  ]);
  write(
    "small_kernel_trace.csv",
    "Kind,Agent_Id,Queue_Id,Thread_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Correlation_Id",
    [
      ["KERNEL_DISPATCH,Agent 2,1,7,1,1,first,1", 2000, 3000],
      ["KERNEL_DISPATCH,Agent 2,1,7,2,2,second,1", 5000, 6000],
      [`KERNEL_DISPATCH,Agent 2,1,7,3,3,${MARKUP},2`, 9000, SMALL_DURATION],
    ],
  );
  return folder;
}

/** @param {Page} page @param {number} time In the small trace, shown whole. @param {number} y */
async function pointAt(page, time, y) {
  const box = (await page.locator(".trace-stage canvas").boundingBox()) ?? assert.fail("no canvas");
  const x = LEFT + ((box.width - LEFT) * time) / SMALL_DURATION;
  await page.mouse.move(box.x + x, box.y + y);
  return { x, y };
}

/** @param {Page} page @param {number} time @param {number} y */
async function clickAt(page, time, y) {
  await page.locator(".trace-stage canvas").click({ position: await pointAt(page, time, y) });
  await settled(page);
}

/**
 * @param {Page} page
 * @returns {Promise<Record<string, string>>} The picked event's title and facts.
 */
const picked = (page) =>
  page.locator(".trace-details:visible").evaluate((panel) => ({
    title: panel.querySelector("h2")?.textContent ?? "",
    ...Object.fromEntries(
      [...panel.querySelectorAll("dt")].map((term) => [
        term.textContent,
        term.nextSibling?.textContent,
      ]),
    ),
  }));

/**
 * @param {Page} page
 * @param {string} table
 * @returns {Promise<string[][]>} Each cell's tooltip, or else its text.
 */
const cells = (page, table) =>
  page
    .locator(`[data-table=${table}] tbody tr`)
    .evaluateAll((rows) =>
      rows
        .map((row) => [...row.querySelectorAll("td")].map((cell) => cell.title || cell.textContent))
        .filter((row) => row.length > 1),
    );

/**
 * @param {Page} page
 * @param {() => Promise<unknown>} gesture
 * @returns {Promise<number[]>} The window after it.
 */
async function windowAfter(page, gesture) {
  await gesture();
  await settled(page);
  const address = await selection(page);
  return ["from", "to"].map((key) => Number(address.get(key)));
}

test("the summary has the numbers of summary -f json, under filters that can be changed and cleared", async (t) => {
  const trace = corpus("rocpd", "llamacpp-r9700");
  const page = await view(t, [trace, "-k", "0", "1", "--start", "10%"]);
  /** @param {string[]} flags */
  const compare = async (flags) => {
    await settled(page);
    const summary = JSON.parse(
      gfxprof(["summary", "-i", trace, "-f", "json", "--start", "10%", ...flags]),
    );
    for (const table of ["kernels", "apis", "copies"]) {
      const shown = (await cells(page, table))
        .map((row) => row.slice(table === "kernels" ? 1 : 0))
        .map(([name, calls, , total, , max]) => [name, calls.replaceAll(",", ""), total, max]);
      const expected = summary[table].map((/** @type {any} */ row) => [
        row.name,
        `${row.calls}`,
        `${row.total_ns} ns`,
        `${row.max_ns} ns`,
      ]);
      assert.deepEqual(shown, expected);
    }
    return summary.kernels.length;
  };
  const field = page.getByLabel("Kernel", { exact: true });
  assert.equal(await field.inputValue(), "0; 1");
  assert.match(await page.locator(".trace-bar .badge").innerText(), /^Window: \d+ ns to end$/);
  assert.equal(await compare(["-k", "0", "1"]), 2);

  await field.fill("2");
  await field.press("Enter");
  assert.equal(await compare(["-k", "2"]), 1);
  await field.fill("no such kernel");
  await field.press("Enter");
  await page.getByText(/^Nothing is selected/).waitFor();
  await page.getByRole("button", { name: "Clear" }).click();
  assert.ok((await compare([])) > 2);
});

test("events are drawn at their times, can be picked, and link launches with kernels", async (t) => {
  const page = await view(t, [smallTrace(t)], { hash: "tab=timeline" });
  /** @param {number} time */
  const isPainted = async (time) =>
    page
      .locator(".trace-stage canvas")
      .evaluate(
        (/** @type {HTMLCanvasElement} */ canvas, { x, y }) =>
          canvas.getContext("2d")?.getImageData(x, y, 1, 1).data[3] === 255,
        await pointAt(page, time, QUEUE_Y),
      );
  const painted = [];
  for (const time of [1950, 2950, 3050, 4950, 5950, 6050]) painted.push(await isPainted(time));
  assert.deepEqual(painted, [false, true, false, false, true, false]);

  await clickAt(page, 5500, QUEUE_Y);
  const kernel = await picked(page);
  assert.deepEqual(
    [kernel.title, kernel.Dispatch, kernel.Timestamp],
    ["second", "2", `${EPOCH + 5000n}`],
  );
  await press(page, "l");
  assert.equal((await picked(page)).title, "hipGraphLaunch");
  assert.deepEqual(await page.locator(".trace-links button").allInnerTexts(), ["first", "second"]);
  await page.getByRole("button", { name: "first" }).click();
  await settled(page);
  assert.equal((await picked(page)).Dispatch, "1");
  await goBack(page);
  assert.equal((await picked(page)).title, "hipGraphLaunch");

  await clickAt(page, 7500, THREAD_Y);
  await press(page, "l");
  assert.equal((await picked(page)).title, MARKUP);
  assert.equal(await page.locator("main img").count(), 0);
});

test("the wheel, a drag and the keys move the window, which a reload keeps", async (t) => {
  const page = await view(t, [smallTrace(t)], { hash: "tab=timeline" });
  await pointAt(page, 2500, QUEUE_Y);
  const [from, to] = await windowAfter(page, async () => {
    // The call returns before the page has the event.
    await page.mouse.wheel(0, -400);
    await page.waitForFunction(() => location.hash.includes("to="));
  });
  assert.ok(to - from < SMALL_DURATION / 2);
  assert.ok(Math.abs(from + (to - from) / 4 - 2500) < 20, "the time under the pointer stays");

  const dragged = await windowAfter(page, async () => {
    await page.mouse.down();
    await pointAt(page, 1500, QUEUE_Y);
    await page.mouse.up();
  });
  assert.ok(Math.abs(dragged[0] - from - (to - from) / 10) < 20);
  const panned = await windowAfter(page, () => page.keyboard.press("d"));
  assert.ok(panned[0] > dragged[0]);
  const zoomed = await windowAfter(page, () => page.keyboard.press("w"));
  assert.ok(zoomed[1] - zoomed[0] < panned[1] - panned[0]);

  await page.evaluate(() => (location.hash = "input=trace&tab=timeline&from=5000&to=6000"));
  await page.reload();
  await settled(page);
  await clickAt(page, 100, QUEUE_Y);
  assert.equal((await picked(page)).title, "second");
  await press(page, "0");
  assert.equal((await selection(page)).get("from"), null);
});

/** @param {Page} page Steps through the small trace's two launches. */
async function findLaunches(page) {
  await page.getByLabel("Find by name").fill("LAUNCH");
  const titles = [];
  for (const key of ["Enter", "Enter", "Enter", "Shift+Enter"]) {
    await press(page, key);
    titles.push((await picked(page)).title);
  }
  assert.deepEqual(titles, [
    "hipGraphLaunch",
    "hipLaunchKernel",
    "hipGraphLaunch",
    "hipLaunchKernel",
  ]);
  assert.equal(await page.locator(".trace-timeline [role=status]").innerText(), "2 matches");
}

test("search steps through the matches, and wraps", async (t) => {
  await findLaunches(await view(t, [smallTrace(t)], { hash: "tab=timeline" }));
});

test("the worst gaps are those of bubbles -f json, and one leads to its place", async (t) => {
  const folder = path.join(scratch(t), "graph");
  synth(["graph", folder, "--kernels=500", "--iterations=40", "--stall-every=100"]);
  const bubbles = JSON.parse(gfxprof(["bubbles", "-i", folder, "-f", "json", "--max-gap", "1s"]));
  const page = await view(t, [folder], { hash: "tab=bubbles" });
  const expected = bubbles.worst_gaps.map((/** @type {any} */ gap) => `${gap.gap_ns} ns`);
  assert.deepEqual(
    (await cells(page, "worst-gaps")).map(([gap]) => gap),
    expected,
  );
  await screenshot(page, "trace-bubbles");

  await page.getByText("Show in timeline").nth(1).click();
  await settled(page);
  const [gap, after] = [bubbles.worst_gaps[1], await picked(page)];
  const [from, to] = (await selection(page)).get("mark")?.split("-").map(Number) ?? [];
  assert.deepEqual(
    [after.Dispatch, to - from, after.Start],
    [`${gap.after.dispatch_id}`, gap.gap_ns, `${to.toLocaleString("en-US")} ns`],
  );
  assert.ok(
    Number((await selection(page)).get("from")) < from &&
      Number((await selection(page)).get("to")) > to,
  );
  await screenshot(page, "trace-gap");
});

test("a saved page of a small trace holds its events, links and gaps", async (t) => {
  const file = path.join(scratch(t), "trace.html");
  gfxprof(["view", smallTrace(t), "-o", file]);
  const page = await open(t, file, { hash: "tab=bubbles" });
  await page.getByText("Show in timeline").click();
  await page.getByText("This saved page merges no events.").waitFor();
  await settled(page);
  assert.equal((await selection(page)).get("mark"), "3000-5000");
  await press(page, "l");
  assert.equal((await picked(page)).title, "hipGraphLaunch");
  await press(page, "Escape");
  await findLaunches(page);
});

test("a saved page of a large trace says how fine it is", async (t) => {
  const [folder, file] = ["graph", "trace.html"].map((name) => path.join(scratch(t), name));
  synth(["graph", folder, "--kernels=2100", "--iterations=100"]);
  gfxprof(["view", folder, "-o", file]);
  const page = await open(t, file, { hash: "tab=timeline" });
  assert.match(
    await page.locator(".trace-note").innerText(),
    /^This saved page merges events shorter than \d/,
  );
});

test("of many ranks, only the rows in sight are asked for", async (t) => {
  const page = await view(
    t,
    Array.from({ length: 40 }, () => smallTrace(t)),
  );
  const rowsAsked = async (/** @type {() => Promise<unknown>} */ action) => {
    const [request] = await Promise.all([page.waitForRequest(/\/pieces\?/), action()]);
    return new URL(request.url()).searchParams.get("rows")?.split(",") ?? [];
  };
  const first = await rowsAsked(() => openTab(page, "Timeline"));
  const last = await rowsAsked(() =>
    page.locator(".trace-scroller").evaluate((list) => list.scrollTo(0, list.scrollHeight)),
  );
  assert.ok(first.length < 20 && last.length < 20 && last.every((row) => !first.includes(row)));
});

test("many threads start folded, and merged events keep their place and their busy share", async (t) => {
  const folder = scratch(t);
  /** @param {string} name @param {string} header @param {(index: number) => string} row */
  const write = (name, header, row) =>
    writeFileSync(
      path.join(folder, name),
      [header, ...Array.from({ length: 20_000 }, (_, index) => row(index)), ""].join("\n"),
    );
  write(
    "a_hip_api_trace.csv",
    "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp",
    (index) => `HIP_RUNTIME_API,call,7,${index % 40},0,${1 + 2000 * index},${2 + 2000 * index}`,
  );
  // For the first half of the trace, the queue is busy half of the time.
  write(
    "a_kernel_trace.csv",
    "Kernel_Name,Start_Timestamp,End_Timestamp",
    (index) => `gemm,${1 + 1000 * index},${501 + 1000 * index}`,
  );
  const page = await view(t, [folder], { hash: "tab=timeline" });
  const tooltipAt = async (/** @type {number} */ share) => {
    await pointAt(page, share * SMALL_DURATION, QUEUE_Y - 22);
    await settled(page);
    return page.locator(".trace-tooltip:visible").allInnerTexts();
  };
  assert.match(String(await tooltipAt(0.49)), /^\d+ events, (4[6-9]|5[0-5])% busy\nLongest: gemm$/);
  assert.deepEqual(await tooltipAt(0.51), []);
});

test("a trace with no events shows empty states", async (t) => {
  const file = path.join(scratch(t), "none_kernel_trace.csv");
  writeFileSync(
    file,
    "Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp\n",
  );
  const page = await view(t, [file]);
  for (const tab of ["Summary", "Timeline", "Bubbles"]) {
    await openTab(page, tab);
    assert.match(await page.locator("main .empty").innerText(), /^There are no /);
  }
});

/**
 * Such a folder opens as a workload. rocprof's first version names its counters results.csv.
 * @param {string} folder
 */
function holdsOnlyCounters(folder) {
  const files = readdirSync(folder, { recursive: true });
  const has = (/** @type {RegExp} */ pattern) => files.some((file) => pattern.test(file));
  return has(/counter_collection\.csv$|^results\.csv$/) && !has(/_trace\.csv$/);
}

const RECORDINGS = ["rocpd", "rpd", "torch", "trace-csv", "trace-json"]
  .flatMap((kind) => readdirSync(corpus(kind)).map((name) => corpus(kind, name)))
  .filter((folder) => !holdsOnlyCounters(folder));

for (const [index, trace] of [example("synthetic-trace"), ...RECORDINGS].entries()) {
  const name = path.basename(trace);
  test(`every tab of ${name} opens, and its top kernel is found on the timeline`, async (t) => {
    const page = await view(t, [trace], {
      hash: "input=trace",
      colorScheme: index % 2 ? "dark" : "light",
    });
    for (const tab of ["Bubbles", "Timeline", "Summary"]) {
      await openTab(page, tab);
      assert.equal(await page.locator("main .error").count(), 0);
      await screenshot(page, `trace-${name}-${tab.toLowerCase()}`);
    }
    await page
      .locator(
        "[data-table]:not([data-table=stragglers], [data-table=spread], [data-table=ranks]) tbody td",
      )
      .first()
      .click();
    await settled(page);
    await page.getByRole("button", { name: "Next" }).click();
    await settled(page);
    assert.ok((await picked(page)).Timestamp);
    await screenshot(page, `trace-${name}-picked`);
  });
}

/**
 * @param {TestContext} t A synthetic recording: three samples in `solve`, and one in a function
 *   named like markup.
 */
function sampledTrace(t) {
  /** @type {bigint[]} */
  const words = [1n];
  /**
   * @param {number} kind
   * @param {number} small
   * @param {number} slot
   * @param {(number | bigint)[]} body
   */
  const record = (kind, small, slot, body) =>
    words.push(
      BigInt(kind | (small << 8) | ((body.length + 1) << 16)) | (BigInt(slot) << 32n),
      ...body.map(BigInt),
    );
  ["main", "solve", MARKUP].forEach((name, slot) => {
    const text = new Uint8Array(32);
    text.set(Buffer.from(name));
    record(1, 0, slot, [name.length, ...new BigUint64Array(text.buffer)]);
  });
  [1, 1, 2, 1].forEach((leaf, index) => {
    [0, leaf].forEach((slot, depth) =>
      record(3, 3, slot, [1000 * (index + 1), 1000 * (index + 2), 0, 0, depth]),
    );
  });
  const [file, header] = [path.join(scratch(t), "1.1.gfxrec"), Buffer.alloc(1 << 16)];
  header.write("GFXREC\x00\x01");
  writeFileSync(file, Buffer.concat([header, Buffer.from(new BigUint64Array(words).buffer)]));
  return file;
}

test("the flame graph gives each call its share, and zooms", async (t) => {
  const page = await view(t, [sampledTrace(t)], { hash: "tab=flame" });
  /** @param {string} name */
  const call = (name) => page.locator(".flame").getByRole("button", { name, exact: true });
  /** @param {string} name */
  const share = async (name) =>
    ((await call(name).boundingBox())?.width ?? 0) /
    ((await call("main").boundingBox())?.width ?? 0);
  assert.deepEqual(
    [(await share("solve")).toFixed(2), (await share(MARKUP)).toFixed(2)],
    ["0.75", "0.25"],
  );
  await screenshot(page, "trace-flame");
  await call(MARKUP).click();
  await settled(page);
  assert.deepEqual(
    [await share(MARKUP), await call("solve").count(), (await selection(page)).has("call")],
    [1, 0, true],
  );
});

test("a job shows its straggler, and picking a rank filters by it", async (t) => {
  const folder = scratch(t);
  for (const [rank, end] of [2000, 2000, 5000, 2000].entries()) {
    writeFileSync(
      path.join(folder, `rank${rank}_kernel_trace.csv`),
      `Kernel_Name,Start_Timestamp,End_Timestamp\ngemm,1000,${end}\n`,
    );
  }
  const page = await view(t, [folder]);
  const stragglers = page.locator("[data-table=stragglers]");
  assert.match(await stragglers.innerText(), /Rank 2 spends 4.* in compute kernels/);
  await stragglers.getByText("gemm").click();
  await settled(page);
  assert.equal(await page.locator("input[name=rank]").inputValue(), "2");
  assert.equal(await page.locator("[data-table=spread]").count(), 0);
});
