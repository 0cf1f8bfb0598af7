/** @import {Answer, Box, Flag, Item, Link} from "../types.js" */
/** @import {Assignment} from "../assignment.js" */
import { centre, size } from "../geometry.js";

/**
 * @typedef {{id: number, box: Box, column: number, time: number, still: string}} Sighting A person on a keyframe.
 *   Column 0 is the keyframe before the run, so item i links column i to column i + 1.
 * @typedef {{anchor: Sighting, forward: boolean, item: number, partner?: Sighting, certainty: number}} Joint
 *   A link of a tracklet, or one of its loose ends.
 * @typedef {{name: string, people: Sighting[], joints: Joint[], accepted: boolean}} Tracklet
 * @typedef {{links: Link[], flag: Flag | null}} Step The links into one keyframe.
 */

export const DOUBTFUL = 0.7;
// A loose end with another loose end this many body lengths away may be a link that was missed.
const NEARBY = 1.5;
const LOOSE_END_CERTAINTY = 0.4;

/** @param {Item} item @returns {Step} */
export function blankStep({ links }) {
  return { links: [...links], flag: null };
}

/** The links along a run, and the tracklets that they make. */
export class LinkSheet {
  /** @type {Map<number, number>} Each box's place in the order of work, which edits leave alone. */
  #rank = new Map();

  /** @param {Assignment} assignment */
  constructor(assignment) {
    const { items } = assignment.task;
    this.assignment = assignment;
    /** @type {Sighting[][]} */
    this.columns = [items[0].before, ...items].map(({ boxes, time, still }, column) =>
      boxes.map(({ id, box }) => ({ id, box, column, time, still })),
    );
    assignment.draft.work ??= { steps: items.map(blankStep), accepted: [] };
    /** @param {Tracklet} tracklet */
    const certainty = ({ joints }) => Math.min(1, ...joints.map((joint) => joint.certainty));
    const ordered = this.tracklets().sort((a, b) => certainty(a) - certainty(b));
    ordered.forEach(({ people }, rank) => people.forEach(({ id }) => this.#rank.set(id, rank)));
  }

  /** @returns {{steps: Step[], accepted: string[]}} */
  get work() {
    return this.assignment.draft.work;
  }

  /** @returns {Tracklet[]} The doubtful ones first. */
  tracklets() {
    const starts = this.columns.flat().filter((person) => !this.#link(person, false));
    starts.sort((a, b) => (this.#rank.get(a.id) ?? 0) - (this.#rank.get(b.id) ?? 0));
    return starts.map((start) => {
      const people = [start];
      const joints = start.column > 0 ? [this.#joint(start, false)] : [];
      for (const person of people) {
        if (person.column === this.work.steps.length) break;
        const joint = this.#joint(person, true);
        joints.push(joint);
        if (joint.partner) people.push(joint.partner);
      }
      // Named by its boxes, so that a tracklet that changes has to be accepted again.
      const name = people.map(({ id }) => id).join();
      return { name, people, joints, accepted: this.work.accepted.includes(name) };
    });
  }

  /** The people on the joint's other keyframe, nearest first. @param {{anchor: Sighting, forward: boolean}} joint */
  candidates({ anchor, forward }) {
    const others = this.columns[anchor.column + (forward ? 1 : -1)];
    return others.toSorted((a, b) => this.#distance(anchor, a) - this.#distance(anchor, b));
  }

  /** The nearest of them who is linked to nobody. @param {{anchor: Sighting, forward: boolean}} joint */
  nearestLoose(joint) {
    return this.candidates(joint).find((other) => !this.#link(other, !joint.forward));
  }

  /** The loose box that a doubtful loose end may belong with. @param {Joint} joint */
  suggestion(joint) {
    return !joint.partner && joint.certainty < DOUBTFUL ? this.nearestLoose(joint) : undefined;
  }

  /** @param {Joint} joint @param {Sighting | undefined} partner Nobody, to split. */
  relink({ anchor, forward, item }, partner) {
    const step = this.work.steps[item];
    const [from, to] = forward ? [anchor.id, partner?.id] : [partner?.id, anchor.id];
    this.assignment.checkpoint();
    step.links = step.links.filter((link) => link.from !== from && link.to !== to);
    if (from !== undefined && to !== undefined) step.links.push({ from, to, score: 1 });
  }

  /** @param {Tracklet} tracklet */
  accept({ name }) {
    this.assignment.checkpoint();
    if (!this.work.accepted.includes(name)) this.work.accepted.push(name);
  }

  /** @param {number} item */
  toggleFlag(item) {
    this.assignment.checkpoint();
    this.work.steps[item].flag = this.work.steps[item].flag ? null : "content";
  }

  /** @param {Tracklet[]} tracklets @returns {Answer[]} For the keyframes whose every tracklet is accepted. */
  answers(tracklets) {
    const open = new Set(
      tracklets.flatMap(({ accepted, joints }) => (accepted ? [] : joints.map(({ item }) => item))),
    );
    return this.work.steps.flatMap(({ links, flag }, index) => {
      const { round } = this.assignment.task.items[index];
      if (flag) return /** @type {Answer} */ ({ round, flag });
      return open.has(index) ? [] : { round, links: links.map(({ from, to }) => ({ from, to })) };
    });
  }

  /** @param {Sighting} person @param {boolean} forward */
  #link({ id, column }, forward) {
    return this.work.steps[forward ? column : column - 1]?.links.find(
      (link) => (forward ? link.from : link.to) === id,
    );
  }

  /** @param {Sighting} anchor @param {boolean} forward @returns {Joint} */
  #joint(anchor, forward) {
    const item = forward ? anchor.column : anchor.column - 1;
    const link = this.#link(anchor, forward);
    if (link) {
      const partner = this.columns[item + 1].find(({ id }) => id === link.to);
      return { anchor, forward, item, partner, certainty: link.score ?? 1 };
    }
    const loose = this.nearestLoose({ anchor, forward });
    return {
      anchor,
      forward,
      item,
      certainty: loose && this.#distance(anchor, loose) < NEARBY ? LOOSE_END_CERTAINTY : 1,
    };
  }

  /** In body lengths, counting a change of size as a move in depth. @param {Sighting} a @param {Sighting} b */
  #distance(a, b) {
    const { width, height } = this.assignment.task.movie;
    const [[ax, ay], [bx, by]] = [centre(a.box), centre(b.box)];
    const [first, second] = [a, b].map(({ box }) => Math.max(size(box)[0] * width, size(box)[1] * height));
    return Math.hypot((ax - bx) * width, (ay - by) * height, 3 * (first - second)) / ((first + second) / 2);
  }
}
