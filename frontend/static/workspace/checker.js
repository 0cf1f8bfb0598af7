/** @import {Assignment} from "./assignment.js" */
/** @import {Outbox} from "./outbox.js" */
/** @import {Refreshed, Submission} from "./types.js" */
import { Refusal, call, connection } from "./api.js";

const CHECK_MS = 5000;

/** @param {Submission} submission Whether other tasks may show, or ask about, what it changes. */
function reachesOthers({ draft, answers }) {
  return answers.some(({ flag }) => flag === "content") || (draft.task.stage === "boxes" && draft.corrects);
}

/** Asks the server whether the tasks in hand are still as they were given out. */
export class Checker {
  /** Counts the user's own submissions that may have outdated other tasks. */
  epoch = 0;
  #checking = false;
  #again = false;
  #timer = 0;

  /**
   * @param {Outbox} outbox @param {() => Assignment[]} inHand
   * @param {{outdated: (assignment: Assignment, reply: Refreshed) => void, checked: () => void, shutOut: () => void}} on
   */
  constructor(outbox, inHand, on) {
    this.outbox = outbox;
    this.inHand = inHand;
    this.on = on;
    document.addEventListener("visibilitychange", this.#poll);
    this.#restartTimer();
  }

  /** @param {Submission} submission One that the server has just taken. */
  note(submission) {
    if (reachesOthers(submission)) this.epoch++;
  }

  /** @param {Assignment} assignment Whether it may go on screen without another check. Offline, one that is only old may. */
  trusts(assignment) {
    const { unsent } = this.outbox;
    const others = unsent.filter(({ draft }) => draft.key !== assignment.draft.corrects);
    if (assignment.epoch !== this.epoch || others.some(reachesOthers)) return false;
    return (
      Date.now() - assignment.checkedAt < 2 * CHECK_MS || unsent.length > 0 || Boolean(connection.trouble)
    );
  }

  /** It waits for the outbox, whose answers change what the server would say. */
  async run() {
    this.#again = this.#checking;
    if (this.#checking || this.outbox.unsent.length) return;
    this.#checking = true;
    this.#restartTimer();
    for (const assignment of await this.#doubtful(this.inHand())) await this.#check(assignment);
    this.#checking = false;
    if (this.#again) this.run();
    this.on.checked();
  }

  #restartTimer() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.#poll, CHECK_MS);
  }

  #poll = () => {
    this.#restartTimer();
    if (!document.hidden && this.inHand().length) this.run();
  };

  /** One cheap request vouches for most proposals and votes. @param {Assignment[]} inHand @returns The rest. */
  async #doubtful(inHand) {
    const { epoch } = this;
    const votes = inHand.filter(
      ({ draft }) => ["propose", "verify"].includes(draft.task.stage) && !draft.corrects && !draft.rounds,
    );
    if (!votes.length) return inHand;
    const tickets = votes.map(({ task }) => task.ticket);
    // If it fails, the checks find out why.
    const { unchanged } = await call("tasks/unchanged", { tickets }).catch(() => ({ unchanged: [] }));
    const sure = votes.filter((_, index) => unchanged[index]);
    for (const assignment of sure) Object.assign(assignment, { epoch, checkedAt: Date.now() });
    return inHand.filter((assignment) => !sure.includes(assignment));
  }

  /** @param {Assignment} assignment */
  async #check(assignment) {
    const { epoch } = this;
    const { task, corrects, rounds } = assignment.draft;
    /** @type {Refreshed | undefined} */
    let reply;
    try {
      reply = await call("tasks/check", { ticket: task.ticket, corrects, rounds });
    } catch (error) {
      if (!(error instanceof Refusal)) return;
      if (error.status === 404) return this.on.shutOut();
      // What the server refuses to check, it will refuse to take, and say why then.
    }
    Object.assign(assignment, { epoch, checkedAt: Date.now() });
    if (reply?.tasks && this.inHand().includes(assignment)) this.on.outdated(assignment, reply);
  }
}
