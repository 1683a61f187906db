// The shapes of the server's answers about a timeline. Times are nanoseconds from the trace's
// start.

/**
 * @typedef {(route: string, params?: Record<string, string | number>) => Promise<any>} Ask
 *   A request under the page's filters.
 *
 * @typedef {object} Track
 * @property {number} process_id
 * @property {string} process
 * @property {string} group
 * @property {string} name
 * @property {"thread" | "stack" | "allocations" | "queue" | "copies" | "counter"} kind
 * @property {number} first_row
 * @property {number} rows
 * @property {number} events
 * @property {string} unit
 * @property {[number, number] | null} values
 *
 * @typedef {object} Outline
 * @property {string} origin
 * @property {number} duration
 * @property {number} events
 * @property {Track[]} tracks
 * @property {{gpu: number[], host: number[]}} overview
 *
 * @typedef {Float64Array} Pieces
 *   Each takes `PIECE` numbers: start, length, count, then the id of one event or the percent of
 *   the time that several fill. Last comes the name of the longest or, for a counter, the lowest
 *   and highest value.
 * @typedef {Float64Array} Piece
 *
 * @typedef {{id: number, row: number, start: number, end: number, name: number}} Found
 *
 * @typedef {object} Picked
 * @property {Found} event
 * @property {string} title
 * @property {[string, string][] | null} facts Null where a saved page lacks them.
 * @property {{count: number, events: Found[]}} links
 * @property {Record<number, string>} labels
 */

export const PIECE = 6;

/** @param {Track} track */
export const isGpuWork = (track) => track.kind === "queue" || track.kind === "copies";

/**
 * @param {Pieces} pieces
 * @param {number} at Where the piece of one event starts.
 * @param {number} row
 * @returns {Found}
 */
export const foundIn = (pieces, at, row) => ({
  id: pieces[at + 3],
  row,
  start: pieces[at],
  end: pieces[at] + pieces[at + 1],
  name: pieces[at + 4],
});
