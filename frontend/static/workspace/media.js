/** @import {Task} from "./types.js" */
import { Refusal, persist } from "./api.js";
import { h } from "./dom.js";

/** A task's stills and clip, fetched whole, so that nothing stalls once it is on screen. */
export class Media {
  video = Object.assign(document.createElement("video"), { muted: true, playsInline: true, preload: "auto" });
  /** @type {Map<string, HTMLImageElement>} Those that have arrived, by address. */
  stills = new Map();
  /** @type {Set<string>} Stills that the server no longer gives, since someone has flagged the keyframe. */
  withdrawn = new Set();
  failure = "";
  onChange = () => {};
  /** @type {string[]} */
  #blobs = [];
  #expected;
  #closing = new AbortController();

  /** @param {Task} task @param {number} at The item that is shown first. */
  constructor(task, at) {
    const { time, still } = task.items[at];
    this.video.ariaLabel = "The clip";
    this.video.addEventListener("error", () =>
      this.#fail("This browser cannot play the clip. Step through the stills, or skip."),
    );
    this.#loadClip(task.clip.url, (time - task.segment / 2 - task.clip.start) / 1000);
    /** Settles once there is something to show. */
    this.ready = this.#loadStill(still);
    const others = new Set(task.items.flatMap((item) => [item.before?.still ?? still, item.still]));
    others.delete(still);
    this.#expected = others.size + 1;
    this.ready.then(() => others.forEach((url) => this.#loadStill(url)));
  }

  get complete() {
    return this.stills.size === this.#expected;
  }

  close() {
    // The default reason is an error whose stack would keep the next task alive, and so on for ever.
    this.#closing.abort("closed");
    this.onChange = () => {};
    this.video.removeAttribute("src");
    this.video.load();
    this.#blobs.forEach(URL.revokeObjectURL);
  }

  /** @param {string} url @param {number} start */
  async #loadClip(url, start) {
    try {
      this.video.src = await this.#download(url);
      if (start > 0) this.video.currentTime = start;
    } catch {
      this.#fail("The clip is no longer available. Step through the stills, or skip.");
    }
  }

  /** @param {string} url */
  async #loadStill(url) {
    try {
      const image = Object.assign(new Image(), { alt: "The keyframe", draggable: false });
      const loaded = new Promise((resolve, reject) =>
        Object.assign(image, { onload: resolve, onerror: reject }),
      );
      image.src = await this.#download(url);
      // Decoding ahead saves time on the first still, but would take too much memory for all of them.
      await Promise.all([loaded, this.stills.size || image.decode().catch(() => {})]);
      this.stills.set(url, image);
    } catch {
      this.withdrawn.add(url);
      this.stills.set(url, h("img", { alt: "This keyframe is no longer available. Go on without it." }));
    }
    this.onChange();
  }

  /** @param {string} url */
  async #download(url) {
    const { signal } = this.#closing;
    const blob = await persist(async () => {
      if (signal.aborted) throw new Refusal();
      const response = await fetch(url, { signal });
      if (response.status === 404) throw new Refusal();
      if (!response.ok || response.headers.get("Content-Type")?.startsWith("text/html")) throw new Error();
      return response.blob();
    });
    signal.throwIfAborted();
    const address = URL.createObjectURL(blob);
    this.#blobs.push(address);
    return address;
  }

  /** @param {string} message */
  #fail(message) {
    this.failure = message;
    this.onChange();
  }
}
