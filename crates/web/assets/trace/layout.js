import { counted } from "gfxprof/format.js";

/** @import { Track } from "gfxprof/trace/answers.js" */

const ROW_HEIGHT = 18;
const COUNTER_HEIGHT = 34;
const HEADING_HEIGHT = 22;
const TRACK_PADDING = 2;
/**
 * A group with more tracks of a kind starts folded, lest it push the GPUs off the screen.
 * @type {Record<string, number>}
 */
const MOST_OPEN = { counter: 8, thread: 32 };

/**
 * @typedef {{key: string, title: string, level: number, folded: boolean}} Heading
 * @typedef {{top: number, height: number, heading?: Heading, track?: Track}} Line
 * @typedef {{row: number, top: number, height: number, track: Track}} Place
 */

/** @param {Track} track */
const keysOf = (track) => [`${track.process_id}`, `${track.process_id} ${track.group}`];

/** Where headings, tracks and rows stand, from the top of the list. */
export class Layout {
  /** @type {Line[]} */
  lines = [];
  /** @type {Map<number, Place>} The rows that are not folded away. */
  places = new Map();
  /** @type {Track[]} By row. */
  tracks = [];
  height = 0;
  /** @type {Set<string>} */
  #folded = new Set();
  #ordered;
  /** @type {Map<string, Track[]>} */
  #groups = new Map();

  /** @param {Track[]} tracks */
  constructor(tracks) {
    this.#ordered = tracks;
    for (const track of tracks) {
      const [, key] = keysOf(track);
      if (!this.#groups.has(key)) this.#groups.set(key, []);
      this.#groups.get(key)?.push(track);
    }
    const crowded = [...this.#groups].filter(([, own]) => own.length > MOST_OPEN[own[0].kind]);
    if (crowded.length < this.#groups.size) this.#folded = new Set(crowded.map(([key]) => key));
    for (const track of tracks) {
      for (let depth = 0; depth < track.rows; depth++) this.tracks[track.first_row + depth] = track;
    }
    this.#arrange();
  }

  /** @param {string} key */
  toggle(key) {
    if (!this.#folded.delete(key)) this.#folded.add(key);
    this.#arrange();
  }

  /**
   * Unfolds what hides a row.
   * @param {number} row
   */
  reveal(row) {
    for (const key of keysOf(this.tracks[row])) if (this.#folded.has(key)) this.toggle(key);
    return /** @type {Place} */ (this.places.get(row));
  }

  /**
   * @param {number} top
   * @param {number} bottom
   */
  within(top, bottom) {
    /** @param {{top: number, height: number}} part */
    const shows = (part) => part.top <= bottom && part.top + part.height > top;
    return { lines: this.lines.filter(shows), places: [...this.places.values()].filter(shows) };
  }

  #arrange() {
    [this.lines, this.places, this.height] = [[], new Map(), 0];
    /** @type {string[]} */
    let previous = [];
    for (const track of this.#ordered) {
      const keys = keysOf(track);
      const isShown = keys.every((key, level) => {
        const folded = this.#folded.has(key);
        if (key === previous[level]) return !folded;
        const hidden = folded && this.#groups.get(key);
        const title =
          (level ? track.group : track.process) +
          (hidden ? ` · ${counted(hidden.length, "track")}` : "");
        this.#add({ heading: { key, title, level, folded } }, HEADING_HEIGHT);
        return !folded;
      });
      previous = keys;
      if (!isShown) continue;
      const height = track.kind === "counter" ? COUNTER_HEIGHT : ROW_HEIGHT;
      for (let depth = 0; depth < track.rows; depth++) {
        const [row, top] = [track.first_row + depth, this.height + TRACK_PADDING + depth * height];
        this.places.set(row, { row, top, height, track });
      }
      this.#add({ track }, track.rows * height + 2 * TRACK_PADDING);
    }
  }

  /**
   * @param {Partial<Line>} line
   * @param {number} height
   */
  #add(line, height) {
    this.lines.push({ ...line, top: this.height, height });
    this.height += height;
  }
}
