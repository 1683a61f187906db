// The timeline tab. The URL holds its window, its picked event, its mark and its search.

import { NotSaved } from "gfxprof/context.js";
import { el, empty } from "gfxprof/dom.js";
import { duration, number } from "gfxprof/format.js";
import { shortcut } from "gfxprof/keys.js";
import { describeEvent, describePiece } from "gfxprof/trace/details.js";
import { watchKeys, watchPointer } from "gfxprof/trace/gestures.js";
import { Layout } from "gfxprof/trace/layout.js";
import { searchBox } from "gfxprof/trace/search.js";
import { Store } from "gfxprof/trace/store.js";
import { Surface } from "gfxprof/trace/surface.js";
import { Viewport, framed } from "gfxprof/trace/viewport.js";

/** @import { Found, Outline, Picked } from "gfxprof/trace/answers.js" */
/** @import { Page } from "gfxprof/trace/main.js" */
/** @import { Scene } from "gfxprof/trace/paint.js" */

/** Milliseconds of rest before the URL follows the view. Browsers limit how often it may change. */
const REST = 150;
/** A click on merged events zooms in by this much. */
const CLICK_ZOOM = 0.1;
/** An event that is gone to is shown at least this many pixels wide. */
const MIN_SHOWN_WIDTH = 12;

shortcut("w s a d", "Timeline: zoom in and out, pan left and right");
shortcut("f 0", "Timeline: fit the picked event, or the whole trace");
shortcut("n p", "Timeline: next and previous match");
shortcut("l", "Timeline: follow the link between a launch and its work");

/** @param {Page} page */
export async function timelinePage(page) {
  /** @type {Outline} */
  const outline = await page.ask("timeline");
  if (outline.tracks.length === 0) return empty("There are no events to show.");
  const store = new Store(page.ask);
  let note = "Wheel or W S zooms · drag or A D pans · Shift-drag measures";
  if (page.context.saved) {
    const pixel = await store.loadSaved();
    note = pixel
      ? `This saved page merges events shorter than ${duration(pixel)}.`
      : "This saved page merges no events.";
  }
  const [view, layout] = [new Viewport(outline.duration), new Layout(outline.tracks)];
  return new Timeline(
    page,
    { outline, view, layout, store, picked: null, mark: null, search: "" },
    note,
  ).element;
}

class Timeline {
  /** @type {Page} */
  #page;
  /** @type {Scene} */
  #scene;
  #surface;
  #search;
  #details = el("aside", { class: "trace-details", hidden: true, "aria-label": "Picked event" });
  #tooltip = el("div", { class: "trace-tooltip", hidden: true });
  #rest = 0;

  /**
   * @param {Page} page
   * @param {Scene} scene
   * @param {string} note
   */
  constructor(page, scene, note) {
    [this.#page, this.#scene] = [page, scene];
    this.#surface = new Surface(page, scene);
    this.#search = searchBox(page, scene, (event) => this.#go(event));
    const [{ canvas, scroller }, { state }] = [this.#surface, page.context];
    const fit = () => this.#remember({ from: null, to: null });
    /** @type {import("gfxprof/trace/gestures.js").Reactions} */
    const reactions = {
      moved: () => this.#moved(),
      click: (x, y) => this.#click(x, y),
      hover: (x, y) => this.#hover(x, y),
      measure: (from, to) => (scene.mark = [from, to]),
      keys: {
        0: fit,
        f: () => scene.picked && this.#go(scene.picked.event, true),
        l: () => scene.picked?.links.count && this.#go(scene.picked.links.events[0]),
        n: this.#search.next,
        p: this.#search.previous,
        escape: () => this.#remember({ event: null, mark: null }),
      },
    };
    watchPointer(canvas, scroller, scene.view, reactions);
    watchKeys(canvas, scene.view, reactions, page.signal);

    const toolbar = el(
      "div",
      { class: "toolbar" },
      this.#search.elements,
      el("span", { class: "muted trace-note" }, note),
      el(
        "button",
        { type: "button", onclick: fit, title: `${number(scene.outline.events)} events` },
        "Whole trace",
      ),
    );
    const stage = el("div", { class: "trace-stage" }, scroller, this.#details, this.#tooltip);
    this.element = el("div", { class: "trace-timeline stack" }, toolbar, stage);

    state.subscribe((changed) => this.#adopt(changed), page.signal);
    this.#adopt(["from", "event"]);
  }

  /** @param {string[]} changed The URL's keys. */
  #adopt(changed) {
    const [{ state }, scene] = [this.#page.context, this.#scene];
    if (changed.includes("from") || changed.includes("to")) {
      this.#cancelRest();
      const [from, to] = [
        Number(state.get("from")) || 0,
        Number(state.get("to")) || scene.view.duration,
      ];
      const [shownFrom, shownTo] = [scene.view.from, scene.view.to].map(Math.round);
      if (from !== shownFrom || to !== shownTo) scene.view.show(from, to);
    }
    scene.mark =
      state
        .get("mark")
        ?.match(/^(\d+)-(\d+)$/)
        ?.slice(1)
        .map(Number) ?? null;
    this.#search.show(state.get("find") ?? "");
    if (changed.includes("event")) this.#pick(state.get("event")).catch(this.#page.fail);
    this.#surface.update();
  }

  /**
   * Puts the view into the URL, and then `changes`, as a step that the back button undoes.
   * @param {import("gfxprof/state.js").Settings} [changes]
   */
  #remember(changes = {}) {
    const [{ state }, { view, mark }] = [this.#page.context, this.#scene];
    this.#cancelRest();
    if (this.#page.signal.aborted) return;
    const [from, to] =
      view.span < view.duration ? [view.from, view.to].map(Math.round) : [null, null];
    state.set(
      { from, to, mark: mark?.map((time) => Math.max(0, time)).join("-") },
      { replace: true },
    );
    state.set(changes);
  }

  #moved() {
    this.#tooltip.hidden = true;
    this.#surface.update();
    clearTimeout(this.#rest);
    this.#rest = setTimeout(() => this.#remember(), REST);
    this.element.toggleAttribute("data-busy", true);
  }

  #cancelRest() {
    clearTimeout(this.#rest);
    this.element.toggleAttribute("data-busy", false);
  }

  /**
   * Picks an event, and moves to it unless it is in plain sight.
   * @param {Found} event
   */
  #go({ id, start, end }, always = false) {
    const { view } = this.#scene;
    const isWide = end === start || end - start >= MIN_SHOWN_WIDTH * view.pixel;
    const fits = isWide && end - start <= view.span && !always;
    if (fits && start >= view.from && end <= view.to) return this.#remember({ event: id });
    const margin = Math.round((view.span - (end - start)) / 2);
    const [from, to] = fits ? [Math.max(0, start - margin), end + margin] : framed(start, end);
    this.#remember({ event: id, from, to });
  }

  /** @param {string | null} id */
  async #pick(id) {
    const [scene, { state }] = [this.#scene, this.#page.context];
    /** @param {unknown} error @returns {Picked | null} */
    const asDrawn = (error) => {
      if (!(error instanceof NotSaved)) throw error;
      const [event] = scene.store.events((event) => event.id === Number(id));
      if (!event) return null;
      const title = scene.layout.tracks[event.row].values ? "" : scene.store.labels[event.name];
      return { event, title, facts: null, links: { count: 0, events: [] }, labels: {} };
    };
    /** @type {Picked | null} */
    const picked = id === null ? null : await this.#page.ask("event", { id }).catch(asDrawn);
    if (id !== state.get("event")) return;
    scene.picked = picked;
    this.#details.hidden = !picked;
    this.#surface.update();
    if (!picked) return;
    const onclick = () => this.#remember({ event: null });
    const close = el(
      "button",
      { type: "button", class: "quiet", "aria-label": "Close", onclick },
      "×",
    );
    const track = scene.layout.tracks[picked.event.row];
    const parts = describeEvent(picked, track, scene.outline.origin, (other) => this.#go(other));
    this.#details.replaceChildren(close, el("div", { class: "stack" }, parts));
    this.#surface.reveal(picked.event.row);
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  #click(x, y) {
    const { line, piece } = this.#surface.at(x, y);
    if (line?.heading) this.#scene.layout.toggle(line.heading.key);
    else if (!piece) this.#remember({ event: null, mark: null });
    else if (piece[2] === 1) this.#remember({ event: piece[3] });
    else {
      this.#scene.view.zoom(CLICK_ZOOM, x);
      this.#remember();
    }
    this.#tooltip.hidden = true;
    this.#surface.update();
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  #hover(x, y) {
    const [{ line, place, piece }, { view, store }] = [this.#surface.at(x, y), this.#scene];
    const name = x < view.left && line?.track?.name;
    const text = piece ? describePiece(piece, place.track, store.labels) : name;
    this.#surface.canvas.style.cursor = piece || line?.heading ? "pointer" : "";
    this.#tooltip.hidden = !text;
    if (!text) return;
    this.#tooltip.textContent = text;
    const { offsetWidth: width, offsetHeight: height } = this.#tooltip;
    const top = y + 16 + height < this.#surface.canvas.clientHeight ? y + 16 : y - 8 - height;
    const left = Math.max(0, Math.min(x + 12, view.left + view.width - width));
    this.#tooltip.style.translate = `${left}px ${top}px`;
  }
}
