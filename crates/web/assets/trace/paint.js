// Draws the timeline: the overview, the axis, the tracks and what is picked.

import { palette } from "gfxprof/charts.js";
import { duration } from "gfxprof/format.js";
import { PIECE, isGpuWork } from "gfxprof/trace/answers.js";
import { fitText, paintEvents, paintReadings } from "gfxprof/trace/paint-row.js";
import { range } from "gfxprof/trace/parts.js";

/** @import { Found, Outline, Picked, Pieces } from "gfxprof/trace/answers.js" */
/** @import { Layout, Line, Place } from "gfxprof/trace/layout.js" */
/** @import { Store } from "gfxprof/trace/store.js" */
/** @import { Viewport } from "gfxprof/trace/viewport.js" */

/**
 * @typedef {object} Scene
 * @property {Outline} outline
 * @property {Viewport} view
 * @property {Layout} layout
 * @property {Store} store
 * @property {Picked | null} picked
 * @property {number[] | null} mark A gap or a measured stretch: its start and end.
 * @property {string} search
 *
 * @typedef {import("gfxprof/charts.js").Palette} Ink
 */

export const OVERVIEW_HEIGHT = 36;
/** The overview and the axis. */
export const HEAD_HEIGHT = OVERVIEW_HEIGHT + 24;
const TICK_SPACING = 110;
/** More arrows than this would hide the work that they point at. */
const MAX_ARROWS = 24;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @param {number} scroll
 */
export function paint(canvas, scene, scroll) {
  const [pen, ink] = [/** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")), palette()];
  const { view, layout } = scene;
  const [width, height] = [view.left + view.width, canvas.clientHeight];
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  [pen.font, pen.textBaseline] = [`11px ${ink.font}`, "middle"];
  paintOverview(pen, ink, scene);
  paintAxis(pen, ink, view, height);

  const { lines, places } = layout.within(scroll, scroll + height - HEAD_HEIGHT);
  clipped(pen, [0, HEAD_HEIGHT, width, height], () => {
    pen.translate(0, HEAD_HEIGHT - scroll);
    for (const line of lines) paintLine(pen, ink, view, line, scroll);
    clipped(pen, [view.left, scroll, view.width, height], () => {
      for (const place of places) paintRow(pen, ink, scene, place);
      if (scene.picked) paintPicked(pen, ink, scene, scene.picked);
    });
  });
  const { mark } = scene;
  if (mark)
    clipped(pen, [view.left, OVERVIEW_HEIGHT, view.width, height], () =>
      paintMark(pen, ink, view, mark, height),
    );
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {[number, number, number, number]} box
 * @param {() => void} draw
 */
function clipped(pen, box, draw) {
  pen.save();
  pen.beginPath();
  pen.rect(...box);
  pen.clip();
  draw();
  pen.restore();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Ink} ink
 * @param {Scene} scene
 */
function paintOverview(pen, ink, { outline, view }) {
  const series = [
    { name: "Host activity", parts: outline.overview.host, color: ink.muted },
    { name: "GPU activity", parts: outline.overview.gpu, color: ink.accent },
  ].filter(({ parts }) => parts.some((part) => part > 0));
  const height = (OVERVIEW_HEIGHT - 4) / series.length;
  series.forEach(({ name, parts, color }, index) => {
    const [bottom, most, step] = [
      2 + (index + 1) * height,
      Math.max(1, ...parts),
      view.width / parts.length,
    ];
    pen.fillStyle = ink.muted;
    pen.fillText(name, 8, bottom - height / 2);
    [pen.fillStyle, pen.globalAlpha] = [color, 0.6];
    parts.forEach((part, at) => {
      const [x, right] = [Math.round(at * step), Math.round((at + 1) * step)];
      if (part > 0)
        pen.fillRect(view.left + x, bottom, right - x, -Math.ceil(((height - 2) * part) / most));
    });
    pen.globalAlpha = 1;
  });
  const [from, to] = [view.from, view.to].map((time) => (time / view.duration) * view.width);
  [pen.fillStyle, pen.globalAlpha] = [ink.surface, 0.55];
  pen.fillRect(view.left, 0, from, OVERVIEW_HEIGHT);
  pen.fillRect(view.left + to, 0, view.width - to, OVERVIEW_HEIGHT);
  [pen.strokeStyle, pen.globalAlpha] = [ink.accent, 1];
  pen.strokeRect(view.left + from + 0.5, 0.5, Math.max(1, to - from - 1), OVERVIEW_HEIGHT - 1);
}

/**
 * Deep in a trace, ticks count from the first one, whose time stands at the left.
 * @param {CanvasRenderingContext2D} pen
 * @param {Ink} ink
 * @param {Viewport} view
 * @param {number} height
 */
function paintAxis(pen, ink, view, height) {
  const least = Math.max(1, TICK_SPACING * view.pixel);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const first = Math.ceil(view.from / step) * step;
  const [base, y] = [view.to > 100 * step ? first : 0, (OVERVIEW_HEIGHT + HEAD_HEIGHT) / 2];
  pen.fillStyle = ink.muted;
  pen.fillText(
    base
      ? `Time from ${(base / 1e9).toLocaleString("en-US", { maximumFractionDigits: 9 })} s`
      : "Time from the start",
    8,
    y,
    view.left - 12,
  );
  for (let time = first; time <= view.to; time += step) {
    const x = Math.round(view.x(time));
    pen.fillStyle = ink.grid;
    pen.fillRect(x, OVERVIEW_HEIGHT + 4, 1, height);
    pen.fillStyle = ink.muted;
    pen.fillText((base ? "+" : "") + (time === base ? "0" : duration(time - base)), x + 4, y);
  }
  pen.fillStyle = ink.grid;
  pen.fillRect(0, HEAD_HEIGHT - 1, view.left + view.width, 1);
  pen.fillRect(view.left - 1, 0, 1, height);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Ink} ink
 * @param {Viewport} view
 * @param {Line} line
 * @param {number} scroll
 */
function paintLine(pen, ink, view, { top, height, heading, track }, scroll) {
  const width = view.left + view.width;
  if (heading) {
    const [x, y] = [8 + 10 * heading.level, top + height / 2];
    pen.fillStyle = heading.level ? ink.surface : ink.background;
    pen.fillRect(0, top, width, height);
    [pen.fillStyle, pen.font] = [ink.text, `600 11px ${ink.font}`];
    pen.fill(
      new Path2D(heading.folded ? `M${x + 1} ${y - 4}l5 3.5l-5 3.5z` : `M${x} ${y - 3}h7l-3.5 5z`),
    );
    pen.fillText(heading.title, x + 12, y);
    pen.font = `11px ${ink.font}`;
  } else if (track) {
    // The name of a tall track stays in sight.
    const y = track.values ? top + 11 : Math.min(Math.max(top, scroll), top + height - 22) + 11;
    pen.fillStyle = ink.text;
    fitText(pen, track.name, 30, y, view.left - 36);
    pen.fillStyle = ink.muted;
    if (track.values) fitText(pen, range(track.values, track.unit), 30, y + 15, view.left - 36);
  }
  pen.fillStyle = ink.grid;
  pen.fillRect(0, top + height - 1, width, 1);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Ink} ink
 * @param {Scene} scene
 * @param {Place} place
 */
function paintRow(pen, ink, { view, store, search, picked }, place) {
  const held = store.rows.get(place.row);
  if (!held) return;
  const { latest, widest } = held;
  const isCovered = latest.from <= view.from && latest.to >= view.to;
  const stretches =
    isCovered || widest === latest
      ? [latest.pieces]
      : [latest.pieces, ...around(widest.pieces, latest)];
  /**
   * @param {number} name The server also searches full names, so the picked event may match where
   *   its label does not.
   */
  const isFaded = (name) =>
    search !== "" &&
    name !== picked?.event.name &&
    !store.labels[name].toLowerCase().includes(search);
  if (place.track.kind === "counter") paintReadings(pen, view, place, stretches);
  else
    paintEvents(pen, view, place, stretches, {
      labels: store.labels,
      isFaded,
      fadedText: ink.muted,
    });
}

/**
 * The pieces before a stretch of time, and those after it.
 * @param {Pieces} pieces
 * @param {{from: number, to: number}} stretch
 */
function around(pieces, { from, to }) {
  let first = 0;
  while (first < pieces.length && pieces[first] + pieces[first + 1] < from) first += PIECE;
  let last = first;
  while (last < pieces.length && pieces[last] <= to) last += PIECE;
  return [pieces.subarray(0, first), pieces.subarray(last)];
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Ink} ink
 * @param {Scene} scene
 * @param {Picked} picked
 */
function paintPicked(pen, ink, { view, layout }, { event, links }) {
  /** @param {Found} found */
  const boxOf = ({ row, start, end }) => {
    // A canvas loses precision far beyond its edges.
    const [x, right] = [start, end].map((time) => Math.max(-1e4, Math.min(view.x(time), 1e4)));
    const place = layout.places.get(row);
    return place && { x, y: place.top, width: Math.max(2, right - x), height: place.height - 1 };
  };
  const [own, others] = [boxOf(event), links.events.flatMap((other) => boxOf(other) ?? [])];
  [pen.strokeStyle, pen.fillStyle] = [ink.text, ink.text];
  for (const { x, y, width, height } of others) pen.fillRect(x, y + height - 2, width, 2);
  if (!own) return;
  const shown = others.filter(({ x }) => x >= view.left && x <= view.left + view.width);
  const stride = Math.ceil(shown.length / MAX_ARROWS);
  for (const other of shown.length
    ? shown.filter((_, index) => index % stride === 0)
    : others.slice(0, 1)) {
    const [call, work] = isGpuWork(layout.tracks[event.row]) ? [other, own] : [own, other];
    const [x, y, endY] = [
      call.x + Math.min(call.width / 2, 6),
      call.y + call.height,
      work.y + work.height / 2,
    ];
    pen.globalAlpha = shown.length > 1 ? 0.45 : 0.9;
    pen.stroke(new Path2D(`M${x} ${y}C${x} ${endY} ${work.x - 30} ${endY} ${work.x} ${endY}`));
    pen.fill(new Path2D(`M${work.x} ${endY}l-6 -3.5v7z`));
  }
  [pen.globalAlpha, pen.lineWidth] = [1, 2];
  pen.strokeRect(own.x, own.y, own.width, own.height);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Ink} ink
 * @param {Viewport} view
 * @param {number[]} mark
 * @param {number} height
 */
function paintMark(pen, ink, view, [from, to], height) {
  if (to < view.from || from > view.to) return;
  const [x, right] = [view.x(Math.max(from, view.from)), view.x(Math.min(to, view.to))];
  [pen.fillStyle, pen.globalAlpha] = [ink.bad, 0.13];
  pen.fillRect(x, HEAD_HEIGHT, Math.max(1, right - x), height);
  [pen.globalAlpha, pen.font, pen.textAlign] = [1, `600 11px ${ink.font}`, "center"];
  const [text, middle] = [duration(to - from), (x + right) / 2];
  const half = pen.measureText(text).width / 2 + 6;
  pen.fillRect(x, HEAD_HEIGHT - 2, Math.max(1, right - x), 2);
  pen.fillRect(middle - half, HEAD_HEIGHT - 20, 2 * half, 18);
  pen.fillStyle = ink.surface;
  pen.fillText(text, middle, HEAD_HEIGHT - 10);
}
