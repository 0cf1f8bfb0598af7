/** @import {Answer, Box, Flag, Item} from "../types.js" */
/** @import {Assignment} from "../assignment.js" */
import { iou } from "../geometry.js";

/** @typedef {{id: number | null, box: Box, disputed?: boolean}} Drawn */
/** @typedef {{boxes: Drawn[], flag: Flag | null}} Frame */

// Boxes on neighbouring keyframes that overlap this much are taken for the same person.
export const SAME_PERSON = 0.5;
// Deleting takes more certainty: this is for a poster or a statue, which stays put.
const SAME_PLACE = 0.7;

/** @param {Item} item @returns {Frame} */
export function blankFrame({ boxes }) {
  return { boxes: structuredClone(boxes).sort((a, b) => a.box[0] - b.box[0]), flag: null };
}

/** The boxes on each keyframe of a run. The draft's `seen` says which keyframes have been accepted. */
export class BoxSheet {
  /** @param {Assignment} assignment */
  constructor(assignment) {
    this.assignment = assignment;
    assignment.draft.work ??= assignment.task.items.map(blankFrame);
  }

  /** @returns {Frame[]} */
  get frames() {
    return this.assignment.draft.work;
  }

  get frame() {
    return this.frames[this.assignment.draft.at];
  }

  /** Boxes drawn on the keyframe before that have no counterpart here. They count only once taken. */
  get offered() {
    const drawn = this.frames[this.assignment.draft.at - 1]?.boxes.filter(({ id }) => id === null) ?? [];
    return drawn.map(({ box }) => box).filter((box) => this.#lacks(this.assignment.draft.at, box));
  }

  /** @param {Box[]} boxes */
  add(...boxes) {
    this.assignment.checkpoint();
    this.frame.boxes.push(...boxes.map((box) => ({ id: null, box })));
  }

  /** @param {Drawn} drawn @param {boolean} onward @returns How many keyframes lost a box. */
  remove(drawn, onward) {
    this.assignment.checkpoint();
    this.frame.boxes.splice(this.frame.boxes.indexOf(drawn), 1);
    return (
      1 +
      this.#changeLater((index) => {
        const { boxes } = this.frames[index];
        const overlaps = boxes.map(({ box }) => iou(box, drawn.box));
        const best = Math.max(...overlaps);
        return onward && best > SAME_PLACE && boxes.splice(overlaps.indexOf(best), 1);
      })
    );
  }

  /** @param {Box} box @returns How many keyframes got a copy. */
  copyOnward(box) {
    this.assignment.checkpoint();
    return this.#changeLater(
      (index) => this.#lacks(index, box) && this.frames[index].boxes.push({ id: null, box }),
    );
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

  /** Keyframes that change must be accepted again. @param {(index: number) => unknown} change True if it changed. */
  #changeLater(change) {
    const { draft } = this.assignment;
    const changed = [...this.frames.keys()].slice(draft.at + 1).filter(change);
    for (const index of changed) draft.seen[index] = false;
    return changed.length;
  }
}
