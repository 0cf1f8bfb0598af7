/** @import {Answer, Carried, Flag, Item, Submission} from "../types.js" */
/** @import {Assignment} from "../assignment.js" */
import { vocabulary } from "../vocabulary.js";
import { count } from "../words.js";

/** @typedef {{yes: number[], no: number[], note: string | null, flag: Flag | null, gold: boolean}} Mark */

/** @param {Item} item @returns {Mark} */
export function blankMark({ truth = [], removed, gold = false }) {
  return { yes: [...truth], no: [], note: null, flag: removed ? "not_person" : null, gold };
}

/** One person's answers along a run. A change holds from the current keyframe up to the next change. */
export class Sheet {
  /** @param {Assignment} assignment @param {Submission | null} last The submission before this one. */
  constructor(assignment, last) {
    this.assignment = assignment;
    this.task = assignment.task;
    /** Whether the answers went on from the run before. */
    this.carried = false;
    if (assignment.draft.work) return;
    assignment.draft.work = assignment.task.items.map(blankMark);
    const carried =
      this.task.carry_over && this.task.stage !== "review" && (this.#recall(last) ?? this.task.carried);
    if (carried) this.#carry(carried);
  }

  /** @returns {Mark[]} */
  get marks() {
    return this.assignment.draft.work;
  }

  get mark() {
    return this.marks[this.assignment.draft.at];
  }

  /** @param {number} index The labels that need a yes or a no there. */
  questions(index = this.assignment.draft.at) {
    return this.task.stage === "verify" ? vocabulary.ordered(this.task.items[index].candidates ?? []) : [];
  }

  /** @param {number} id @param {number} index */
  stance(id, index = this.assignment.draft.at) {
    const { yes, no } = this.marks[index];
    return yes.includes(id) ? "yes" : no.includes(id) ? "no" : this.#asks(id, index) ? "open" : "";
  }

  /** @param {number} index What stops that keyframe from being submitted, or "". */
  problem(index = this.assignment.draft.at) {
    const { yes, flag } = this.marks[index];
    if (flag || this.assignment.withdrawn(this.task.items[index])) return "";
    const open = this.questions(index).find((id) => this.stance(id, index) === "open");
    if (open !== undefined) return `Yes or no: ${vocabulary.name(open)}?`;
    const retired = this.task.stage === "propose" && yes.find((id) => vocabulary.labels.get(id)?.retired);
    if (retired) return `“${vocabulary.name(retired)}” has been retired. Take it off.`;
    for (const group of vocabulary.groups) {
      const chosen = group.labels.filter((label) => yes.includes(label.id)).length;
      const required = group.required && this.task.stage !== "verify";
      if (required && !chosen && group.labels.some((label) => !label.retired))
        return `Choose a label from ${group.name}.`;
      if (chosen > group.limit) return `${group.name} takes at most ${count(group.limit, "label")}.`;
    }
    return "";
  }

  /** @param {number} id @param {"yes" | "no"} answer */
  vote(id, answer) {
    if (this.stance(id) === answer) return;
    this.assignment.checkpoint();
    this.#vote(id, answer, this.assignment.draft.at);
  }

  /** @param {number} id @returns {string} Why it could not be done, or "". */
  toggle(id) {
    const { at } = this.assignment.draft;
    const chosen = this.stance(id) === "yes";
    const group = vocabulary.labels.get(id)?.group;
    if (this.#asks(id, at)) {
      this.vote(id, chosen ? "no" : "yes");
      return "";
    }
    if (!group || (this.task.stage === "verify" && !this.task.may_add))
      return "Only the labels listed are asked about.";
    /** @param {number} index */
    const rivals = (index) => this.#rivals(id, index);
    const single = group.limit === 1;
    if (!chosen && !single && rivals(at).length >= group.limit)
      return `${group.name} takes at most ${count(group.limit, "label")}. Take one off first.`;
    // Pressing the one pose again confirms it.
    if (chosen && single && group.required && !rivals(at).length && this.task.stage !== "verify") return "";
    const stretch = this.#stretch(at, (index) => [
      this.stance(id, index),
      this.#asks(id, index),
      single ? rivals(index).sort() : !chosen && rivals(index).length >= group.limit,
    ]);
    this.assignment.checkpoint();
    for (const index of stretch) {
      if (!chosen) this.#dropRivals(id, index);
      this.#set(id, chosen ? "" : "yes", index);
    }
    return "";
  }

  /** @param {string | null} note Null ends "other action". */
  setOther(note) {
    this.assignment.checkpoint();
    for (const index of this.#stretch(this.assignment.draft.at, (each) => this.marks[each].note))
      this.marks[index].note = note;
  }

  /** @param {Flag} flag */
  toggleFlag(flag) {
    const { at } = this.assignment.draft;
    const value = this.mark.flag === flag ? null : flag;
    this.assignment.checkpoint();
    const stretch = flag === "not_person" ? this.#stretch(at, (index) => this.marks[index].flag) : [at];
    for (const index of stretch) this.marks[index].flag = value;
  }

  toggleGold() {
    this.assignment.checkpoint();
    this.mark.gold = !this.mark.gold;
  }

  /** @returns {Answer[]} Those that are complete and have been on screen. */
  answers() {
    const { stage, items } = this.task;
    return this.marks.flatMap(({ yes, no, note, flag, gold }, index) => {
      if (!this.assignment.draft.seen[index] || this.problem(index)) return [];
      const fields =
        stage === "verify"
          ? { no }
          : stage === "review"
            ? (gold || items[index].gold) && { gold }
            : { other: note !== null, note: note ?? "" };
      return { round: items[index].round, ...(flag ? { flag } : { yes, ...fields }) };
    });
  }

  /** @param {number} id @param {number} index */
  #asks(id, index) {
    return this.task.stage === "verify" && Boolean(this.task.items[index].candidates?.includes(id));
  }

  /** @param {number} id @param {string} answer @param {number} index */
  #set(id, answer, index) {
    for (const side of /** @type {const} */ (["yes", "no"])) {
      const others = this.marks[index][side].filter((other) => other !== id);
      this.marks[index][side] = side === answer ? [...others, id] : others;
    }
  }

  /** @param {number} id @param {"yes" | "no"} answer @param {number} from */
  #vote(id, answer, from) {
    for (const index of this.#stretch(from, (each) => [this.#asks(id, each), this.stance(id, each)])) {
      if (answer === "yes") this.#dropRivals(id, index);
      this.#set(id, answer, index);
    }
  }

  /** In a pick-one group, a yes takes the place of the one before. @param {number} id @param {number} index */
  #dropRivals(id, index) {
    if (vocabulary.labels.get(id)?.group.limit !== 1) return;
    for (const rival of this.#rivals(id, index))
      this.#set(rival, this.#asks(rival, index) ? "no" : "", index);
  }

  /** The others of its group that are on. @param {number} id @param {number} index */
  #rivals(id, index) {
    const group = vocabulary.labels.get(id)?.group;
    return this.marks[index].yes.filter(
      (other) => other !== id && vocabulary.labels.get(other)?.group === group,
    );
  }

  /** The keyframes from `from` on that are in the same state. @param {number} from @param {(index: number) => unknown} state */
  #stretch(from, state) {
    const stretch = [from];
    for (let index = from + 1; this.task.carry_over && index < this.marks.length; index++) {
      if (String(state(index)) !== String(state(from))) break;
      stretch.push(index);
    }
    return stretch;
  }

  /** The server leased this task before it had the last one's answers. @param {Submission | null} last */
  #recall(last) {
    const { movie, person, stage, items, interval } = this.task;
    const earlier = last?.draft.task;
    if (earlier?.movie.id !== movie.id || earlier.person !== person || earlier.stage !== stage) return null;
    const adjacent = earlier.items.find((item) => item.time === items[0].time - interval);
    const answer = last?.answers.find(({ round }) => round === adjacent?.round);
    return answer?.yes ? { yes: answer.yes, no: answer.no ?? [] } : null;
  }

  /** @param {Carried} carried */
  #carry(carried) {
    this.carried = true;
    if (this.task.stage === "propose") {
      const offered = vocabulary.offered.map((label) => label.id);
      for (const mark of this.marks) mark.yes = carried.yes.filter((id) => offered.includes(id));
      return;
    }
    for (const side of /** @type {const} */ (["yes", "no"])) {
      for (const id of carried[side]) if (this.#asks(id, 0)) this.#vote(id, side, 0);
    }
  }
}
