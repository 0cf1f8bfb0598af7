/** @import {Store} from "./store.js" */
import { clamp } from "../workspace/geometry.js";

// In keyframes. Past the most that are read one by one, the timeline reads summaries.
const FEWEST = 4;
const AT_FIRST = 90;
const MOST_READ = 400;
const AT_FIRST_MS = 30_000;
const TICKS_MS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600]
  .concat([7200, 14400, 28800, 86400])
  .map((seconds) => seconds * 1000);

/** The stretch of the movie that the timeline shows. */
export class View {
  #start = 0;
  #length;

  /** @param {Store} store */
  constructor(store) {
    this.store = store;
    this.#length = clamp(AT_FIRST_MS, AT_FIRST * store.interval, MOST_READ * store.interval);
  }

  get length() {
    const { start, end } = this.store.outline;
    return Math.min(this.#length, end - start);
  }

  get start() {
    const { start, end } = this.store.outline;
    return clamp(this.#start, start, end - this.length);
  }

  get end() {
    return this.start + this.length;
  }

  /** How many times longer than usual the windows are that it is read in. */
  get stride() {
    return 2 ** Math.max(Math.ceil(Math.log2(this.length / this.store.interval / MOST_READ)), 0);
  }

  /** @param {number} time How far across it is, from 0 to 1 if it is in view. */
  share(time) {
    return (time - this.start) / this.length;
  }

  /** @param {number} factor Above 1, it shows more. @param {number} time Stays where it is, if in view. */
  zoom(factor, time) {
    const share = clamp(this.share(time), 0, 1);
    const fixed = this.start + share * this.length;
    this.#length = Math.max(this.length * factor, FEWEST * this.store.interval);
    this.#start = fixed - share * this.length;
  }

  /** @param {number} share Of its length. */
  pan(share) {
    this.#start = this.start + share * this.length;
  }

  /** @param {number} time @param {number} share Where to put it, if it is out of view. */
  reveal(time, share) {
    if (time < this.start || time > this.end) this.#start = time - share * this.length;
  }

  /** Round times in view. @param {number} most */
  ticks(most) {
    const step = TICKS_MS.find((each) => this.length / each <= most) ?? this.length;
    const times = [];
    for (let time = Math.ceil(this.start / step) * step; time < this.end; time += step) times.push(time);
    return times;
  }
}
