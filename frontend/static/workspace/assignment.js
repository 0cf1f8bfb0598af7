/** @import {Answer, Draft, Flag, Item, Submission, Task} from "./types.js" */
import { Media } from "./media.js";
import * as store from "./store.js";
import { vocabulary } from "./vocabulary.js";

// A longer gap between actions is a break, and does not count as time worked.
const LONGEST_PAUSE_MS = 60000;
// Of undo history, in characters. All of a site's storage is a few million.
const LONGEST_HISTORY = 300000;

/** @param {Task} task @param {string} queue @returns {Draft} */
export function newDraft(task, queue) {
  const blank = { corrects: null, work: null, at: 0, seconds: 0, edited: false, savedAt: 0 };
  return { ...blank, key: store.newKey(), queue, task, seen: task.items.map(() => false) };
}

/** @param {Draft} draft @returns {{flag: Flag | null}[]} Its work on each keyframe. */
export function entriesOf({ work }) {
  return work?.steps ?? work ?? [];
}

/** @param {Draft} draft Takes it out of storage. */
export function forget({ key }) {
  store.erase(`draft:${key}`);
  store.erase(`history:${key}`);
}

/** @returns {Submission | null} */
export function lastSubmission() {
  return store.read("last");
}

/** @param {string} key A refused submission's, which has been discarded or opened to be fixed. */
export function forgetSubmission(key) {
  if (lastSubmission()?.draft.key === key) store.erase("last");
}

/** @param {Submission} submission @returns {Draft} */
export function correctionOf({ draft, answers }) {
  const { items } = draft.task;
  const entries = entriesOf(draft);
  return {
    ...draft,
    corrects: draft.key,
    seconds: 0,
    edited: false,
    sent: items.map(({ round }, index) =>
      answers.some((answer) => answer.round === round)
        ? structuredClone(entries[index])
        : (draft.sent?.[index] ?? null),
    ),
    flagged: items.filter((_, index) => entries[index].flag === "content").map(({ round }) => round),
  };
}

/** @param {Draft} draft @param {number[]} rounds Those that had changed by the time it arrived. @returns {Draft} */
export function remainderOf(draft, rounds) {
  return { ...draft, key: store.newKey(), rounds, edited: true, seconds: 0 };
}

/** A task in hand: its stored draft, its media and its undo history. */
export class Assignment {
  /** The checker's epoch and the time, when the server last described it. */
  epoch = -1;
  checkedAt = 0;
  /** The user asked for it back, and so must be told if it has gone. */
  reopened = false;
  /** @type {string[]} What the draft was before each edit, as JSON. */
  #history;
  #lastActive = 0;

  /** @param {Draft} draft @param {Media} [media] */
  constructor(draft, media = new Media(draft.task, draft.at)) {
    this.draft = draft;
    this.task = draft.task;
    this.media = media;
    this.ready = Promise.allSettled([media.ready, vocabulary.cover(draft.task)]);
    this.#history = store.read(`history:${draft.key}`) ?? [];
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

  /** The items that the user has flagged as blocked or inappropriate. */
  get flagged() {
    return this.task.items.filter((_, index) => entriesOf(this.draft)[index]?.flag === "content");
  }

  /** @param {number} time Whether the footage then belongs to one of those. */
  hides(time) {
    return this.flagged.some((item) => Math.abs(item.time - time) < this.task.interval / 2);
  }

  /** @param {Answer[]} finished @returns What to submit, and how many keyframes that leaves unanswered. */
  sendable(finished) {
    const rounds = this.task.items.filter((item) => !this.withdrawn(item)).map(({ round }) => round);
    const answers = finished.filter(({ round }) => rounds.includes(round));
    const left = rounds.length - answers.length;
    // A flag that was cleared is taken back even where there is no answer to put in its place.
    for (const { round } of this.task.items) {
      const dealtWith = [...answers, ...this.flagged].some((each) => each.round === round);
      if (this.draft.flagged?.includes(round) && !dealtWith) answers.push({ round, unflag: true });
    }
    return { answers, left };
  }

  /** Call before changing the work, so that the change can be undone. */
  checkpoint() {
    const { work, at, edited, seen } = this.draft;
    // Boxes are accepted by a key. Elsewhere a keyframe is seen by watching it, which cannot be undone.
    this.#history.push(JSON.stringify({ work, at, edited, ...(this.task.stage === "boxes" && { seen }) }));
    this.draft.edited = true;
    this.#storeHistory();
  }

  undo() {
    const earlier = this.#history.pop();
    if (earlier) Object.assign(this.draft, JSON.parse(earlier));
    this.#storeHistory();
    return Boolean(earlier);
  }

  startClock() {
    this.#lastActive = performance.now();
  }

  save() {
    const worked = Math.min(performance.now() - this.#lastActive, LONGEST_PAUSE_MS);
    this.startClock();
    this.draft.seconds = Math.round(this.draft.seconds * 1000 + worked) / 1000;
    this.store();
  }

  store() {
    this.draft.savedAt = Date.now();
    store.write(`draft:${this.draft.key}`, this.draft);
  }

  #storeHistory() {
    let room = LONGEST_HISTORY;
    const oldest = this.#history.findLastIndex((step) => (room -= step.length) < 0) + 1;
    store.write(`history:${this.draft.key}`, this.#history.slice(oldest));
  }
}
