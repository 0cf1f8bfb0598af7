// Sheets turn by themselves. That accepts nothing: those that have gone by wait for the user's next Enter.

/** @import {BoxSheet} from "./sheet.js" */
import { h } from "../dom.js";
import { button, cluster, commandsFor } from "../keys.js";
import { settings } from "../player.js";
import { say } from "../shell.js";
import * as store from "../store.js";

// A sheet stays long enough to find one's place on it, and then for a look at each still and each box.
const [FINDING_MS, LOOK_MS] = [500, 200];
// An Enter that comes this soon after a turn was meant for the sheet before.
const LATE_MS = 600;
// Since the user's last sign: a new run starts by itself within the first, and after the second they were away.
const [PRESENT_MS, AWAY_MS] = [10_000, 30_000];
// Once this many stills have gone by, the next sheet waits for a key.
const MOST_PASSED = 10;
const PLAYING_ON = ["go", "slower", "faster"];

let lastPress = 0;
let enterHeld = false;
for (const type of ["keydown", "click"]) addEventListener(type, () => (lastPress = Date.now()), true);
addEventListener("keydown", ({ key }) => (enterHeld = key === "Enter"), true);
for (const type of ["keyup", "blur"]) addEventListener(type, () => (enterHeld = false), true);
addEventListener("blur", () => (lastPress = 0));

/** Times the sheet on screen, and remembers the keyframes that have gone by. */
export class Turning {
  /** Shows how long the sheet has left. */
  element = h("div", { class: "time-left" });
  /** Whether the user has done nothing since the run came up. */
  untouched = true;
  playing = Date.now() - lastPress < PRESENT_MS;
  justTurned = false;
  /** @type {Map<number, string>} Each with its boxes as they were shown. */
  #passed = new Map();
  /** @type {Animation | undefined} */
  #timer;
  #lastSign = Date.now();
  #closing = new AbortController();

  /** @param {BoxSheet} sheet @param {() => void} onChange */
  constructor(sheet, onChange) {
    this.sheet = sheet;
    this.onChange = onChange;
    const options = { signal: this.#closing.signal, capture: true };
    for (const type of ["keydown", "click", "visibilitychange"])
      addEventListener(type, (event) => this.#notice(event), options);
    addEventListener("blur", (event) => event.target === window && this.#notice(event), options);
    addEventListener("keyup", () => this.#timer && onChange(), options);
    addEventListener("pointermove", (event) => this.#point(event), options);
  }

  /** Whether a sheet that is ready turns by itself. */
  get turns() {
    return this.playing && !this.paused && this.#passed.size < MOST_PASSED;
  }

  get enterHeld() {
    return enterHeld;
  }

  /** The user's choice to turn every sheet by hand. @returns {boolean} */
  get paused() {
    return store.read("sheetsPaused") ?? matchMedia("(prefers-reduced-motion: reduce)").matches;
  }

  /** The keyframes that have gone by, and have neither changed nor come into doubt since. */
  get passed() {
    const { sheet } = this;
    return [...this.#passed.keys()].filter(
      (index) => this.#passed.get(index) === JSON.stringify(sheet.frames[index]) && !sheet.stopsAt(index),
    );
  }

  togglePause() {
    this.playing = this.paused;
    store.write("sheetsPaused", !this.paused);
  }

  controls() {
    return [
      button("pause", "Turn by hand", { "aria-pressed": this.paused }),
      !this.paused && cluster(`${settings.speed}×`, "slower", "faster"),
    ];
  }

  /** @param {number[]} indices The keyframes on the sheet that have yet to be looked at. @param {() => void} turn */
  read(indices, turn) {
    const { frames } = this.sheet;
    const looks = indices.reduce((sum, index) => sum + 1 + frames[index].boxes.length, 0);
    this.wait((FINDING_MS + LOOK_MS * looks) / settings.speed, () => {
      for (const index of indices) this.#passed.set(index, JSON.stringify(frames[index]));
      this.#lastSign = Date.now();
      this.justTurned = true;
      setTimeout(() => {
        this.justTurned = false;
        this.onChange();
      }, LATE_MS);
      turn();
    });
  }

  /** A wait that has begun goes on. @param {number} duration @param {() => void} then */
  wait(duration, then) {
    this.#timer ??= this.element.animate({ scale: ["1 1", "0 1"] }, duration);
    this.#timer.effect?.updateTiming({ duration });
    this.#timer.onfinish = () => {
      this.cancel();
      if (document.querySelector("dialog[open]")) this.stop();
      else then();
      this.onChange();
    };
  }

  cancel() {
    if (this.#timer) this.#timer.onfinish = null;
    this.#timer?.cancel();
    this.#timer = undefined;
  }

  /** Nothing moves on until the next Enter. */
  stop() {
    this.playing = this.untouched = false;
  }

  /** Forgets what has gone by, once it is accepted or is to be shown again. @param {boolean} playing */
  restart(playing) {
    this.cancel();
    this.#passed.clear();
    this.playing = playing;
  }

  close() {
    this.cancel();
    this.#closing.abort();
  }

  /** @param {Event} event */
  #notice(event) {
    if (event instanceof KeyboardEvent && event.repeat) return;
    const commands =
      event instanceof KeyboardEvent
        ? commandsFor(event, "boxes").bound
        : [event.target instanceof Element && event.target.closest("[data-do]")?.getAttribute("data-do")];
    this.#noteSign();
    this.untouched = false;
    this.playing &&= commands.some((name) => name && PLAYING_ON.includes(name));
    if (this.#timer) this.onChange();
  }

  /** Someone who is reaching for a still gets the sheet's time afresh. @param {PointerEvent} event */
  #point({ target }) {
    this.#noteSign();
    if (this.#timer && target instanceof Element && target.closest(".stills, .close-ups"))
      this.#timer.currentTime = 0;
  }

  #noteSign() {
    const away = Date.now() - this.#lastSign > AWAY_MS && this.#passed.size > 0;
    this.#lastSign = Date.now();
    if (!away) return;
    this.restart(false);
    say("You were away, so the sheets that went by will be shown again.");
    this.onChange();
  }
}
