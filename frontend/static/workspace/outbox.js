/** @import {Answer, Draft, Receipt, Submission} from "./types.js" */
import { call, persist } from "./api.js";
import * as store from "./store.js";

/** Submissions, stored until the server has given a receipt, and sent in order. */
export class Outbox {
  #sending = false;

  /** @param {(submission: Submission, receipt?: Receipt) => void} onChange A refusal has no receipt. */
  constructor(onChange) {
    this.onChange = onChange;
  }

  /** @returns {Submission[]} */
  get all() {
    return store.readAll("outbox").sort((a, b) => a.order - b.order);
  }

  get unsent() {
    return this.all.filter((submission) => !submission.refusal);
  }

  get refused() {
    return this.all.filter((submission) => submission.refusal);
  }

  /** @param {Draft} draft @param {Answer[]} answers */
  add(draft, answers) {
    const submission = { draft, answers, order: (this.all.at(-1)?.order ?? 0) + 1 };
    store.write(`outbox:${draft.key}`, submission);
    return submission;
  }

  /** @param {string} key */
  remove(key) {
    store.erase(`outbox:${key}`);
  }

  async flush() {
    if (this.#sending) return;
    this.#sending = true;
    try {
      for (let next; (next = this.unsent[0]);) this.onChange(next, await this.#send(next));
    } finally {
      this.#sending = false;
    }
  }

  /** @param {Submission} submission */
  async #send(submission) {
    const original = this.refused.find(({ draft }) => draft.key === submission.draft.corrects);
    if (original) {
      // The server never took the answer that this corrects, so this one takes its place.
      submission.draft.corrects = original.draft.corrects;
      store.write(`outbox:${submission.draft.key}`, submission);
      this.remove(original.draft.key);
    }
    const { key, task, seconds, corrects } = submission.draft;
    const body = { key, ticket: task.ticket, seconds, corrects, answers: submission.answers };
    try {
      const receipt = await persist(() => call("answers", body));
      this.remove(key);
      return receipt;
    } catch (error) {
      const refusal = /** @type {Error} */ (error).message || "The server gave no reason.";
      store.write(`outbox:${key}`, { ...submission, refusal });
    }
  }
}
