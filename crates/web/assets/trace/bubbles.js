// Idle gaps inside graph launches: the numbers of `gfxprof bubbles`.

import { chart } from "gfxprof/charts.js";
import { card, el, empty, notices } from "gfxprof/dom.js";
import { duration, number } from "gfxprof/format.js";
import { dataTable, declaredColumns, declaredRows } from "gfxprof/table.js";
import { figures } from "gfxprof/trace/parts.js";

/** @import { Page } from "gfxprof/trace/main.js" */
/** @typedef {{up_to_ns: number, count: number, idle_ns: number}} Bucket */

/**
 * @param {Bucket[]} buckets
 * @param {"count" | "idle_ns"} key
 */
function histogram(buckets, key) {
  const [container, isCount] = [el("div", { class: "trace-histogram" }), key === "count"];
  /** @param {{dataIndex: number}[]} points */
  const formatter = ([{ dataIndex }]) => {
    const { up_to_ns, count, idle_ns } = buckets[dataIndex];
    return `Up to ${duration(up_to_ns)}\nGaps: ${number(count)}\nIdle: ${duration(idle_ns)}`;
  };
  chart(container, ({ series }) => ({
    grid: { left: 72, right: 16, top: 12, bottom: 44 },
    tooltip: { trigger: "axis", axisPointer: { type: "shadow" }, formatter },
    xAxis: {
      type: "category",
      name: "Gap, up to",
      nameLocation: "middle",
      nameGap: 28,
      data: buckets.map((bucket) => duration(bucket.up_to_ns)),
    },
    // The few long gaps matter most, and a linear scale would hide them. It starts below 1, so that
    // 1 has a bar.
    yAxis: isCount
      ? {
          type: "log",
          min: 0.1,
          startValue: 0.1,
          axisLabel: {
            formatter: (/** @type {number} */ count) => (count < 1 ? "" : number(count)),
          },
        }
      : { type: "value", axisLabel: { formatter: (/** @type {number} */ time) => duration(time) } },
    series: [
      {
        type: "bar",
        color: series[Number(!isCount)],
        data: buckets.map((bucket) => bucket[key] || null),
      },
    ],
  }));
  return container;
}

/** @param {Page} page */
export async function bubblesPage({ ask, showGap }) {
  const bubbles = await ask("bubbles");
  const { period } = bubbles;
  if (declaredRows(bubbles.figures)[0].gaps === 0)
    return empty("There are no graph launches here: no launch has more than one dispatch.");

  /** @type {{name: string, status: string, message: string}[]} */
  const checks = bubbles.checks;
  const verdicts = checks
    .filter(({ status }) => status === "failed")
    .map(({ name, message }) =>
      el("p", null, el("span", { class: "badge bad" }, name), " ", message),
    );
  const rhythm =
    period &&
    el(
      "p",
      null,
      `A stall of about ${duration(period.stall_ns)} `,
      `comes every ${number(period.dispatches)} dispatches.`,
    );

  const jump = {
    label: "",
    width: "130px",
    format: () => el("span", { class: "trace-jump" }, "Show in timeline"),
  };
  const [columns, rows] = [
    [...declaredColumns(bubbles.worst_gaps), jump],
    declaredRows(bubbles.worst_gaps),
  ];
  const worst = dataTable({ columns, rows, onPick: (gap) => showGap("bubbles", gap.index) });
  const charts = [
    card("Gaps by length", histogram(bubbles.histogram, "count")),
    card("Idle time by length of gap", histogram(bubbles.histogram, "idle_ns")),
  ];
  return el(
    "div",
    { class: "stack" },
    card(null, figures(bubbles.figures), verdicts, rhythm),
    notices(bubbles.notices),
    el("div", { class: "grid" }, charts),
    rows.length > 0 && el("div", { "data-table": "worst-gaps" }, card("Worst gaps", worst)),
  );
}
