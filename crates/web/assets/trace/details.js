// The panel that describes the picked event, and the tooltip for the one under the pointer.

import { el } from "gfxprof/dom.js";
import { duration, number, percent } from "gfxprof/format.js";
import { isGpuWork } from "gfxprof/trace/answers.js";
import { range } from "gfxprof/trace/parts.js";

/** @import { Found, Picked, Piece, Track } from "gfxprof/trace/answers.js" */

const LINKS_LISTED = 50;

/**
 * @param {Picked} picked
 * @param {Track} track
 * @param {string} origin
 * @param {(event: Found) => void} follow
 */
export function describeEvent({ event, title, facts, links, labels }, track, origin, follow) {
  const length = event.end - event.start;
  const pairs = [
    [
      track.values ? "Held for" : "Duration",
      length < 1000 ? duration(length) : `${duration(length)} (${number(length)} ns)`,
    ],
    ["Start", `${number(event.start)} ns`],
    ["Timestamp", String(BigInt(origin) + BigInt(event.start))],
    ["Track", `${track.group}, ${track.name}`],
    ...(facts ?? []),
  ];
  /** @param {Found} other */
  const link = (other) => {
    const when = other.start < event.start ? "earlier" : "later";
    const delay = `${duration(Math.abs(other.start - event.start))} ${when}`;
    const button = el(
      "button",
      { type: "button", class: "link clip", onclick: () => follow(other) },
      labels[other.name],
    );
    return el("li", null, button, el("span", { class: "muted" }, delay));
  };
  return [
    el("h2", null, title || track.name),
    links.count > 0 && [
      el("h3", null, isGpuWork(track) ? "Launched by" : `Launched ${number(links.count)}`),
      el("ol", { class: "trace-links" }, links.events.slice(0, LINKS_LISTED).map(link)),
      links.count > LINKS_LISTED &&
        el("p", { class: "muted" }, `The first ${LINKS_LISTED} are listed.`),
    ],
    el(
      "dl",
      { class: "pairs" },
      pairs.map(([name, value]) => [el("dt", null, name), el("dd", null, value)]),
    ),
    !facts &&
      el(
        "p",
        { class: "muted" },
        "This saved page holds no arguments or links, as the trace is large.",
      ),
  ].flat();
}

/**
 * @param {Piece} piece
 * @param {Track} track
 * @param {Record<number, string>} labels
 */
export function describePiece([, length, count, busy, ...rest], track, labels) {
  if (track.values) return `${track.name}\n${range(rest, track.unit)}`;
  if (count === 1) return `${labels[rest[0]]}\n${duration(length)}`;
  return `${number(count)} events, ${percent(busy, 0)} busy\nLongest: ${labels[rest[0]]}`;
}
