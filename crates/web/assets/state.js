// The selection, kept in the URL's hash so that links, reloads and the back button keep it.

/** @typedef {string | number | boolean | null | undefined | (string | number)[]} Setting */
/** @typedef {Record<string, Setting>} Settings */

/**
 * Null, undefined and an empty text remove a key; a list repeats it.
 * @param {URLSearchParams} parameters
 * @param {Settings} changes
 */
export function applied(parameters, changes) {
  const result = new URLSearchParams(parameters);
  for (const [key, setting] of Object.entries(changes)) {
    result.delete(key);
    for (const value of [setting ?? []].flat()) if (value !== "") result.append(key, String(value));
  }
  result.sort();
  return result;
}

export const fromHash = () => applied(new URLSearchParams(location.hash.slice(1)), {});

export class State {
  #current = fromHash();
  /** @type {Set<(changed: string[]) => unknown>} */
  #listeners = new Set();

  constructor() {
    // It comes with the new address. `hashchange` comes later, and a `set` in between would undo the step.
    addEventListener("popstate", () => this.#adopt(fromHash()));
  }

  /** @param {string} key */
  get(key) {
    return this.#current.get(key);
  }

  /** @param {string} key */
  all(key) {
    return this.#current.getAll(key);
  }

  /**
   * @param {Settings} changes
   * @param {{replace?: boolean}} [options] `replace` adds no step to the history.
   */
  set(changes, { replace = false } = {}) {
    const next = applied(this.#current, changes);
    if (String(next) === String(this.#current)) return;
    history[replace ? "replaceState" : "pushState"](null, "", `#${next}`);
    this.#adopt(next);
  }

  /**
   * @param {(changed: string[]) => unknown} listener Gets the keys that changed.
   * @param {AbortSignal} [signal] Unsubscribes.
   */
  subscribe(listener, signal) {
    if (!signal?.aborted) this.#listeners.add(listener);
    signal?.addEventListener("abort", () => this.#listeners.delete(listener));
  }

  /** @param {URLSearchParams} next */
  #adopt(next) {
    const keys = new Set([...this.#current.keys(), ...next.keys()]);
    const changed = [...keys].filter(
      (key) => JSON.stringify(this.all(key)) !== JSON.stringify(next.getAll(key)),
    );
    this.#current = next;
    if (changed.length > 0) for (const listener of this.#listeners) listener(changed);
  }
}
