/** @import {Draft, Task} from "./types.js" */
/** @import {Outbox} from "./outbox.js" */
import { call, notify, persist } from "./api.js";
import { Job } from "./job.js";
import * as store from "./store.js";

const LEASE_MS = 20 * 60000;

/**
 * Stored drafts may have been answered since, in another browser or by someone else.
 * @returns For each draft's key, on how many keyframes an answer would still count.
 */
export async function checkDrafts() {
  /** @type {Map<string, number>} */
  const stillWanted = new Map();
  for (const { key, task, corrects } of store.readAll("draft")) {
    if (corrects) continue;
    // What the server refuses to check, it will refuse to take, and say why then.
    const reply = await persist(() => call("tasks/check", { ticket: task.ticket })).catch(() => null);
    if (reply) stillWanted.set(key, reply.rounds.length);
  }
  return stillWanted;
}

/** Keeps one task ready beyond the one on screen, and looks after the leases. */
export class Supply {
  /** @type {Job[]} */
  waiting = [];
  /** @type {Draft[]} Edited, but they would no longer count. Only their owner may discard them. */
  overtaken = [];
  /** @type {{reason: string, soon: boolean} | null} Why the last request brought nothing. */
  dry = null;
  /** @type {Set<string>} Held until the server knows, or the queue might hand them straight back. */
  #skipping = new Set();
  /** @type {Map<string, string>} Tasks that repeat a draft whose lease was lost, and whose slot they keep. */
  #standIns = new Map();
  #asking = false;
  #askAgain = false;
  #closed = false;

  /**
   * @param {{review: boolean, box?: number}} wanted @param {Outbox} outbox
   * @param {Map<string, number>} stillWanted @param {() => void} onChange
   */
  constructor(wanted, outbox, stillWanted, onChange) {
    this.wanted = wanted;
    this.queue = wanted.box ? `box ${wanted.box}` : wanted.review ? "review" : "label";
    this.outbox = outbox;
    this.onChange = onChange;
    const submitted = outbox.all.map(({ draft }) => draft.key);
    for (const draft of this.#drafts.sort((a, b) => b.savedAt - a.savedAt)) {
      const open = stillWanted.get(draft.key) ?? Infinity;
      const stale = open < draft.task.items.length || Date.now() - draft.savedAt > LEASE_MS;
      if ((stale && !draft.edited) || submitted.includes(draft.key)) store.erase(`draft:${draft.key}`);
      else if (draft.queue !== this.queue) continue;
      else if (open) this.waiting.push(new Job(draft));
      else this.overtaken.push(draft);
    }
  }

  /** @returns {Draft[]} */
  get #drafts() {
    return store.readAll("draft");
  }

  get #inHand() {
    const drafts = [...this.#drafts, ...[...this.waiting, ...this.outbox.all].map(({ draft }) => draft)];
    return drafts.filter((draft) => !this.overtaken.some(({ key }) => key === draft.key));
  }

  get holding() {
    const tasks = new Set([...this.#inHand.map(({ task }) => task.id), ...this.#skipping]);
    for (const [standIn, original] of this.#standIns) if (tasks.has(original)) tasks.add(standIn);
    return [...tasks];
  }

  /** Asks for a task unless one is waiting. One request at a time, or each would release the other's lease. */
  async fill() {
    this.#askAgain = this.#asking;
    if (this.#asking || this.#closed || this.waiting.length) return;
    this.#asking = true;
    // Asking for one person always gives the same questions.
    const inHand = this.wanted.box ? [] : this.#inHand.filter(({ queue }) => queue === this.queue);
    const reply = await persist(async () => {
      return this.#closed ? {} : call("tasks/next", { ...this.wanted, holding: this.holding });
    }).catch((refusal) => ({ reason: refusal.message, soon: false }));
    this.#asking = false;
    if (this.#closed) return;
    const original = reply.task && inHand.find(({ task }) => overlap(task, reply.task));
    if (original) {
      this.#standIns.set(reply.task.id, original.task.id);
      return void this.fill();
    }
    if (reply.task) this.waiting.push(Job.begin(reply.task, this.queue));
    else if (this.#askAgain) return void this.fill();
    this.dry = reply.task ? null : reply;
    this.onChange();
  }

  /** @param {string} task */
  async skip(task) {
    this.#skipping.add(task);
    await persist(() => call("tasks/skip", { tasks: [task] })).catch(() => {});
    this.#skipping.delete(task);
    this.fill();
  }

  /** @param {string} key An overtaken draft's. It is no longer stored, and is returned. */
  takeOvertaken(key) {
    const [draft] = this.overtaken.filter((each) => each.key === key);
    this.overtaken = this.overtaken.filter((each) => each !== draft);
    store.erase(`draft:${key}`);
    return draft;
  }

  renew() {
    notify("tasks/renew", this.holding);
  }

  /** Gives back what was never shown, and asks for nothing more. */
  close() {
    this.#closed = true;
    const unopened = this.waiting.filter(({ draft }) => !draft.work);
    notify(
      "tasks/release",
      unopened.map(({ task }) => task.id),
    );
    this.waiting.splice(0).forEach((job) => job.media.close());
  }
}

/** @param {Task} a @param {Task} b Whether they ask any of the same questions. */
function overlap(a, b) {
  return a.stage === b.stage && a.items.some(({ round }) => b.items.some((item) => item.round === round));
}
