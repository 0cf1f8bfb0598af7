/** @import {Draft, Item, Task} from "./types.js" */
import { Media } from "./media.js";
import * as store from "./store.js";
import { vocabulary } from "./vocabulary.js";

// A longer gap between actions is a break, and does not count as time worked.
const LONGEST_PAUSE_MS = 60000;

/** A task in hand: its stored draft, its media and its undo history. */
export class Job {
  /** @type {{work: unknown, at: number}[]} */
  #history = [];
  #lastActive = 0;

  /** @param {Draft} draft @param {Media} [media] */
  constructor(draft, media = new Media(draft.task, draft.at)) {
    this.draft = draft;
    this.task = draft.task;
    this.media = media;
    this.ready = Promise.allSettled([media.ready, vocabulary.cover(draft.task)]);
  }

  /** @param {Task} task @param {string} queue */
  static begin(task, queue) {
    const seen = task.items.map(() => false);
    const blank = { corrects: null, work: null, at: 0, seconds: 0, edited: false, savedAt: 0 };
    return new Job({ ...blank, key: store.newKey(), queue, task, seen });
  }

  get item() {
    return this.task.items[this.draft.at];
  }

  /** The current keyframe's still, once it has arrived. */
  get still() {
    return this.media.stills.get(this.item.still);
  }

  /** @param {Item} item Whether it cannot be shown, and so must not be answered. */
  withdrawn({ still, before }) {
    return this.media.withdrawn.has(still) || this.media.withdrawn.has(before?.still);
  }

  /** Call before changing the work, so that the change can be undone. */
  checkpoint() {
    this.#history.push({ work: structuredClone(this.draft.work), at: this.draft.at });
    this.draft.edited = true;
  }

  undo() {
    const earlier = this.#history.pop();
    Object.assign(this.draft, earlier);
    return Boolean(earlier);
  }

  startClock() {
    this.#lastActive = performance.now();
  }

  save() {
    const worked = Math.min(performance.now() - this.#lastActive, LONGEST_PAUSE_MS);
    this.startClock();
    this.draft.seconds = Math.round(this.draft.seconds * 1000 + worked) / 1000;
    this.draft.savedAt = Date.now();
    store.write(`draft:${this.draft.key}`, this.draft);
  }

  forget() {
    store.erase(`draft:${this.draft.key}`);
  }
}
