// ECharts instances that follow the theme and their container.

/** @typedef {ReturnType<typeof palette>} Palette */

/** @type {Map<HTMLElement, {instance: any, draw: () => void, wasShown: boolean}>} */
const charts = new Map();

/** The theme's colours, as CSS colour strings. */
export function palette() {
  const style = getComputedStyle(document.documentElement);
  /** @param {string} name */
  const variable = (name) => style.getPropertyValue(`--${name}`).trim();
  return {
    text: variable("text"),
    muted: variable("muted"),
    border: variable("border"),
    grid: variable("grid"),
    background: variable("background"),
    surface: variable("surface"),
    accent: variable("accent"),
    bad: variable("bad"),
    font: variable("font"),
    series: [1, 2, 3, 4, 5, 6, 7, 8].map((index) => variable(`series-${index}`)),
  };
}

/** @type {(one: string, other: string) => string} Between two colours. */
export const halfway = (one, other) =>
  /** @type {any} */ (globalThis).echarts.color.lerp(0.5, [one, other]);

/**
 * Shortens a name, and keeps ECharts from reading `{style|text}` in it as its own markup.
 * @param {string} text
 */
export const plain = (text, most = 80) =>
  (text.length > most ? `${text.slice(0, most)}…` : text).replaceAll("{", "{\u200b");

/** @param {any} base @param {any} own @returns {any} `own`, with `base` filling its gaps. */
function merged(base, own) {
  if (Array.isArray(own) && base?.constructor === Object)
    return own.map((item) => merged(base, item));
  if (base?.constructor !== Object || own?.constructor !== Object) return own ?? base;
  return Object.fromEntries(
    Object.keys({ ...base, ...own }).map((key) => [key, merged(base[key], own[key])]),
  );
}

/** @param {Record<string, any>} option @param {Palette} colors */
function themed(option, colors) {
  const quiet = { color: colors.muted };
  const line = { lineStyle: { color: colors.border } };
  const axis = {
    axisLine: line,
    axisTick: line,
    axisLabel: quiet,
    nameTextStyle: quiet,
    splitLine: { lineStyle: { color: colors.grid } },
  };
  const parts = {
    xAxis: axis,
    yAxis: axis,
    legend: {
      textStyle: { color: colors.text },
      pageTextStyle: quiet,
      inactiveColor: colors.border,
    },
    visualMap: { textStyle: quiet },
    tooltip: {
      confine: true,
      backgroundColor: colors.surface,
      borderColor: colors.border,
      textStyle: { color: colors.text, fontSize: 12 },
    },
  };
  const used = Object.fromEntries(Object.entries(parts).filter(([name]) => option[name]));
  const result = merged(
    {
      animation: false,
      color: colors.series,
      textStyle: { ...quiet, fontFamily: colors.font },
      ...used,
    },
    option,
  );
  // The default tooltip is HTML, in which a kernel's name would be markup.
  for (const tooltip of [result.tooltip ?? []].flat()) tooltip.renderMode = "richText";
  return result;
}

const sizes = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const entry = charts.get(/** @type {HTMLElement} */ (target));
    if (!entry || !target.isConnected) continue;
    entry.wasShown = true;
    entry.instance.resize({ width: target.clientWidth, height: target.clientHeight });
  }
  for (const [container, { wasShown }] of charts)
    if (wasShown && !container.isConnected) dispose(container);
});

/** @param {HTMLElement} container */
function dispose(container) {
  sizes.unobserve(container);
  charts.get(container)?.instance.dispose();
  charts.delete(container);
}

addEventListener("themechange", () => charts.forEach(({ draw }) => draw()));

/**
 * The container may join the page later. It gets the class `chart`, which has a default height.
 * @param {HTMLElement} container
 * @param {(colors: Palette) => Record<string, any>} makeOption Runs again when the theme changes.
 * @returns {any} The ECharts instance.
 */
export function chart(container, makeOption) {
  dispose(container);
  container.classList.add("chart");
  const size = { width: container.clientWidth || 600, height: container.clientHeight || 320 };
  const instance = /** @type {any} */ (globalThis).echarts.init(container, null, size);
  const draw = () => {
    const colors = palette();
    instance.setOption(themed(makeOption(colors), colors), { notMerge: true });
  };
  charts.set(container, { instance, draw, wasShown: false });
  sizes.observe(container);
  draw();
  return instance;
}
