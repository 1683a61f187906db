// The shared modules on their own, in an emptied page.

import assert from "node:assert/strict";
import { test } from "node:test";

import { example, press, settled, view } from "./harness.js";

/** @param {import("node:test").TestContext} t */
async function emptyPage(t) {
  const page = await view(t, [example("synthetic-trace")]);
  await page.locator("main").evaluate((main) => main.replaceChildren());
  return page;
}

test("a table of 100,000 rows sorts, searches and is picked from by keyboard", async (t) => {
  const page = await emptyPage(t);
  await page.evaluate(async () => {
    const { dataTable } = await import("gfxprof/table.js");
    const rows = Array.from({ length: 100_000 }, (_, index) => ({
      name: `k${index}`,
      time: index === 7 ? null : index,
    }));
    const columns = [
      { key: "name", label: "Name" },
      { key: "time", label: "Time" },
    ];
    document.querySelector("main").append(
      dataTable({
        columns,
        rows,
        searchable: true,
        onPick: (row) => (document.title = row.name),
      }),
    );
  });
  const rows = page.locator("tbody tr:not([aria-hidden])");
  assert.ok((await rows.count()) < 100);
  await page.getByRole("button", { name: "Time" }).click();
  assert.equal(await rows.first().innerText(), "k99999\t99,999");
  await page.locator(".scroller").press("End");
  await page.keyboard.press("Enter");
  assert.equal(await page.title(), "k7");
  assert.equal(await page.locator("tr.cursor").innerText(), "k7\tN/A");
  const [row, frame] = [
    await page.locator("tr.cursor").boundingBox(),
    await page.locator(".scroller").boundingBox(),
  ];
  assert.ok(row.y > frame.y && row.y + row.height <= frame.y + frame.height + 1);
  await page.keyboard.press("/");
  await page.keyboard.type("K1234");
  assert.equal(await page.getByRole("status").innerText(), "11 of 100,000 rows");
});

test("a chart follows its container and the theme, keeps names out of the page, and leaves with it", async (t) => {
  const page = await emptyPage(t);
  const instance = await page.evaluateHandle(async () => {
    const { chart } = await import("gfxprof/charts.js");
    const container = document.createElement("div");
    const series = [{ type: "bar", data: [1] }];
    const made = chart(container, () => ({
      tooltip: {},
      xAxis: { data: ["<b id=injected>"] },
      yAxis: {},
      series,
    }));
    document.querySelector("main").append(container);
    return made;
  });
  await settled(page);
  assert.equal(
    await instance.evaluate((own) => own.getWidth()),
    (await page.locator(".chart").boundingBox()).width,
  );
  await page.locator(".chart").hover();
  assert.equal(await instance.evaluate((own) => own.getOption().tooltip[0].renderMode), "richText");
  assert.equal(await page.locator("#injected").count(), 0);
  const color = () => instance.evaluate((own) => own.getOption().color[0]);
  const light = await color();
  await press(page, "t");
  assert.notEqual(await color(), light);
  await page.locator(".chart").evaluate((container) => container.remove());
  await settled(page);
  assert.equal(await instance.evaluate((own) => own.isDisposed()), true);
});

test("absent values read N/A, and small ones never read zero", async (t) => {
  const page = await emptyPage(t);
  const shown = await page.evaluate(async () => {
    const { number, percent, duration, bytes } = await import("gfxprof/format.js");
    return [
      number(null),
      percent(NaN),
      duration(undefined),
      number(0),
      number(1234.5),
      number(0.0004),
      percent(0.01),
      duration(2_310_000),
      bytes(1536),
    ];
  });
  assert.deepEqual(shown, [
    "N/A",
    "N/A",
    "N/A",
    "0",
    "1,234.50",
    "4.0e-4",
    "<0.1%",
    "2.31 ms",
    "1.5 KiB",
  ]);
});

test("a declared table is drawn by its columns' kinds", async (t) => {
  const page = await emptyPage(t);
  await page.evaluate(async () => {
    const { declaredTable } = await import("gfxprof/table.js");
    const kinds = ["id", "kernel", "count", "duration", "bytes", "share", "rate", "flag", "number"];
    const columns = [
      ...kinds.map((kind) => ({ key: kind, heading: kind, kind })),
      { key: "index", heading: "", kind: "id" },
    ];
    const name = { value: "<b>k", note: "void <b>k()" };
    const absent = { value: null, note: "no sizes" };
    const marked = { value: 1.5, note: "above peak", marks: "!" };
    const rows = [[1234, name, 1234, 2_310_000, absent, 25, 2.5, true, marked, 7]];
    const onPick = (row) => (document.title = row.index);
    document.querySelector("main").append(declaredTable({ columns, rows }, { onPick }));
  });
  const cells = page.locator("tbody td");
  const texts = ["1234", "<b>k", "1,234", "2.31 ms", "N/A", "25.0%", "2.50 GB/s", "yes", "1.50!"];
  assert.deepEqual(await cells.allTextContents(), texts);
  const titles = await cells.evaluateAll((all) => all.map((cell) => cell.title).filter(Boolean));
  assert.deepEqual(titles, ["void <b>k()", "2310000 ns", "no sizes", "above peak"]);
  await cells.first().click();
  assert.equal(await page.title(), "7");
});
