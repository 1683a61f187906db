import { el } from "gfxprof/dom.js";
import { HEAD_HEIGHT, paint } from "gfxprof/trace/paint.js";

/** @import { Page } from "gfxprof/trace/main.js" */
/** @import { Scene } from "gfxprof/trace/paint.js" */

const LABEL_WIDTH = 210;
/** Rows this far above and below the screen are fetched too. */
const SCROLL_MARGIN = 80;

/**
 * A canvas that scrolls through the tracks. It draws what is held at once, and fetches the rest.
 */
export class Surface {
  canvas = el("canvas", { role: "img", "aria-label": "Timeline" });
  #spacer = el("div", null, this.canvas);
  scroller = el(
    "div",
    { class: "trace-scroller", tabindex: 0, onscroll: () => this.update() },
    this.#spacer,
  );
  #isUpdating = false;
  #isLoading = false;
  /** @type {number | null} A row to bring into sight when there is a canvas to measure. */
  #wantedRow = null;
  /** @type {Page} */
  #page;
  /** @type {Scene} */
  #scene;

  /**
   * @param {Page} page
   * @param {Scene} scene
   */
  constructor(page, scene) {
    [this.#page, this.#scene] = [page, scene];
    const sizes = new ResizeObserver(() => this.#draw());
    sizes.observe(this.scroller);
    page.signal.addEventListener("abort", () => sizes.disconnect());
    addEventListener("themechange", () => this.update(), { signal: page.signal });
  }

  /** Asks for what is lacking now, and draws in the next frame. */
  update() {
    this.#fetch();
    if (this.#isUpdating) return;
    this.#isUpdating = true;
    const drawn = new Promise(requestAnimationFrame).then(() => {
      this.#isUpdating = false;
      this.#draw();
    });
    this.#page.context.busy(drawn);
  }

  /** @param {number} row */
  reveal(row) {
    this.#wantedRow = row;
    this.update();
  }

  /**
   * What lies at a point of the canvas.
   * @param {number} x
   * @param {number} y
   */
  at(x, y) {
    const { layout, store, view } = this.#scene;
    const top = y < HEAD_HEIGHT ? -1 : y - HEAD_HEIGHT + this.scroller.scrollTop;
    const {
      lines: [line],
      places: [place],
    } = layout.within(top, top);
    const piece =
      place && x >= view.left ? store.pieceAt(place.row, view.time(x), 3 * view.pixel) : undefined;
    return { line, place, piece };
  }

  #draw() {
    const { canvas, scroller } = this;
    const { layout, view } = this.#scene;
    const place = this.#wantedRow === null ? null : layout.reveal(this.#wantedRow);
    this.#spacer.style.height = `${HEAD_HEIGHT + layout.height}px`;
    const { clientWidth: width, clientHeight: height } = scroller;
    if (width === 0) return;
    const room = height - HEAD_HEIGHT;
    if (
      place &&
      (place.top < scroller.scrollTop || place.top + place.height > scroller.scrollTop + room)
    ) {
      scroller.scrollTop = place.top - room / 2;
    }
    this.#wantedRow = null;
    view.left = Math.min(LABEL_WIDTH, Math.floor(width / 3));
    view.width = width - view.left;
    const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down)
      [canvas.width, canvas.height] = [across, down];
    canvas.style.cssText = `width: ${width}px; height: ${height}px`;
    this.#fetch();
    paint(canvas, this.#scene, scroller.scrollTop);
  }

  /**
   * One request at a time, so that a quick gesture does not queue up views that are already gone.
   */
  #fetch() {
    const { layout, store, view } = this.#scene;
    const { scrollTop: top, clientHeight: height } = this.scroller;
    if (this.#isLoading || height === 0 || view.left === 0) return;
    const shown = layout.within(
      top - SCROLL_MARGIN,
      top + height - HEAD_HEIGHT + SCROLL_MARGIN,
    ).places;
    const rows = store.lacking(
      shown.map((place) => place.row),
      view,
    );
    if (rows.length === 0) return;
    this.#isLoading = true;
    store
      .load(rows, view)
      .then(() => this.update(), this.#page.fail)
      .finally(() => (this.#isLoading = false));
  }
}
