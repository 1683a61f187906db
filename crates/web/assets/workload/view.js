// One selection as the tabs see it: how to ask about it, and how to change it.

import { Refused } from "gfxprof/context.js";

/** @import { Context } from "gfxprof/context.js" */
/** @import { Run, Workload } from "gfxprof/workload/types.js" */
/** @typedef {[string, string][]} Pairs */

export const FILTERS = ["kernel", "dispatch", "iteration", "gpu", "rank"];
const SCOPE = ["workload", ...FILTERS];
export const BASELINE = "base.";

const WITHOUT_UNIT = [
  "about",
  "ranks",
  "selection",
  "overview",
  "kernels",
  "roofline",
  "definition",
];
const REMEMBERED_ANSWERS = 64;

/** @type {Map<string, Promise<any>>} The latest last. */
const answers = new Map();

/**
 * @param {Context["state"]} state
 * @param {string} prefix
 * @returns {Pairs} The workload and filters under `prefix`, without it.
 */
export function scopeIn(state, prefix) {
  return SCOPE.flatMap((key) =>
    state.all(prefix + key).map((value) => /** @type {[string, string]} */ ([key, value])),
  );
}

/**
 * The inverse of `scopeIn`: the changes that set `keys` under `prefix` as `scope` has them.
 * @param {Pairs} scope
 * @param {string} prefix
 */
export function settingsFor(scope, prefix, keys = SCOPE) {
  return Object.fromEntries(
    keys.map((key) => [prefix + key, new URLSearchParams(scope).getAll(key)]),
  );
}

/**
 * @param {Context} context
 * @param {string} route
 * @param {Pairs} pairs
 */
function remembered(context, route, pairs) {
  const key = `${route}?${new URLSearchParams(pairs)}`;
  const answer =
    answers.get(key) ??
    context.get(
      route,
      settingsFor(
        pairs,
        "",
        pairs.map(([name]) => name),
      ),
    );
  answers.delete(key);
  answers.set(key, answer);
  for (const oldest of answers.keys())
    if (answers.size > REMEMBERED_ANSWERS) answers.delete(oldest);
  answer.catch(() => answers.delete(key));
  return answer;
}

/**
 * @param {Run[]} runs
 * @param {Pairs} scope
 */
function runOf(runs, scope) {
  return runs[Number(new Map(scope).get("workload") ?? 0)] ?? runs[0];
}

export class View {
  /**
   * @param {Context} context
   * @param {Run[]} runs
   * @param {Pairs} scope
   */
  static async open(context, runs, scope) {
    /** @param {string[]} keys */
    const about = (...keys) =>
      remembered(
        context,
        "about",
        scope.filter(([key]) => keys.includes(key)),
      );
    /** @param {string[]} keys A wrong rank or workload still needs its controls. */
    const orElse =
      (...keys) =>
      (/** @type {unknown} */ error) =>
        error instanceof Refused ? about(...keys) : Promise.reject(error);
    const first = runOf(runs, scope).unlike_gpus ? about(...SCOPE) : about("workload", "rank");
    return new View(context, runs, scope, await first.catch(orElse("workload")).catch(orElse()));
  }

  /**
   * @param {Context} context
   * @param {Run[]} runs
   * @param {Pairs} scope
   * @param {Workload} workload
   */
  constructor(context, runs, scope, workload) {
    this.context = context;
    this.state = context.state;
    this.runs = runs;
    this.scope = scope;
    this.workload = workload;
    this.run = runOf(runs, scope);
  }

  /**
   * Throws `Refused` when nothing is selected.
   * @param {string} route
   * @param {Pairs} more
   */
  ask(route, more = []) {
    const unit = WITHOUT_UNIT.includes(route) ? null : this.state.get("unit");
    return remembered(this.context, route, [
      ...this.scope,
      ...(unit ? /** @type {Pairs} */ ([["unit", unit]]) : []),
      ...more,
    ]);
  }

  /** @param {Pairs} scope Of the same workload. */
  of(scope) {
    return new View(this.context, this.runs, scope, this.workload);
  }

  /** @param {number} rank */
  ofKernel(rank) {
    return this.of([...this.scope.filter(([key]) => key !== "kernel"), ["kernel", String(rank)]]);
  }

  /** @param {number} rank */
  selectKernel(rank) {
    this.state.set({ kernel: String(rank) });
  }
}
