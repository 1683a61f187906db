import { PIECE, foundIn } from "gfxprof/trace/answers.js";

/** @import { Ask, Found, Pieces } from "gfxprof/trace/answers.js" */
/** @import { Viewport } from "gfxprof/trace/viewport.js" */
/** @typedef {{from: number, to: number, pixel: number, pieces: Pieces}} Stretch */

/**
 * The share of the screen that is fetched beyond each edge, so that a short pan needs no request.
 */
const MARGIN = 0.25;
const ROWS_KEPT = 400;

/**
 * The inverse of `trace/pieces.rs`.
 * @param {number[]} numbers
 * @param {number} grain
 * @returns {Pieces}
 */
function decoded(numbers, grain) {
  const pieces = new Float64Array(numbers);
  for (let at = 0, start = 0; at < pieces.length; at += PIECE) {
    pieces[at] = start += pieces[at] * grain;
    if (pieces[at + 2] > 1) pieces[at + 1] *= grain;
  }
  return pieces;
}

/** The pieces that the page holds of each row. */
export class Store {
  /**
   * @type {Map<number, {latest: Stretch, widest: Stretch}>} The widest fills in around the latest.
   */
  rows = new Map();
  /** @type {Record<number, string>} */
  labels = {};
  #ask;
  #isComplete = false;

  /** @param {Ask} ask */
  constructor(ask) {
    this.#ask = ask;
  }

  /**
   * Takes all that a saved page has, and returns the nanoseconds below which its events are merged.
   */
  async loadSaved() {
    const answer = await this.#ask("pieces");
    this.#keep(answer, 0, Infinity);
    this.#isComplete = true;
    return /** @type {number} */ (answer.pixel);
  }

  /**
   * Those of `rows` that the view shows more of than is held.
   * @param {number[]} rows
   * @param {Viewport} view
   */
  lacking(rows, view) {
    /** @param {Stretch | undefined} held */
    const serves = (held) =>
      held && held.from <= view.from && held.to >= view.to && held.pixel <= Math.max(1, view.pixel);
    return this.#isComplete ? [] : rows.filter((row) => !serves(this.rows.get(row)?.latest));
  }

  /**
   * @param {number[]} rows
   * @param {Viewport} view
   */
  async load(rows, view) {
    const from = Math.max(0, Math.floor(view.from - view.span * MARGIN));
    const to = Math.ceil(view.to + view.span * MARGIN);
    const pixel = Math.max(1, Math.floor(view.pixel));
    this.#keep(await this.#ask("pieces", { from, to, pixel, rows: rows.join() }), from, to);
    for (const row of this.rows.keys()) if (this.rows.size > ROWS_KEPT) this.rows.delete(row);
  }

  /**
   * The piece at a time, or else the nearest within `reach`.
   * @param {number} row
   * @param {number} time
   * @param {number} reach
   */
  pieceAt(row, time, reach) {
    const pieces = this.rows.get(row)?.latest.pieces ?? new Float64Array();
    let nearest = -1;
    for (let at = 0; at < pieces.length; at += PIECE) {
      const distance = Math.max(pieces[at] - time, time - pieces[at] - pieces[at + 1], 0);
      if (distance <= reach) [nearest, reach] = [at, distance];
    }
    return nearest < 0 ? undefined : pieces.subarray(nearest, nearest + PIECE);
  }

  /**
   * The events that are held one by one, in order of start.
   * @param {(event: Found) => boolean} wanted
   */
  events(wanted) {
    /** @type {Found[]} */
    const events = [];
    for (const [row, { latest }] of this.rows) {
      for (let at = 0; at < latest.pieces.length; at += PIECE) {
        const event = latest.pieces[at + 2] === 1 && foundIn(latest.pieces, at, row);
        if (event && wanted(event)) events.push(event);
      }
    }
    return events.sort((left, right) => left.start - right.start || left.id - right.id);
  }

  /**
   * @param {{pixel: number, grain: number, rows: Record<number, number[]>, labels: Record<number,
   *   string>}} answer
   * @param {number} from
   * @param {number} to
   */
  #keep({ pixel, grain, rows, labels }, from, to) {
    Object.assign(this.labels, labels);
    for (const [key, numbers] of Object.entries(rows)) {
      const [row, latest] = [Number(key), { from, to, pixel, pieces: decoded(numbers, grain) }];
      const widest = this.rows.get(row)?.widest ?? latest;
      this.rows.delete(row);
      this.rows.set(row, { latest, widest: widest.to - widest.from > to - from ? widest : latest });
    }
  }
}
