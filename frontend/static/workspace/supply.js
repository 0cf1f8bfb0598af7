/** @import {Checker} from "./checker.js" */
/** @import {Draft, Task} from "./types.js" */
import { call, notify, persist } from "./api.js";
import { Assignment, forget, newDraft } from "./assignment.js";
import { Media } from "./media.js";
import * as store from "./store.js";

const LEASE_MS = 20 * 60000;

/** Keeps one task ready beyond the one on screen, and looks after the leases. */
export class Supply {
  /** @type {Assignment[]} */
  waiting = [];
  /** @type {{reason: string, soon?: boolean, skipped?: boolean, final?: boolean} | null} Why the last request brought nothing. */
  dry = null;
  /** @type {Map<string, Promise<unknown>>} Held until the server knows, or the queue might hand them straight back. */
  #skipping = new Map();
  #wantsSkipped = false;
  /** @type {Map<string, string>} Tasks that repeat a draft whose lease was lost, and whose slot they keep. */
  #standIns = new Map();
  #asking = false;
  #askAgain = false;
  #closed = false;

  /** @param {{review: boolean, box?: number, movie?: number}} wanted @param {Checker} checker @param {() => void} onChange */
  constructor(wanted, checker, onChange) {
    this.wanted = wanted;
    this.queue = wanted.box ? `box ${wanted.box}` : wanted.review ? "review" : "label";
    this.checker = checker;
    this.outbox = checker.outbox;
    this.onChange = onChange;
    const submitted = this.outbox.all.map(({ draft }) => draft.key);
    for (const draft of this.#drafts.sort((a, b) => b.savedAt - a.savedAt)) {
      const abandoned = !draft.edited && Date.now() - draft.savedAt > LEASE_MS;
      const elsewhere = wanted.movie && wanted.movie !== draft.task.movie.id && !draft.task.practice;
      if (abandoned || submitted.includes(draft.key)) forget(draft);
      else if (draft.queue === this.queue && !elsewhere) this.waiting.push(new Assignment(draft));
    }
  }

  /** @returns {Draft[]} */
  get #drafts() {
    return store.readAll("draft");
  }

  get #inHand() {
    return [...this.#drafts, ...[...this.waiting, ...this.outbox.all].map(({ draft }) => draft)];
  }

  get holding() {
    const tasks = new Set([...this.#inHand.map(({ task }) => task.id), ...this.#skipping.keys()]);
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
    const { epoch } = this.checker;
    const skipped = this.#wantsSkipped;
    this.#wantsSkipped = false;
    const reply = await persist(async () => {
      return this.#closed ? {} : call("tasks/next", { ...this.wanted, holding: this.holding, skipped });
    }).catch((refusal) => ({ reason: refusal.message, final: true }));
    this.#asking = false;
    if (this.#closed) return;
    const original = reply.task && inHand.find(({ task }) => overlap(task, reply.task));
    if (original) {
      this.#standIns.set(reply.task.id, original.task.id);
      return void this.fill();
    }
    if (reply.task) {
      const media = new Media(reply.task, 0, this.checker.inHand().length > 0);
      const assignment = new Assignment(newDraft(reply.task, this.queue), media);
      this.waiting.push(Object.assign(assignment, { epoch, checkedAt: Date.now() }));
    } else if (this.#askAgain) return void this.fill();
    this.dry = reply.task ? null : reply;
    this.onChange();
  }

  /** @param {Draft} draft It is kept, so that the skip can be undone. */
  async skip(draft) {
    const { id } = draft.task;
    store.write("skipped", draft);
    this.#skipping.set(
      id,
      persist(() => call("tasks/skip", { tasks: [id] })).catch(() => {}),
    );
    await this.#skipping.get(id);
    this.#skipping.delete(id);
    this.fill();
  }

  /** @returns {Draft | undefined} The task just skipped, if there is one, whose lease it asks for again. */
  unskip() {
    /** @type {Draft | null} */
    const draft = store.read("skipped");
    if (draft?.queue !== this.queue) return;
    store.erase("skipped");
    const { id, ticket } = draft.task;
    const skip = this.#skipping.get(id) ?? Promise.resolve();
    skip.then(() => persist(() => call("tasks/resume", { ticket }))).catch(() => {});
    return draft;
  }

  /** Asks for what the user skipped, once nothing else is left. */
  takeSkipped() {
    store.erase("skipped");
    this.#wantsSkipped = true;
    this.dry = null;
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
    this.waiting.splice(0).forEach((assignment) => assignment.media.close());
  }
}

/** @param {Task} a @param {Task} b Whether they ask any of the same questions. */
function overlap(a, b) {
  return a.stage === b.stage && a.items.some(({ round }) => b.items.some((item) => item.round === round));
}
