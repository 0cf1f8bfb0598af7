/** @import {Commands} from "./types.js" */
/** @import {Assignment} from "./assignment.js" */
import { clamp } from "./geometry.js";
import { button, cluster } from "./keys.js";

const SPEEDS = [0.25, 0.5, 1, 1.5, 2, 3];
const SLOWEST_REDRAW_HZ = 20;
const FIRST_PATIENCE_MS = 2000;
// These last from one task to the next.
export const settings = { speed: 1, sound: false };

/** @type {Commands} */
export const settingCommands = {
  slower: () => changeSpeed(-1),
  faster: () => changeSpeed(1),
  sound: () => void (settings.sound = !settings.sound),
};

export function settingControls() {
  return [
    cluster(`${settings.speed}×`, "slower", "faster"),
    button("sound", "Sound", { "aria-pressed": settings.sound }),
  ];
}

/** @type {WeakMap<HTMLVideoElement, boolean>} Whether the browser has granted each its sound, or refused it. */
const audible = new WeakMap();

/**
 * Call during a key press or a click. Safari lets a video play with sound only once it was started in one.
 * @param {Assignment[]} assignments
 */
export function allowSound(assignments) {
  for (const { video } of assignments.map(({ media }) => media)) {
    if (!settings.sound || audible.get(video)) continue;
    const { paused } = video;
    audible.set(video, true);
    video.muted = false;
    video.play().catch(() => {});
    if (paused) video.pause();
  }
}

/** A video's position in seconds, which can be set at any moment and does not get stuck. */
export class Playhead {
  /** @type {number | null} Where to go once the video can seek. */
  #wanted = null;
  #last = { seconds: -1, since: 0 };
  #patience = FIRST_PATIENCE_MS;

  /** @param {HTMLVideoElement} video @param {() => void} reload Starts its decoder afresh. */
  constructor(video, reload = () => video.load()) {
    this.video = video;
    this.reload = reload;
  }

  get seconds() {
    return this.#wanted ?? this.video.currentTime;
  }

  set seconds(seconds) {
    this.#wanted = seconds;
    this.#seekIfFree();
  }

  /** Whether the picture shows the position that was last set. */
  get arrived() {
    const { video } = this;
    return this.#wanted === null && !video.seeking && video.readyState >= video.HAVE_CURRENT_DATA;
  }

  /** Call on every frame. @param {boolean} playing Whether the video is meant to be moving. */
  update(playing) {
    this.#seekIfFree();
    const { video, seconds } = this;
    const now = performance.now();
    const expected = (playing || video.seeking) && video.readyState >= video.HAVE_METADATA;
    if (!expected || seconds !== this.#last.seconds) this.#last = { seconds, since: now };
    else if (now - this.#last.since > this.#patience) {
      // The footage is in memory, so it is the decoder that has stopped, or else is very slow.
      this.#patience *= 2;
      this.#wanted = seconds;
      this.reload();
    }
  }

  /** Time in which the video was held on purpose is no sign of trouble. */
  rest() {
    this.#last.seconds = -1;
  }

  // Chromium can stall for good if a seek is interrupted by a second, and a third returns to the first.
  #seekIfFree() {
    const { video } = this;
    if (this.#wanted === null || video.seeking || video.readyState < video.HAVE_METADATA) return;
    video.currentTime = this.#wanted;
    this.#wanted = null;
  }
}

/** Plays a task's clip: round and round the current keyframe's segment, or on along the run. */
export class Player {
  running = false;
  paused = false;
  #looped = false;
  #frame = 0;
  #shown = -1;
  #playhead;

  /** @param {Assignment} assignment @param {(time: number) => void} onFrame Given the time in the movie, on every frame. */
  constructor(assignment, onFrame) {
    this.assignment = assignment;
    this.video = assignment.media.video;
    this.#playhead = new Playhead(this.video);
    this.onFrame = onFrame;
    document.addEventListener("visibilitychange", this.#holdStill);
    this.#frame = requestAnimationFrame(this.#tick);
  }

  get time() {
    return this.assignment.task.clip.start + this.#playhead.seconds * 1000;
  }

  /** The current keyframe's segment, as far as the clip has it, and clear of flagged keyframes. */
  get segment() {
    const { item, task, flagged } = this.assignment;
    let [start, end] = [item.time - task.segment / 2, item.time + task.segment / 2];
    for (const { time } of flagged) {
      if (time < item.time) start = Math.max(start, time + task.interval / 2);
      if (time > item.time) end = Math.min(end, time - task.interval / 2);
    }
    return [start, end].map((time) => clamp(time, task.clip.start, task.clip.end));
  }

  /** Loops the current keyframe, from wherever the clip has got to. */
  hold() {
    this.running = false;
  }

  /** Loops the current keyframe from the start of its segment. */
  restart() {
    this.running = this.#looped = false;
    this.#seek(this.paused ? this.assignment.item.time : this.segment[0]);
  }

  playOn() {
    // The lead-in has been watched already.
    if (this.#looped && this.time < this.assignment.item.time) this.#seek(this.assignment.item.time);
    this.running = true;
    this.paused = this.#looped = false;
  }

  close() {
    cancelAnimationFrame(this.#frame);
    document.removeEventListener("visibilitychange", this.#holdStill);
    this.video.pause();
  }

  /** @type {Commands} */
  commands = {
    pause: () => {
      this.paused = !this.paused;
      // The next frame may be late, and the clip would move on from where the next key puts it.
      if (this.paused) this.video.pause();
    },
    frameBack: () => this.#step(-1),
    frameForward: () => this.#step(1),
    ...settingCommands,
  };

  controls() {
    return [
      button("pause", "Pause", { "aria-pressed": this.paused }),
      cluster("Frame", "frameBack", "frameForward"),
      ...settingControls(),
    ];
  }

  /** @param {number} frames */
  #step(frames) {
    const [start, end] = this.segment;
    this.paused = true;
    this.running = false;
    this.video.pause();
    this.#seek(clamp(this.time + (frames * 1000) / this.assignment.task.movie.fps, start, end));
  }

  /** @param {number} time */
  #seek(time) {
    this.#playhead.seconds = (time - this.assignment.task.clip.start) / 1000;
  }

  // A hidden tab gets no frames, and what it played would pass for seen.
  #holdStill = () => {
    this.video.pause();
    this.#playhead.rest();
  };

  #tick = () => {
    this.#frame = requestAnimationFrame(this.#tick);
    const { video } = this;
    video.muted = !settings.sound || audible.get(video) === false;
    video.playbackRate = settings.speed;
    this.#playhead.update(!this.paused);
    this.#blur();
    if (video.readyState < video.HAVE_METADATA) return;
    // The screen refreshes more often than most clips change, and redrawing for nothing drains a laptop.
    const shown = Math.floor(
      this.#playhead.seconds * Math.max(this.assignment.task.movie.fps, SLOWEST_REDRAW_HZ),
    );
    if (shown !== this.#shown || video.ended) this.onFrame(this.time);
    this.#shown = shown;
    const [start, end] = this.segment;
    if (this.paused) return video.pause();
    if (!this.running && (video.ended || this.time > end || this.time < start - 100)) {
      this.#looped = true;
      this.#seek(start);
    }
    if (video.paused && !video.ended)
      video.play().catch(({ name }) => name === "NotAllowedError" && audible.set(video, false));
  };

  #blur() {
    const { assignment, video } = this;
    const flagged = assignment.hides(assignment.item.time) || assignment.hides(this.time);
    // The frame from before a seek stays on screen until the seek ends.
    if (flagged || !video.seeking) video.classList.toggle("blurred", flagged);
  }
}

/** @param {number} step */
function changeSpeed(step) {
  settings.speed = SPEEDS[SPEEDS.indexOf(settings.speed) + step] ?? settings.speed;
}
