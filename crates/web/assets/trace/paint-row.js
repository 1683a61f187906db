// Draws the pieces of one row.

import { PIECE } from "gfxprof/trace/answers.js";

/** @import { Pieces } from "gfxprof/trace/answers.js" */
/** @import { Place } from "gfxprof/trace/layout.js" */
/** @import { Viewport } from "gfxprof/trace/viewport.js" */

/** Light enough for dark text in both themes. */
const COLORS = [212, 28, 152, 348, 262, 48, 186, 312, 96, 8, 232, 168].map(
  (hue) => `hsl(${hue} 62% 66%)`,
);
const LABEL_COLOR = "#14181f";
/** The opacity of a pixel that is all but idle: no event is too short to see. */
const FAINTEST = 0.5;
const FADED = 0.28;
const MIN_LABEL_WIDTH = 24;
const CHARACTER_WIDTH = 5.9;
const SCRATCH_SIZES = 4;

/** @type {Map<string, number>} */
const colorIndexes = new Map();

/** @param {string} label */
function colorIndex(label) {
  let index = colorIndexes.get(label);
  if (index === undefined) {
    const hash = [...label].reduce(
      (sum, letter) => Math.imul(sum ^ letter.charCodeAt(0), 0x01000193),
      0x811c9dc5,
    );
    colorIndexes.set(label, (index = (hash >>> 8) % COLORS.length));
  }
  return index;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {number} width
 */
export function fitText(pen, text, x, y, width) {
  const room = Math.floor(width / CHARACTER_WIDTH);
  pen.fillText(text.length > room ? `${text.slice(0, Math.max(0, room - 1))}…` : text, x, y, width);
}

/**
 * Wide events are boxes. The others shade each column of pixels by how much of it they fill.
 * @param {CanvasRenderingContext2D} pen
 * @param {Viewport} view
 * @param {Place} place
 * @param {Pieces[]} stretches
 * @param {{labels: Record<number, string>, isFaded: (name: number) => boolean, fadedText: string}}
 *   look
 */
export function paintEvents(pen, view, { top, height }, stretches, { labels, isFaded, fadedText }) {
  const { from, pixel, left, width } = view;
  const [filled, names] = [new Float32Array(width), new Int32Array(width).fill(-1)];
  /** @param {number} name */
  const strength = (name) => (isFaded(name) ? FADED : 1);
  /** @type {(x: number, wide: number, name: number) => void} */
  const box = (x, wide, name) => {
    pen.globalAlpha = strength(name);
    pen.fillStyle = COLORS[colorIndex(labels[name])];
    pen.fillRect(left + x, top, wide > 4 ? wide - 0.5 : wide, height - 1);
    pen.globalAlpha = 1;
    if (wide < MIN_LABEL_WIDTH) return;
    pen.fillStyle = isFaded(name) ? fadedText : LABEL_COLOR;
    fitText(
      pen,
      labels[name].replace(/^MEMORY_COPY_/, ""),
      left + x + 4,
      top + height / 2,
      wide - 7,
    );
  };
  for (const pieces of stretches) {
    for (let at = 0; at < pieces.length; at += PIECE) {
      const begin = (pieces[at] - from) / pixel;
      const end = begin + pieces[at + 1] / pixel;
      const isSingle = pieces[at + 2] === 1;
      if (end < 0 || begin > width) continue;
      if (isSingle && end - begin >= 2) {
        box(Math.max(begin, 0), Math.min(end, width) - Math.max(begin, 0), pieces[at + 4]);
        continue;
      }
      const density = isSingle ? 1 : pieces[at + 3] / 100;
      for (let column = Math.max(0, Math.floor(begin)); column <= end && column < width; column++) {
        const share = density * (Math.min(end, column + 1) - Math.max(begin, column));
        if (share >= filled[column]) names[column] = pieces[at + 4];
        // A mark has no length, but is there to be seen.
        filled[column] += isSingle && end === begin ? 1 : share;
      }
    }
  }
  if (names.every((name) => name < 0)) return;
  stamp(pen, [left, top, width, height - 1], 1, (pixels) => {
    for (let column = 0; column < width; column++) {
      const name = names[column];
      if (name >= 0)
        pixels[column] = packed(
          labels[name],
          (FAINTEST + (1 - FAINTEST) * Math.min(1, filled[column])) * strength(name),
        );
    }
  });
}

/**
 * A step chart from zero. Where readings are merged, a band spans the lowest to the highest.
 * @param {CanvasRenderingContext2D} pen
 * @param {Viewport} view
 * @param {Place} place
 * @param {Pieces[]} stretches
 */
export function paintReadings(pen, view, { top, height, track }, stretches) {
  const [least, most] = [
    Math.min(0, ...(track.values ?? [])),
    Math.max(0, ...(track.values ?? [])),
  ];
  const scale = (height - 3) / (most - least || 1);
  /** @param {number} value Its row of pixels. */
  const y = (value) => Math.round(height - 2 - (value - least) * scale);
  const { from, pixel, left, width } = view;
  const [tops, bottoms] = [new Int32Array(width).fill(height), new Int32Array(width).fill(-1)];
  for (const pieces of stretches) {
    for (let at = 0; at < pieces.length; at += PIECE) {
      const begin = (pieces[at] - from) / pixel;
      const end = Math.min(begin + pieces[at + 1] / pixel, width - 1);
      const upper = y(pieces[at + 5]);
      const lower = y(pieces[at + 4]);
      for (let column = Math.max(0, Math.floor(begin)); column <= end; column++) {
        tops[column] = Math.min(tops[column], upper);
        bottoms[column] = Math.max(bottoms[column], lower);
      }
    }
  }
  const [band, area, zero] = [packed(track.name, 1), packed(track.name, 0.35), y(0)];
  stamp(pen, [left, top, width, height], height, (pixels) => {
    for (let column = 0; column < width; column++) {
      const upper = tops[column];
      const lower = bottoms[column];
      if (lower < 0) continue;
      for (let row = Math.min(upper, zero), last = Math.max(lower, zero); row <= last; row++) {
        pixels[row * width + column] = row >= upper && row <= lower ? band : area;
      }
    }
  });
}

/** @type {Map<string, {pen: OffscreenCanvasRenderingContext2D, image: ImageData}>} By size. */
const scratches = new Map();

/**
 * An image to fill and a canvas to put it on, which are used again.
 * @param {number} width
 * @param {number} rows
 */
function scratch(width, rows) {
  const key = `${width} ${rows}`;
  let made = scratches.get(key);
  if (!made) {
    if (scratches.size >= SCRATCH_SIZES) scratches.clear();
    const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (
      new OffscreenCanvas(width, rows).getContext("2d", { willReadFrequently: true })
    );
    scratches.set(key, (made = { pen, image: new ImageData(width, rows) }));
  }
  return made;
}

/** The colours as the bytes of a pixel, without opacity. */
const PACKED = COLORS.map((color) => {
  const { pen } = scratch(1, 1);
  pen.fillStyle = color;
  pen.fillRect(0, 0, 1, 1);
  return new Uint32Array(pen.getImageData(0, 0, 1, 1).data.buffer)[0] & 0xffffff;
});

/** @param {string} label @param {number} opacity */
const packed = (label, opacity) => PACKED[colorIndex(label)] | ((255 * opacity) << 24);

/**
 * Draws pixels as one image. A box for each column takes seconds without a GPU.
 * @param {CanvasRenderingContext2D} pen
 * @param {number[]} box Left, top, width and height.
 * @param {number} rows Of pixels, which are stretched to the box's height.
 * @param {(pixels: Uint32Array) => void} fill
 */
function stamp(pen, [left, top, width, height], rows, fill) {
  if (width < 1) return;
  const { pen: sheet, image } = scratch(width, rows);
  fill(new Uint32Array(image.data.buffer).fill(0));
  sheet.putImageData(image, 0, 0);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(sheet.canvas, left, top, width, height);
}
