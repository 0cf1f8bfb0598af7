/** @import {Draft} from "./types.js" */
/** @import {Outbox} from "./outbox.js" */
import { call, notify, persist } from "./api.js";
import { Job } from "./job.js";
import * as store from "./store.js";

const LEASE_MS = 20 * 60000;

/** Keeps one task ready beyond the one on screen, and looks after the leases. */
export class Supply {
  /** @type {Job[]} */
  waiting = [];
  /** @type {{reason: string, soon: boolean} | null} Why the last request brought nothing. */
  dry = null;
  /** @type {Set<string>} Held until the server knows, or the queue might hand them straight back. */
  #skipping = new Set();
  #asking = false;
  #askAgain = false;
  #closed = false;

  /** @param {{review: boolean, box?: number}} wanted @param {Outbox} outbox @param {() => void} onChange */
  constructor(wanted, outbox, onChange) {
    this.wanted = wanted;
    this.queue = wanted.box ? `box ${wanted.box}` : wanted.review ? "review" : "label";
    this.outbox = outbox;
    this.onChange = onChange;
    const submitted = outbox.all.map(({ draft }) => draft.key);
    for (const draft of this.#drafts.sort((a, b) => b.savedAt - a.savedAt)) {
      const lapsed = !draft.edited && Date.now() - draft.savedAt > LEASE_MS;
      if (lapsed || submitted.includes(draft.key)) store.erase(`draft:${draft.key}`);
      else if (draft.queue === this.queue) this.waiting.push(new Job(draft));
    }
  }

  /** @returns {Draft[]} */
  get #drafts() {
    return store.readAll("draft");
  }

  get holding() {
    const drafts = [...this.#drafts, ...[...this.waiting, ...this.outbox.all].map(({ draft }) => draft)];
    return [...new Set([...drafts.map(({ task }) => task.id), ...this.#skipping])];
  }

  /** Asks for a task unless one is waiting. One request at a time, or each would release the other's lease. */
  async fill() {
    this.#askAgain = this.#asking;
    if (this.#asking || this.#closed || this.waiting.length) return;
    this.#asking = true;
    const reply = await persist(async () => {
      return this.#closed ? {} : call("tasks/next", { ...this.wanted, holding: this.holding });
    }).catch((refusal) => ({ reason: refusal.message, soon: false }));
    this.#asking = false;
    if (this.#closed) return;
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
