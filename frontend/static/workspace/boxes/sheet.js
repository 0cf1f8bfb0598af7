/** @import {Answer, Box, Doubt, Flag, Item} from "../types.js" */
/** @import {Assignment} from "../assignment.js" */
import { lastSubmission } from "../assignment.js";
import { iou } from "../geometry.js";

/**
 * @typedef {object} Drawn
 * @property {number | null} id Null for one that was added here.
 * @property {Box} box
 * @property {boolean} [disputed]
 * @property {boolean} [filled] By the model, from the keyframes around it.
 * @property {number} [trail] Shared by a box that was added and those that follow from it.
 * @property {boolean} [followed] It was placed by following or copying, and nobody has moved it.
 * @property {boolean} [waiting] It has yet to be followed.
 * @property {boolean} [lost] Its person could be followed no further.
 */
/** @typedef {{boxes: Drawn[], flag: Flag | null}} Frame */

// Boxes on neighbouring keyframes that overlap this much are taken for the same person.
export const SAME_PERSON = 0.5;
// Deleting takes more certainty: this is for a poster or a statue, which stays put.
const SAME_PLACE = 0.7;
const SAME_GUESS = 0.2;

/** @param {Item} item @returns {Frame} */
export function blankFrame({ boxes }) {
  return { boxes: structuredClone(boxes).sort((a, b) => a.box[0] - b.box[0]), flag: null };
}

/** The boxes on each keyframe of a run. The draft's `seen` says which keyframes have been accepted. */
export class BoxSheet {
  /** @type {Drawn[]} The boxes just before the run, if those were the user's last answer. */
  #before = [];

  /** @param {Assignment} assignment */
  constructor(assignment) {
    this.assignment = assignment;
    assignment.draft.work ??= assignment.task.items.map(blankFrame);
    const { movie, items, interval } = assignment.task;
    const last = lastSubmission()?.draft;
    const adjacent =
      last?.task.movie.id === movie.id && last.task.items.at(-1)?.time === items[0].time - interval;
    if (adjacent && last.task.stage === "boxes" && last.seen.at(-1)) this.#before = last.work.at(-1).boxes;
  }

  /** @returns {Frame[]} */
  get frames() {
    return this.assignment.draft.work;
  }

  get frame() {
    return this.frames[this.assignment.draft.at];
  }

  /** The proposer has looked, and there is no box, flag or reason to stop anywhere in the run. */
  get empty() {
    const { items } = this.assignment.task;
    return this.frames.every(
      ({ boxes, flag }, index) => !boxes.length && !flag && !items[index].unproposed && !this.stopsAt(index),
    );
  }

  /** The first drawn box that has yet to be followed. */
  get unfollowed() {
    return this.frames
      .flatMap(({ boxes }, index) => boxes.map((drawn) => ({ index, drawn })))
      .find(({ drawn }) => drawn.waiting);
  }

  /** Those that the edits so far have not dealt with, reasons to stop first. @param {number} index @returns {Doubt[]} */
  doubts(index) {
    const { doubts = [], reason, unproposed } = this.assignment.task.items[index];
    const { boxes } = this.frames[index];
    const lost = index
      ? this.frames[index - 1].boxes.filter(({ lost }) => lost)
      : this.#before.filter(({ id }) => id === null && boxes.length < this.#before.length);
    const gained = boxes.some(({ id }) => id === null);
    const sentBack = reason || boxes.some(({ disputed }) => disputed);
    /** @type {Doubt[]} */
    const all = [
      ...(sentBack ? [{ kind: "sentBack", stop: true }] : []),
      ...(unproposed && !index && !boxes.length ? [{ kind: "unproposed", stop: true }] : []),
      ...lost.map(({ box }) => ({ kind: index ? "lost" : "carried", stop: true, guess: box })),
      ...doubts.filter(({ kind }) =>
        kind === "filled"
          ? boxes.some(({ filled }) => filled)
          : !(gained && ["hole", "count"].includes(kind)),
      ),
    ];
    return all
      .filter(({ guess }) => !guess || this.#lacks(index, guess))
      .sort((a, b) => Number(b.stop) - Number(a.stop));
  }

  /** @param {number} index */
  stopsAt(index) {
    return this.doubts(index).some(({ stop }) => stop);
  }

  /** Whether a box may have to be drawn here that the later keyframes lack too. @param {number} index */
  awaitsDrawing(index) {
    return this.doubts(index).some(({ kind }) => ["unproposed", "lost", "carried"].includes(kind));
  }

  /** Dashed boxes, where someone may be missing. They count only once taken. @param {number} index */
  offered(index = this.assignment.draft.at) {
    const doubts = this.doubts(index);
    // What was seen on this very keyframe is a better guess than where someone was before.
    const seenHere = (/** @type {Doubt} */ { kind }) => Number(["weak", "dropped"].includes(kind));
    const guesses = doubts
      .sort((a, b) => seenHere(b) - seenHere(a))
      .flatMap(({ guess }) => (guess ? [guess] : []));
    return guesses.filter((box, place) =>
      guesses.slice(0, place).every((other) => iou(other, box) < SAME_GUESS),
    );
  }

  /** @param {Box} box */
  add(box) {
    this.assignment.checkpoint();
    /** @type {Drawn} */
    const drawn = { id: null, box };
    this.frame.boxes.push(drawn);
    this.move(drawn, box);
    return drawn;
  }

  /** A box that was added here is followed afresh from its new place. @param {Drawn} drawn @param {Box} box */
  move(drawn, box) {
    const { draft } = this.assignment;
    drawn.box = box;
    delete drawn.filled;
    if (drawn.id !== null) return;
    drawn.trail ??= Math.random();
    Object.assign(drawn, { followed: false, lost: false, waiting: draft.at < this.frames.length - 1 });
  }

  /**
   * Puts a drawn box's path on the keyframes after it, in place of the one that it had. It goes as far as the
   * user's next correction, and passes over keyframes on which the person has a box already.
   * @param {number} from @param {Drawn} drawn @param {Box[]} path @returns How many keyframes got a box.
   */
  lay(from, drawn, path) {
    const { trail } = drawn;
    const { seen } = this.assignment.draft;
    let placed = 0;
    /** @type {Drawn | undefined} */
    let latest = Object.assign(drawn, { waiting: false, lost: false });
    for (let index = from + 1; index < this.frames.length; index++) {
      const [frame, box] = [this.frames[index], path[index - from - 1]];
      const old = frame.boxes.find((each) => trail !== undefined && each.trail === trail);
      if (old && !old.followed) break;
      frame.boxes = frame.boxes.filter((each) => each !== old);
      if (latest && !box) latest.lost = true;
      const room = box && !frame.flag && this.#lacks(index, box);
      if (old || room || latest?.lost) seen[index] = false;
      latest = room ? { id: null, box, trail, followed: true } : undefined;
      if (!latest) continue;
      frame.boxes.push(latest);
      placed++;
    }
    return placed;
  }

  /** @param {Drawn} drawn @param {boolean} onward @returns How many keyframes lost a box. */
  remove(drawn, onward) {
    const { draft } = this.assignment;
    const total = () => this.frames.reduce((sum, { boxes }) => sum + boxes.length, 0);
    const before = total();
    this.assignment.checkpoint();
    // What only followed from a box goes with it.
    if (drawn.trail !== undefined && !drawn.followed) this.lay(draft.at, drawn, []);
    this.frame.boxes.splice(this.frame.boxes.indexOf(drawn), 1);
    for (let index = draft.at + 1; onward && index < this.frames.length; index++) {
      const { boxes } = this.frames[index];
      const overlaps = boxes.map(({ box, trail }) =>
        trail !== undefined && trail === drawn.trail ? 1 : drawn.id === null ? 0 : iou(box, drawn.box),
      );
      const best = Math.max(...overlaps);
      if (best <= SAME_PLACE) continue;
      boxes.splice(overlaps.indexOf(best), 1);
      draft.seen[index] = false;
    }
    return before - total();
  }

  /** For someone who stays put. @param {Drawn} drawn @returns How many keyframes got a copy. */
  copyOnward(drawn) {
    this.assignment.checkpoint();
    drawn.trail ??= Math.random();
    drawn.followed = false;
    const copies = this.frames.map(() => drawn.box);
    return this.lay(this.assignment.draft.at, drawn, copies);
  }

  toggleFlag() {
    this.assignment.checkpoint();
    this.frame.flag = this.frame.flag ? null : "content";
  }

  /** @returns {Answer[]} */
  answers() {
    const { task, draft } = this.assignment;
    return this.frames.flatMap(({ boxes, flag }, index) => {
      const { round } = task.items[index];
      if (flag) return /** @type {Answer} */ ({ round, flag });
      // A box exactly on top of another cannot be seen, and the server would refuse it.
      const distinct = boxes.filter(({ box }, place) =>
        boxes.slice(0, place).every((other) => iou(other.box, box) < 0.99),
      );
      return draft.seen[index] ? { round, boxes: distinct.map(({ id, box }) => ({ id, box })) } : [];
    });
  }

  /** @param {number} index @param {Box} box */
  #lacks(index, box) {
    return this.frames[index].boxes.every((other) => iou(other.box, box) < SAME_PERSON);
  }
}
