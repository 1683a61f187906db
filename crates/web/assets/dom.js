// Building elements. Strings always become text, never markup.

/** @typedef {Node | string | number | null | undefined | false} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Child */
/**
 * `onclick` and the like take listeners; true sets an empty attribute; null, undefined and false
 * set none.
 * @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) =>
 *   unknown)>} Attributes
 */

/**
 * @template {HTMLElement | SVGElement} T
 * @param {T} node
 * @param {Attributes | null | undefined} attributes
 * @param {Child[]} children
 * @returns {T}
 */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") node.addEventListener(name.slice(2).toLowerCase(), value);
    else if (typeof value === "boolean" && name.startsWith("aria-"))
      node.setAttribute(name, String(value));
    else if (value === null || value === undefined || value === false) continue;
    // The page's policy forbids the style attribute, but not the style object.
    else if (name === "style") node.style.cssText = String(value);
    else node.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat(3)) {
    if (child !== null && child !== undefined && child !== false)
      node.append(child instanceof Node ? child : String(child));
  }
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes | null} [attributes]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function el(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes | null} [attributes]
 * @param {...Child} children
 * @returns {SVGElementTagNameMap[K]}
 */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {Child} title
 * @param {...Child} children
 */
export function card(title, ...children) {
  return el("section", { class: "card" }, title ? el("h2", null, title) : null, ...children);
}

/** @param {Child} message */
export function empty(message) {
  return el("p", { class: "empty" }, message);
}

/** @param {string} text Commands stand in backticks. */
export function withCode(text) {
  return text.split("`").map((part, index) => (index % 2 ? el("code", null, part) : part));
}

/** @param {{message: string}[]} list */
export function notices(list) {
  return list.map(({ message }) => el("p", { class: "notice" }, withCode(message)));
}

/**
 * Opens a dialog, which leaves the page when it is closed.
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function modal(attributes, ...children) {
  const close = el("form", { method: "dialog" }, el("button", null, "Close"));
  /** @type {HTMLDialogElement} */
  const dialog = el(
    "dialog",
    { ...attributes, closedby: "any", onclose: () => dialog.remove() },
    close,
    ...children,
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** @param {unknown} error */
export function problem(error) {
  return el(
    "p",
    { class: "error", role: "alert" },
    error instanceof Error ? error.message : String(error),
  );
}

/**
 * A row of tabs. It marks the one that is picked; `select` on the result marks one without calling
 * `onPick`.
 * @param {{id: string, label: string}[]} items
 * @param {string | null | undefined} current
 * @param {(id: string) => void} onPick
 */
export function tabs(items, current, onPick) {
  /** @param {string | null | undefined} id */
  function select(id) {
    const chosen = Math.max(
      0,
      items.findIndex((item) => item.id === id),
    );
    buttons.forEach((button, index) => {
      button.setAttribute("aria-selected", String(index === chosen));
      button.tabIndex = index === chosen ? 0 : -1;
    });
  }

  const buttons = items.map(({ id, label }, index) => {
    const onclick = () => {
      select(id);
      onPick(id);
    };
    /** @param {KeyboardEvent} event */
    const onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const next = step && buttons.at((index + step) % items.length);
      if (!next) return;
      next.focus();
      next.click();
    };
    return el("button", { type: "button", role: "tab", "data-tab": id, onclick, onkeydown }, label);
  });
  select(current);
  return Object.assign(el("div", { class: "tabs", role: "tablist" }, buttons), { select });
}
