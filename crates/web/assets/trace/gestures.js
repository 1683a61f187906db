// Turns the wheel, the pointer and the keys into moves of the view.

import { isShortcut } from "gfxprof/keys.js";
import { HEAD_HEIGHT, OVERVIEW_HEIGHT } from "gfxprof/trace/paint.js";

/** @import { Viewport } from "gfxprof/trace/viewport.js" */

/**
 * @typedef {object} Reactions
 * @property {() => void} moved
 * @property {(x: number, y: number) => void} click
 * @property {(x: number, y: number) => void} hover
 * @property {(from: number, to: number) => void} measure
 * @property {Record<string, () => void>} keys By `KeyboardEvent.key`, in lower case.
 */

/** A pointer that moves less than this has clicked. */
const CLICK_REACH = 4;
const WHEEL_ZOOM = 0.0025;
const WHEEL_LINE = 30;
/**
 * For each millisecond that a key is held: the share of the screen that passes, and the zoom's
 * exponent.
 */
const KEY_PAN = 0.0012;
const KEY_ZOOM = 0.004;
/** A tap moves as far as this many milliseconds do. */
const TAP = 60;
/**
 * By `KeyboardEvent.code`, so that any layout works.
 * @type {Record<string, [pan: number, zoom: number]>}
 */
const MOTIONS = {
  KeyW: [0, -1],
  KeyS: [0, 1],
  KeyA: [-1, 0],
  KeyD: [1, 0],
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
};

/**
 * @param {HTMLCanvasElement} canvas
 * @param {HTMLElement} scroller
 * @param {Viewport} view
 * @param {Reactions} on
 */
export function watchPointer(canvas, scroller, view, on) {
  /**
   * @type {{x: number, y: number, from: number, scroll: number, measures: boolean, isDrag: boolean}
   *   | null}
   */
  let press = null;
  /** @param {number} x */
  const overviewTime = (x) => ((x - view.left) / view.width) * view.duration;

  /** @param {WheelEvent} event */
  const wheel = (event) => {
    if (event.offsetX < view.left) return;
    event.preventDefault();
    const [across, down] = [event.deltaX, event.deltaY].map(
      (delta) => delta * (event.deltaMode ? WHEEL_LINE : 1),
    );
    if (event.shiftKey || Math.abs(across) > Math.abs(down)) view.pan(across || down);
    else view.zoom(Math.exp(down * WHEEL_ZOOM), event.offsetX);
    on.moved();
  };
  canvas.addEventListener("wheel", wheel, { passive: false });

  canvas.addEventListener(
    "pointerdown",
    ({ offsetX: x, offsetY: y, button, pointerId, shiftKey }) => {
      if (button !== 0) return;
      canvas.setPointerCapture(pointerId);
      const measures = shiftKey || y < HEAD_HEIGHT;
      press = { x, y, from: view.from, scroll: scroller.scrollTop, measures, isDrag: false };
    },
  );
  canvas.addEventListener("pointermove", ({ offsetX: x, offsetY: y }) => {
    if (!press) return on.hover(x, y);
    press.isDrag ||= Math.hypot(x - press.x, y - press.y) > CLICK_REACH;
    if (!press.isDrag) return;
    const [left, right] = [Math.min(x, press.x), Math.max(x, press.x)];
    if (press.y < OVERVIEW_HEIGHT) {
      view.show(Math.max(0, overviewTime(left)), Math.min(view.duration, overviewTime(right)));
    } else if (press.measures) {
      on.measure(Math.round(view.time(left)), Math.round(view.time(right)));
    } else {
      view.pan((press.from - view.from) / view.pixel + press.x - x);
      scroller.scrollTop = press.scroll + press.y - y;
    }
    on.moved();
  });
  canvas.addEventListener("pointerup", ({ offsetX: x, offsetY: y }) => {
    const isClick = press && !press.isDrag;
    press = null;
    if (isClick && y >= HEAD_HEIGHT) on.click(x, y);
    if (isClick && y < OVERVIEW_HEIGHT && x >= view.left) {
      view.show(overviewTime(x) - view.span / 2, overviewTime(x) + view.span / 2);
      on.moved();
    }
  });
  canvas.addEventListener("pointercancel", () => (press = null));
  canvas.addEventListener("pointerleave", () => on.hover(-1, -1));
}

/**
 * Keys work wherever the focus is, but for a field or a dialog.
 * @param {HTMLCanvasElement} canvas
 * @param {Viewport} view
 * @param {Reactions} on
 * @param {AbortSignal} signal
 */
export function watchKeys(canvas, view, on, signal) {
  /** @type {Set<string>} */
  const held = new Set();
  let [pointer, frame] = [-1, 0];
  canvas.addEventListener("pointermove", (event) => (pointer = event.offsetX));
  canvas.addEventListener("pointerleave", () => (pointer = -1));

  /** @param {number} milliseconds */
  const move = (milliseconds) => {
    for (const [pan, zoom] of [...held].map((code) => MOTIONS[code])) {
      view.pan(pan * view.width * KEY_PAN * milliseconds);
      view.zoom(
        Math.exp(zoom * KEY_ZOOM * milliseconds),
        pointer >= view.left ? pointer : view.left + view.width / 2,
      );
    }
    on.moved();
  };
  /** @param {number} since */
  const glide = (since) => {
    frame = requestAnimationFrame((now) => {
      if (!held.size || signal.aborted) return;
      move(Math.max(0, now - since));
      glide(Math.max(now, since));
    });
  };

  /** @param {KeyboardEvent} event */
  const down = (event) => {
    if (!isShortcut(event) || !canvas.checkVisibility()) return;
    const action = on.keys[event.key.toLowerCase()];
    if (!action && !(event.code in MOTIONS)) return;
    event.preventDefault();
    if (!(event.code in MOTIONS)) return action();
    if (event.repeat) return;
    held.add(event.code);
    move(TAP);
    cancelAnimationFrame(frame);
    glide(performance.now() + TAP);
  };
  addEventListener("keydown", down, { signal });
  addEventListener("keyup", (event) => held.delete(event.code), { signal });
  addEventListener("blur", () => held.clear(), { signal });
}
