/** @import {Outline, Stretch} from "./types.js" */
/** @import {Store} from "./store.js" */
import { clamp } from "../workspace/geometry.js";
import { Playhead, settings } from "../workspace/player.js";
import { Stream } from "./stream.js";

// How much to hold beyond the playhead. A decoder needs a few frames after the one that it shows.
const AHEAD_MS = { paused: 600, playing: 8000 };
// Frames begin on whole milliseconds, and a browser rounds a time down.
const INTO_FRAME_MS = 0.25;

/** Plays the whole movie, and passes over what may not be shown. */
export class MoviePlayer {
  video = Object.assign(document.createElement("video"), { playsInline: true, ariaLabel: "The movie" });
  time = 0;
  playing = false;
  /** @type {Stretch | undefined} The frame that is on screen. It lags behind `time` during a seek. */
  frame;
  /** Whether the playhead has been moved, and the element has yet to be told. */
  #moved = true;
  /** @type {number | undefined} Where the element is on its way to. It gets there before it is sent on. */
  #target;
  #playhead = new Playhead(this.video, () => this.#stream.reload());
  /** @type {number | undefined} When the frame that the browser last presented begins. */
  #presented;
  /** @type {Outline | undefined} */
  #outline;
  #stream;

  /** @param {Store} store @param {() => void} onChange Must lead to a call of `update`. */
  constructor(store, onChange) {
    this.store = store;
    this.onChange = onChange;
    this.#stream = new Stream(this.video, store.movie, () => this.#changed());
    for (const event of ["seeked", "loadeddata", "ended"]) this.video.addEventListener(event, onChange);
    document.addEventListener("visibilitychange", () => {
      this.pause();
      this.#playhead.rest();
    });
    /** @type {VideoFrameRequestCallback} */
    const present = (_, { mediaTime }) => {
      this.#presented = Math.round(mediaTime * 1000);
      this.video.requestVideoFrameCallback(present);
    };
    this.video.requestVideoFrameCallback(present);
  }

  /** Whether there is footage to show at the playhead. */
  get hasFootage() {
    return Boolean(this.#stream.stretchAt(this.#footageTime));
  }

  get failure() {
    return this.#stream.failure;
  }

  /** Whether the picture has yet to catch up with the playhead. */
  get seeking() {
    return this.#seeking && this.hasFootage && !this.failure;
  }

  /** @param {number} time */
  seek(time) {
    const { start, end } = this.store.outline;
    this.time = clamp(Math.round(time), start, end);
    this.#moved = true;
    this.#presented = undefined;
    this.#changed();
  }

  play() {
    this.playing = true;
    if (this.#onward(this.time) === undefined) this.seek(this.#onward(0) ?? this.time);
    this.#changed();
  }

  pause() {
    if (!this.playing) return;
    this.update();
    this.playing = false;
    // By now the element may have moved on from the frame that the playhead is in.
    this.seek(this.time);
  }

  /** @param {1 | -1} way */
  stepFrame(way) {
    this.pause();
    const usual = 1000 / (this.store.movie.fps || 25);
    const frame = this.#frameAround(this.#footageTime, usual);
    if (!frame) return this.seek(this.time + way * usual);
    this.seek(way > 0 ? frame.end : (this.#frameAround(frame.start - 1, usual)?.start ?? frame.start - 1));
  }

  /** Call on every animation frame while it plays or seeks. */
  update() {
    const { video } = this;
    this.#followOutline();
    if (this.playing && !this.#seeking) this.#advance();
    if (this.playing && !this.#stream.stretchAt(this.time)) this.#passOver();
    const time = this.#footageTime;
    this.#steer(time);
    if (!this.#seeking) this.frame = this.#stream.frameAt(this.#onScreen(time)) ?? this.frame;
    if (!this.hasFootage || this.failure) this.frame = undefined;
    if (this.failure) [this.playing, this.#moved] = [false, true];

    video.muted = !settings.sound;
    video.playbackRate = settings.speed;
    if (!this.playing || this.#seeking) video.pause();
    else if (video.paused && !video.ended) video.play().catch(() => {}); // refused if a pause overtakes it
  }

  /** At the movie's very end, its last frame stays on screen. */
  get #footageTime() {
    return this.time === this.store.outline.playable[1] ? this.time - 1 : this.time;
  }

  get #seeking() {
    return this.#moved || this.#target !== undefined;
  }

  /** Sends the element to the playhead, once the footage there has come. @param {number} time */
  #steer(time) {
    const stream = this.#stream;
    if (this.failure || !stream.stretchAt(this.#target ?? time)) this.#target = undefined;
    if (this.#target !== undefined && this.#playhead.arrived) {
      this.frame = stream.frameAt(this.#target);
      this.#target = undefined;
    }
    const needed = this.#target ?? time;
    const playsOn = this.playing && needed === time;
    stream.want(needed, playsOn ? AHEAD_MS.playing * Math.max(settings.speed, 1) : AHEAD_MS.paused);
    if (this.#moved && this.#target === undefined && stream.frameAt(time)) {
      this.#playhead.seconds = (time + INTO_FRAME_MS) / 1000;
      [this.#moved, this.#target] = [false, time];
    }
    // Waiting for the network is no sign that the decoder has stuck.
    const end = stream.stretchAt(needed)?.end ?? needed;
    if (!stream.frameAt(Math.min(needed + AHEAD_MS.paused, end) - 1)) this.#playhead.rest();
    this.#playhead.update(this.playing && !this.#seeking);
  }

  #changed() {
    this.update();
    this.onChange();
  }

  #followOutline() {
    if (this.#outline === this.store.outline) return;
    this.#outline = this.store.outline;
    if (!this.#stream.follow(this.#outline)) return;
    this.frame = this.#target = undefined;
    this.#moved = true;
  }

  #advance() {
    const time = Math.floor(this.#playhead.seconds * 1000);
    // Sound can outlast the last picture by a packet.
    this.time = Math.min(this.video.ended ? time + 1 : time, this.#stream.stretchAt(this.time)?.end ?? time);
    if (this.video.ended) this.#moved = true;
  }

  #passOver() {
    const onward = this.#onward(this.time);
    this.playing = onward !== undefined;
    this.time = onward ?? this.time;
    this.#moved = true;
  }

  /** The first time from this one on that has footage. @param {number} time */
  #onward(time) {
    const stretch = this.#stream.stretches.find(({ end }) => time < end);
    return stretch && Math.max(stretch.start, time);
  }

  /** While it plays, the clock runs a little ahead of the picture. @param {number} time */
  #onScreen(time) {
    const presented = this.playing ? this.#presented : undefined;
    return presented !== undefined && Math.abs(presented - time) < 1000 ? presented : time;
  }

  /** A frame that spans two parts is stored in both, and counts once. @param {number} time @param {number} usual */
  #frameAround(time, usual) {
    const frame = this.#stream.frameAt(time);
    if (!frame) return undefined;
    const { playable } = this.store.outline;
    const atBorder = (/** @type {number} */ edge) => (edge - playable[0]) % this.store.movie.part === 0;
    const short = frame.end - frame.start < Math.floor(usual);
    if (short && atBorder(frame.end)) return { ...frame, end: frame.start + Math.ceil(usual) };
    if (short && atBorder(frame.start))
      return {
        ...frame,
        start: this.#stream.frameAt(frame.start - 1)?.start ?? frame.end - Math.floor(usual),
      };
    return frame;
  }
}
