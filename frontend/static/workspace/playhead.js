const FIRST_PATIENCE_MS = 2000;

/** A video's position in seconds, which can be set at any moment and does not get stuck. */
export class Playhead {
  /** @type {number | null} Where to go once the video can seek. */
  #wanted = null;
  #last = { seconds: -1, since: 0 };
  #patience = FIRST_PATIENCE_MS;

  /** @param {HTMLVideoElement} video */
  constructor(video) {
    this.video = video;
  }

  get seconds() {
    return this.#wanted ?? this.video.currentTime;
  }

  set seconds(seconds) {
    this.#wanted = seconds;
    this.#seekIfFree();
  }

  /** Call on every frame. @param {boolean} playing Whether the video is meant to be moving. */
  update(playing) {
    this.#seekIfFree();
    const { video, seconds } = this;
    const now = performance.now();
    const expected = (playing || video.seeking) && video.readyState >= video.HAVE_METADATA;
    if (!expected || seconds !== this.#last.seconds) this.#last = { seconds, since: now };
    else if (now - this.#last.since > this.#patience) {
      // The whole clip is in memory, so it is the decoder that has stopped, or else is very slow.
      this.#patience *= 2;
      this.#wanted = seconds;
      video.load();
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
