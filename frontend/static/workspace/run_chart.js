/** @import {Flag} from "./types.js" */
/** @import {Assignment} from "./assignment.js" */
import { classes, h, patch } from "./dom.js";
import { clamp } from "./geometry.js";
import { keycap } from "./keys.js";
import { FLAG_NAMES, clock } from "./words.js";

/**
 * @typedef {{name: string, key?: string, colour?: string, states: string[]}} Row
 *   A state for each keyframe: "yes", "no", "open" or "".
 */

/** @type {Record<string, string>} */
const SIGNS = { yes: "✓", no: "✕", open: "?" };

/** The run's keyframes, with a row of spans for each label. */
export class RunChart {
  #content = h("div", { class: "lanes" });
  #playhead = h("div", { class: "playhead" });
  element = h("div", { class: "run-chart", role: "group", "aria-label": "Keyframes" }, this.#content);

  /** @param {Assignment} assignment */
  constructor(assignment) {
    const { items, segment, interval } = assignment.task;
    const margin = Math.max(segment, interval) / 2;
    this.assignment = assignment;
    this.start = items[0].time - margin;
    this.length = items[items.length - 1].time + margin - this.start;
  }

  /** @param {number} time */
  movePlayhead(time) {
    if (!this.#playhead.parentNode) this.element.append(h("div", { class: "track" }, this.#playhead));
    this.#playhead.style.translate = `${clamp(this.#percent(time), 0, 100)}%`;
  }

  /** @param {{flag: Flag | null, problem?: string, passed?: boolean}[]} marks @param {Row[]} rows */
  render(marks, rows = []) {
    const { draft, task } = this.assignment;
    const keyframes = task.items.map((item, index) => {
      const { flag, problem, passed } = marks[index];
      const seen = draft.seen[index];
      const unseen = passed ? "gone by, not accepted yet" : "not seen yet";
      const state = flag ? FLAG_NAMES[flag] : seen ? problem || "seen" : unseen;
      const current = index === draft.at;
      return h("button", {
        class: classes({ keyframe: true, seen, passed, flag, unfinished: seen && problem }),
        style: this.#across(index, index),
        tabindex: current ? 0 : -1,
        "aria-current": current,
        "aria-label": `Keyframe ${index + 1}, ${clock(item.time)}, ${state}`,
        "data-do": "goto",
        "data-argument": index,
      });
    });
    patch(
      this.#content,
      h("div", { class: "track" }, keyframes),
      h("div", { class: "lane" }, h("span", `Keyframe ${draft.at + 1} of ${task.items.length}`)),
      rows.map(({ name, key, colour, states }) =>
        h(
          "div",
          { class: "lane" },
          h("span", { title: name }, h("span", { class: "key" }, key && keycap(key)), name),
          h("div", { style: colour && `--label:${colour}` }, this.#spans(states)),
        ),
      ),
    );
  }

  /** @param {string[]} states */
  #spans(states) {
    return states.map((state, first) => {
      if (!state || states[first - 1] === state) return null;
      let last = first;
      while (states[last + 1] === state) last++;
      const description = `${state === "open" ? "unanswered" : state}, keyframes ${first + 1} to ${last + 1}`;
      return h(
        "div",
        { class: `span ${state}`, style: this.#across(first, last), role: "img", "aria-label": description },
        SIGNS[state],
      );
    });
  }

  /** @param {number} first @param {number} last */
  #across(first, last) {
    const { items, interval } = this.assignment.task;
    return `left:${this.#percent(items[first].time - interval / 2)}%;right:${100 - this.#percent(items[last].time + interval / 2)}%`;
  }

  /** @param {number} time */
  #percent(time) {
    return (100 * (time - this.start)) / this.length;
  }
}
