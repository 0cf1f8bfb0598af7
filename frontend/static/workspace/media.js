/** @import {Task} from "./types.js" */
import { download } from "./api.js";
import { h } from "./dom.js";

// The next task is often about someone else on the same keyframes.
const KEPT_STILLS = 90;
/** @type {Map<string, Blob>} The last that came several to a request, which the browser cannot cache apart. */
const kept = new Map();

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

  /**
   * @param {Task} task @param {number} at The item that is shown first.
   * @param {boolean} ahead Nobody is waiting for it, so its first still can come with the others.
   */
  constructor(task, at, ahead = false) {
    const { time, still } = task.items[at];
    this.video.ariaLabel = "The clip";
    this.video.addEventListener("error", () =>
      this.#fail("This browser cannot play the clip. Step through the stills, or skip."),
    );
    this.#loadClip(task.clip.url, (time - task.segment / 2 - task.clip.start) / 1000);
    const shown = task.items.flatMap((item) => (item.before ? [item.before, item] : [item]));
    const times = new Map(shown.map((keyframe) => [keyframe.still, keyframe.time]));
    this.#expected = times.size;
    const all = ahead ? this.#downloadStills(task.movie.id, times) : undefined;
    /** Settles once there is something to show. */
    this.ready = all ? all.then((blobs) => this.#loadStill(still, blobs.get(still))) : this.#loadStill(still);
    this.ready.then(async () => {
      times.delete(still);
      const blobs = await (all ?? this.#downloadStills(task.movie.id, times));
      for (const url of times.keys()) this.#loadStill(url, blobs.get(url));
    });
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
      this.video.src = this.#address(
        await download(url, this.#closing.signal, (response) => response.blob()),
      );
      if (start > 0) this.video.currentTime = start;
    } catch {
      this.#fail("The clip is no longer available. Step through the stills, or skip.");
    }
  }

  /**
   * In one request. What it does not bring has to be asked for alone.
   * @param {number} movie @param {Map<string, number>} stills Their times, by address.
   */
  async #downloadStills(movie, stills) {
    const missing = [...stills].filter(([url]) => !kept.has(url)).map(([, time]) => time);
    if (missing.length > 1) {
      const url = `/media/movies/${movie}/stills/${Math.min(...missing)}-${Math.max(...missing) + 1}`;
      const files = await download(url, this.#closing.signal, (response) => response.formData()).catch(
        () => new FormData(),
      );
      files.forEach((file, address) => kept.set(address, /** @type {Blob} */ (file)));
    }
    const blobs = new Map([...stills.keys()].map((url) => [url, kept.get(url)]));
    for (const url of [...kept.keys()].slice(0, -KEPT_STILLS)) kept.delete(url);
    return blobs;
  }

  /** @param {string} url @param {Blob} [blob] It, if it is here already. */
  async #loadStill(url, blob) {
    try {
      const image = Object.assign(new Image(), { alt: "The keyframe", draggable: false });
      const loaded = new Promise((resolve, reject) =>
        Object.assign(image, { onload: resolve, onerror: reject }),
      );
      image.src = this.#address(
        blob ?? (await download(url, this.#closing.signal, (response) => response.blob())),
      );
      // Decoding ahead saves time on the first still, but would take too much memory for all of them.
      await Promise.all([loaded, this.stills.size || image.decode().catch(() => {})]);
      this.stills.set(url, image);
    } catch {
      this.withdrawn.add(url);
      this.stills.set(url, h("img", { alt: "This keyframe is no longer available. Go on without it." }));
    }
    this.onChange();
  }

  /** @param {Blob} blob */
  #address(blob) {
    this.#closing.signal.throwIfAborted();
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
