/** @import {Answer, Draft, Receipt, Submission} from "./types.js" */
import { call, persist } from "./api.js";
import * as store from "./store.js";

/**
 * Work that is stored until the server has given a receipt, and sent in order.
 * @template {{draft: {key: string}, order: number, refusal?: string}} Item
 * @template Reply
 */
export class BaseOutbox {
  #sending = false;

  /**
   * @param {string} kind What its records are stored under.
   * @param {(item: Item) => [string, object]} request The route and the body.
   * @param {(item: Item, receipt?: Reply) => void} onChange A refusal has no receipt.
   */
  constructor(kind, request, onChange) {
    this.kind = kind;
    this.request = request;
    this.onChange = onChange;
  }

  /** @returns {Item[]} */
  get all() {
    return store.readAll(this.kind).sort((a, b) => a.order - b.order);
  }

  get unsent() {
    return this.all.filter((item) => !item.refusal);
  }

  get refused() {
    return this.all.filter((item) => item.refusal);
  }

  /** The `order` that puts an item last. */
  get next() {
    return (this.all.at(-1)?.order ?? 0) + 1;
  }

  /** @param {Item} item */
  put(item) {
    store.write(`${this.kind}:${item.draft.key}`, item);
    return item;
  }

  /** @param {string} key */
  remove(key) {
    store.erase(`${this.kind}:${key}`);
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

  /** @param {Item} item @returns {Promise<Reply | undefined>} */
  async #send(item) {
    const [route, body] = this.request(item);
    try {
      const receipt = await persist(() => call(route, body));
      this.remove(item.draft.key);
      return receipt;
    } catch (error) {
      this.put({ ...item, refusal: /** @type {Error} */ (error).message || "The server gave no reason." });
    }
  }
}

/** Answers to tasks. @extends {BaseOutbox<Submission, Receipt>} */
export class Outbox extends BaseOutbox {
  /** @param {(submission: Submission, receipt?: Receipt) => void} onChange */
  constructor(onChange) {
    super("outbox", (submission) => this.#request(submission), onChange);
  }

  /** @param {Draft} draft @param {Answer[]} answers */
  add(draft, answers) {
    return this.put({ draft, answers, order: this.next });
  }

  /** @param {Submission} submission @returns {[string, object]} */
  #request(submission) {
    const original = this.refused.find(({ draft }) => draft.key === submission.draft.corrects);
    if (original) {
      // The server never took the answer that this corrects, so this one takes its place.
      submission.draft.corrects = original.draft.corrects;
      this.put(submission);
      this.remove(original.draft.key);
    }
    const { key, task, seconds, corrects } = submission.draft;
    return ["answers", { key, ticket: task.ticket, seconds, corrects, answers: submission.answers }];
  }
}
