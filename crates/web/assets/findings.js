// Advice, ranked by the most that following it could save.

import { el, withCode } from "gfxprof/dom.js";
import { duration, percent } from "gfxprof/format.js";

/**
 * @typedef {object} Finding
 * @property {string} rule
 * @property {string | null} kernel
 * @property {number | null} rank
 * @property {string} subject
 * @property {string} evidence
 * @property {string} advice
 * @property {number | null} saving_ns
 * @property {number | null} saving_percent
 */

const FIRST_SHOWN = 4;

/**
 * @param {Finding} finding
 * @param {(finding: Finding) => unknown} [onPick]
 */
function entry(finding, onPick) {
  const title = finding.kernel ?? finding.subject;
  const subject = onPick
    ? el(
        "button",
        { type: "button", class: "link subject", title, onclick: () => onPick(finding) },
        finding.subject,
      )
    : el("span", { class: "subject", title }, finding.subject);
  const bound =
    finding.saving_percent === null ? percent(null) : `≤ ${percent(finding.saving_percent)}`;
  return el(
    "li",
    { "data-rule": finding.rule },
    el(
      "div",
      {
        class: "saving",
        title: "The most of the whole run that this could save: a bound, not a forecast",
      },
      el("strong", null, bound),
      el(
        "span",
        { class: "muted" },
        finding.saving_ns === null ? "no durations" : duration(finding.saving_ns),
      ),
    ),
    el(
      "div",
      null,
      el("div", { class: "heading" }, el("span", { class: "badge warn" }, finding.rule), subject),
      el("p", null, finding.evidence),
      el("p", { class: "muted" }, withCode(finding.advice)),
    ),
  );
}

/**
 * @param {Finding[]} findings
 * @param {(finding: Finding) => unknown} [onPick]
 * @returns {HTMLElement}
 */
export function findingList(findings, onPick) {
  const list = el(
    "ol",
    { class: "findings" },
    findings.slice(0, FIRST_SHOWN).map((finding) => entry(finding, onPick)),
  );
  const rest = findings.slice(FIRST_SHOWN);
  const onclick = () => {
    for (const finding of rest) list.append(entry(finding, onPick));
    more.remove();
  };
  const more = el("button", { type: "button", class: "link", onclick }, `Show ${rest.length} more`);
  return el("div", null, list, rest.length > 0 && more);
}
