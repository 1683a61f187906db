// Single-key shortcuts, and the dialog that lists them.

import { el, modal } from "gfxprof/dom.js";

/** @type {Map<string, string>} */
const descriptions = new Map();
/** @type {Map<string, (key: string) => void>} */
const actions = new Map();

/**
 * Lists keys in the help and, given an action, binds them everywhere outside text fields.
 * @param {string} keys Separated by spaces.
 * @param {string} description
 * @param {(key: string) => void} [action]
 */
export function shortcut(keys, description, action) {
  descriptions.set(keys, description);
  if (action) for (const key of keys.split(" ")) actions.set(key, action);
}

/**
 * Whether a key is meant for the page: not for a field, a dialog or the browser.
 * A dialog that was just closed can still hold the focus, so only an open one counts.
 * @param {KeyboardEvent} event
 */
export function isShortcut({ target, ctrlKey, metaKey, altKey, defaultPrevented }) {
  const isTyping =
    target instanceof Element && target.matches("input:not([type=checkbox]), select");
  return !(
    isTyping ||
    ctrlKey ||
    metaKey ||
    altKey ||
    defaultPrevented ||
    document.querySelector("dialog[open]")
  );
}

addEventListener("keydown", (event) => {
  const action = actions.get(event.key);
  if (!action || !isShortcut(event)) return;
  event.preventDefault();
  action(event.key);
});

/** @param {string} footnote */
export function showHelp(footnote) {
  const rows = [...descriptions].map(([keys, description]) => [
    el(
      "dt",
      null,
      keys.split(" ").map((key) => el("kbd", null, key)),
    ),
    el("dd", null, description),
  ]);
  modal(
    { "aria-label": "Keys" },
    el("h2", null, "Keys"),
    el("dl", { class: "pairs" }, rows),
    el("p", { class: "muted" }, footnote),
  );
}
