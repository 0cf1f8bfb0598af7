/** @import {Keyframe, Movie, Names, Outline, Reach} from "./types.js" */
import { call, persist } from "../workspace/api.js";
import { labelsOf } from "./overlay.js";
import { Windows } from "./windows.js";

// A long summary is slow to read, so other people's work is followed less closely: this many readings apart.
const REST = 8;
const LONGEST_REST_MS = 20_000;

/** What the page knows of its movie: the outline, and the keyframes near what is in view. */
export class Store extends Windows {
  /** @type {Set<(names: Names) => void>} */
  #renames = new Set();
  #caughtUp = { outdated: false, restUntil: 0 };
  #outlines = { asked: 0, kept: 0 };

  /** @param {Movie} movie @param {Outline} outline */
  constructor(movie, outline) {
    super(`movies/${movie.id}/timeline/keyframes`, movie.interval);
    this.movie = movie;
    this.outline = outline;
    /** The movie's last submission that the keyframes in use are sure to reflect. */
    this.seen = outline.seen;
  }

  get names() {
    const names = { ...this.outline.names };
    for (const rename of this.#renames) rename(names);
    return names;
  }

  /** @param {number} person */
  name(person) {
    const names = this.#renames.size ? this.names : this.outline.names;
    return names[person] || (this.movie.wholeScene && !person ? "Scene" : String(person));
  }

  /** The flagged or excluded stretch that holds this time. @param {number} time */
  withheldAt(time) {
    return this.outline.withheld.find(({ start, end }) => start <= time && time < end);
  }

  /** The last keyframe also stands for what is left of the movie. @param {number} time */
  at(time) {
    if (this.withheldAt(time)) return undefined;
    const inTail = time + this.interval >= this.outline.end;
    return super.at(time) ?? (inTail ? super.at(time, this.interval + 1) : undefined);
  }

  /** @param {(keyframe: Keyframe) => void} change @param {Reach[]} reaches
   * @param {(names: Names) => void} [rename] */
  overlay(change, reaches, rename) {
    if (rename) this.#renames.add(rename);
    const drop = super.overlay(change, reaches);
    return () => {
      if (rename) this.#renames.delete(rename);
      drop();
    };
  }

  /** The whole bout, however far beyond the view it runs. @param {number} person @param {number} label @param {number} time */
  async boutAround(person, label, time) {
    const [first, last] = await Promise.all([-1, 1].map((way) => this.#endOfBout(person, label, time, way)));
    return { first, last };
  }

  /** Settles once what is in use has been read again. */
  async refresh() {
    await persist(() => this.#readOutline());
    await this.#catchUp();
    this.changed();
  }

  /** Looks for other people's changes. */
  async poll() {
    const before = this.outline.changes;
    await this.#readOutline();
    const caughtUp = this.#caughtUp;
    caughtUp.outdated ||= before === null || before !== this.outline.changes;
    this.changed();
    if (caughtUp.outdated && performance.now() >= caughtUp.restUntil) await this.#catchUp();
  }

  async #catchUp() {
    const { seen } = this.outline;
    const began = performance.now();
    this.#caughtUp.outdated = false;
    await this.reread();
    this.seen = Math.max(this.seen, seen);
    const ended = performance.now();
    this.#caughtUp.restUntil = ended + Math.min(REST * (ended - began), LONGEST_REST_MS);
  }

  async #readOutline() {
    const mine = ++this.#outlines.asked;
    const outline = await call(`movies/${this.movie.id}/timeline`);
    if (mine < this.#outlines.kept) return;
    this.#outlines.kept = mine;
    this.outline = outline;
  }

  /** @param {number} person @param {number} label @param {number} time @param {number} way */
  async #endOfBout(person, label, time, way) {
    for (let reach = this.interval; ; reach = Math.min(reach * 8, 120 * this.interval)) {
      const from = time;
      const [low, high] = way > 0 ? [from, from + reach] : [from - reach, from];
      while (!this.need(low, high, 1, 0)) await this.load(low, high);
      const keyframes = this.between(low, high);
      for (const keyframe of way > 0 ? keyframes : keyframes.reverse()) {
        if (keyframe.time === time) continue;
        const goesOn = keyframe.boxes.some(
          (each) => each.person === person && labelsOf(each).labels.includes(label),
        );
        if (!goesOn || Math.abs(keyframe.time - time) > this.interval) return time;
        time = keyframe.time;
      }
      if (time === from) return time;
    }
  }
}
