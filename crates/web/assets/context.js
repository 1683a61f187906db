// What a page gets from the frame: its data, its selection and the progress bar.

import { State, applied } from "gfxprof/state.js";

/**
 * @typedef {object} Context
 * @property {(route: string, params?: import("gfxprof/state.js").Settings) => Promise<any>} get
 *   Throws the server's message, `Refused`, or `NotSaved` in a saved page that lacks the answer.
 * @property {boolean} saved Whether this is a saved file, with no server behind it.
 * @property {State} state
 * @property {<T>(promise: Promise<T>) => Promise<T>} busy Shows progress until the promise settles.
 */

export class NotSaved extends Error {
  message = "This saved page does not hold that. Go back, or open the data with `gfxprof view`.";
}

/** The filters select nothing. `field` names the one at fault, if one is. */
export class Refused extends Error {
  /** @param {{field: string | null, message: string}} refusal */
  constructor({ field, message }) {
    super(message);
    this.field = field;
  }
}

let pending = 0;

/**
 * @template T
 * @param {Promise<T>} promise
 */
export async function busy(promise) {
  pending += 1;
  document.body.toggleAttribute("data-busy", true);
  try {
    return await promise;
  } finally {
    // After whoever waits on the promise has drawn its result.
    setTimeout(() => document.body.toggleAttribute("data-busy", --pending > 0));
  }
}

/**
 * @param {string} path
 * @param {URLSearchParams} query
 */
async function ask(path, query) {
  // The address holds the token, and the run if one was chosen.
  for (const [key, value] of new URLSearchParams(location.search)) query.set(key, value);
  const response = await fetch(`/api/${path}?${query}`).catch(() => {
    throw new Error("gfxprof does not answer. Is it still running, and the tunnel still open?");
  });
  if (!response.ok) throw new Error(await response.text());
  const answer = await response.json();
  if (answer?.refused) throw new Refused(answer.refused);
  return answer;
}

/** @param {Record<string, string>} answers */
function lookUpIn(answers) {
  const entries = Object.entries(answers).map(([request, answer]) => {
    const [path, query] = request.split("?");
    return /** @type {const} */ ([`${path}?${applied(new URLSearchParams(query), {})}`, answer]);
  });
  const known = new Map(entries);
  /** @type {typeof ask} */
  return async (path, query) => {
    const answer = known.get(`${path}?${query}`);
    if (answer === undefined) throw new NotSaved();
    return JSON.parse(answer);
  };
}

/**
 * @param {string} kind
 * @param {Record<string, string> | null} answers Those of a saved page.
 * @returns {Context}
 */
export function createContext(kind, answers) {
  const source = answers ? lookUpIn(answers) : ask;
  return {
    get: (route, params = {}) =>
      busy(source(`${kind}/${route}`, applied(new URLSearchParams(), params))),
    saved: answers !== null,
    state: new State(),
    busy,
  };
}
