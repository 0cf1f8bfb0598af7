/** @import {Keyframe, Reach} from "./types.js" */
import { call, persist } from "../workspace/api.js";

const KEYFRAMES_PER_WINDOW = 30;
const MOST_WINDOWS = 120;

/**
 * @typedef {object} Window Thirty keyframes, or a summary of `stride` times as many.
 * @property {number} stride
 * @property {number} start
 * @property {number} end
 * @property {Keyframe[]} [read] As the server gave them.
 * @property {Keyframe[]} [shown] With the overlays on them.
 * @property {boolean} [sampled]
 * @property {number} age That of its latest request.
 * @property {Promise<void>} [arrival] Of that request.
 * @property {number} used
 */

/** A movie's keyframes, read a window at a time. It fires "change", and "error" if it is refused. */
export class Windows extends EventTarget {
  /** @type {Map<string, Window>} */
  #windows = new Map();
  /** @type {Map<(keyframe: Keyframe) => void, Reach[]>} */
  #overlays = new Map();
  // A window that was asked for at a lower age is out of date.
  #age = 0;
  #turn = 0;
  #underWay = 0;

  /** @param {string} route @param {number} interval @param {boolean} model Whether it is a prediction. */
  constructor(route, interval, model = false) {
    super();
    this.route = route;
    this.interval = interval;
    this.model = model;
  }

  /** Those that have arrived, ends included. @param {number} from @param {number} to */
  between(from, to, stride = 1) {
    return this.around(from, to, stride).filter(({ time }) => from <= time && time <= to);
  }

  /** As `between`, with the rest of the windows at both ends. @param {number} from @param {number} to */
  around(from, to, stride = 1) {
    return this.#held(from, to, stride).flatMap((window) => (window.shown ??= this.#overlaid(window)));
  }

  /** Whether a summary has skipped keyframes. @param {number} from @param {number} to @param {number} stride */
  sampled(from, to, stride) {
    return this.#held(from, to, stride).some((window) => window.sampled);
  }

  /** The keyframe that stands for this time. @param {number} time @returns {Keyframe | undefined} */
  at(time, reach = this.interval / 2) {
    const near = this.between(time - reach, time + reach).filter((each) => time < each.time + reach);
    return near.sort((a, b) => Math.abs(a.time - time) - Math.abs(b.time - time))[0];
  }

  /** @param {number} from @param {number} to */
  async load(from, to) {
    await Promise.all(this.#covering(from, to, 1).map((window) => this.#read(window)));
  }

  /**
   * Call on every draw for what is in view. It asks for a little at a time, so a drag leaves no backlog.
   * @param {number} from @param {number} to @param {number} stride @param {number} mostUnderWay
   * @returns {boolean} Whether it has all arrived.
   */
  need(from, to, stride, mostUnderWay) {
    const windows = this.#covering(from, to, stride);
    for (const window of windows) if (this.#underWay < mostUnderWay) this.#read(window).catch(() => {});
    return windows.every((window) => window.read);
  }

  /** Call before a draw says what it needs. */
  nextTurn() {
    this.#turn++;
    if (this.#windows.size > MOST_WINDOWS) this.#forget((window) => window.used < this.#turn - 1);
  }

  /** Reads the keyframes in use again, and forgets the others. */
  async reread() {
    this.#age++;
    this.#forget((window) => window.used < this.#turn);
    // One summary at a time, so that edits and footage need not wait for the server.
    const inUse = [...this.#windows.values()];
    await Promise.all(inUse.map((window) => window.stride === 1 && this.#read(window)));
    for (const window of inUse) await this.#read(window);
  }

  /**
   * Shows a change before the server has it, until the function that this returns is called.
   * @param {(keyframe: Keyframe) => void} change Given a copy of each keyframe, again after every reading.
   * @param {Reach[]} reaches It changes nothing outside these, and treats alike those between their ends.
   */
  overlay(change, reaches) {
    this.#overlays.set(change, reaches);
    this.#overlaysChanged();
    return () => {
      if (this.#overlays.delete(change)) this.#overlaysChanged();
    };
  }

  changed() {
    this.dispatchEvent(new Event("change"));
  }

  #overlaysChanged() {
    for (const window of this.#windows.values()) window.shown = undefined;
    this.changed();
  }

  /** @param {Window} window */
  #overlaid({ read = [], start, end }) {
    const reaches = [...this.#overlays.values()].flat().filter((r) => r.first < end && start <= r.last);
    if (!reaches.length) return read;
    const cuts = reaches.flatMap(({ first, last }) => [first, last + this.interval]).sort((a, b) => a - b);
    const copies = read
      .flatMap((keyframe) => parted(keyframe, cuts, this.interval))
      .map((keyframe) => ({ ...keyframe, boxes: keyframe.boxes.map((each) => ({ ...each })) }));
    for (const change of this.#overlays.keys()) for (const copy of copies) change(copy);
    return copies;
  }

  /** @param {(window: Window) => boolean} unwanted */
  #forget(unwanted) {
    for (const [key, window] of this.#windows) if (unwanted(window)) this.#windows.delete(key);
  }

  /** @param {number} from @param {number} to @param {number} stride */
  #held(from, to, stride) {
    return [...this.#windows.values()]
      .filter((window) => window.stride === stride && window.start <= to && from < window.end)
      .sort((a, b) => a.start - b.start);
  }

  /** @param {number} from @param {number} to @param {number} stride */
  #covering(from, to, stride) {
    const length = KEYFRAMES_PER_WINDOW * stride * this.interval;
    const windows = [];
    for (let start = Math.floor(Math.max(from, 0) / length) * length; start <= to; start += length) {
      const key = `${stride} ${start}`;
      const window = this.#windows.get(key) ?? { stride, start, end: start + length, age: -1, used: 0 };
      window.used = this.#turn;
      this.#windows.set(key, window);
      windows.push(window);
    }
    return windows;
  }

  /** @param {Window} window */
  #read(window) {
    const age = this.#age;
    if (window.age < age || !window.arrival) {
      window.age = age;
      window.arrival = this.#fetch(window, age);
    }
    return window.arrival;
  }

  /** @param {Window} window @param {number} age @returns {Promise<void>} */
  async #fetch(window, age) {
    const stretch = `start=${window.start}&end=${window.end}&stride=${window.stride}`;
    const address = `${this.route}${this.route.includes("?") ? "&" : "?"}${stretch}`;
    this.#underWay++;
    /** @type {{keyframes: Keyframe[], sampled?: boolean}} */
    const { keyframes, sampled } = await persist(() => call(address))
      .catch((error) => {
        this.dispatchEvent(new ErrorEvent("error", { message: error.message }));
        throw error;
      })
      .finally(() => this.#underWay--);
    if (age < window.age) return window.arrival;
    Object.assign(window, { read: keyframes, shown: undefined, sampled });
    this.changed();
  }
}

/** Parts a summary's run of keyframes, so that one begins at each cut. @param {Keyframe} keyframe
 * @param {number[]} cuts In order. @param {number} interval @returns {Keyframe[]} */
function parted(keyframe, cuts, interval) {
  const { time, last = time } = keyframe;
  if (last === time) return [keyframe];
  const starts = [time, ...new Set(cuts.filter((cut) => time < cut && cut <= last))];
  return starts.map((start, index) => ({
    ...keyframe,
    time: start,
    last: Math.max(start, (starts[index + 1] ?? last + interval) - interval),
  }));
}
