/** @import {Commands, Draft, Screen, Submission} from "./types.js" */
import { ActionScreen } from "./actions/screen.js";
import { connection } from "./api.js";
import { BoxScreen } from "./boxes/screen.js";
import { showHelp } from "./help.js";
import { Job } from "./job.js";
import { LinkScreen } from "./links/screen.js";
import { Outbox } from "./outbox.js";
import { say, showHeading, showMessage, showOutbox, showOvertaken, showScreen } from "./shell.js";
import * as store from "./store.js";
import { Supply } from "./supply.js";
import { vocabulary } from "./vocabulary.js";
import { count } from "./words.js";

/** Puts one task after another on screen, and hands each finished one to the outbox. */
export class Desk {
  /** @type {Job | null} */
  job = null;
  /** @type {Screen | null} */
  screen = null;
  closed = false;
  /** @type {Job | null} The last one submitted. Its media is kept, so that reopening it needs no network. */
  #previous = null;
  #done = 0;
  #skipArmed = false;
  #poll = 0;

  /**
   * @param {{review: boolean, box?: number}} wanted @param {string} exit Where to go after correcting one person.
   * @param {Map<string, number>} stillWanted From `checkDrafts`.
   */
  constructor(wanted, exit, stillWanted) {
    this.exit = exit;
    this.outbox = new Outbox((receipt) => this.#landed(receipt));
    this.supply = new Supply(wanted, this.outbox, stillWanted, () => this.job || this.#next());
    connection.addEventListener("change", () => showOutbox(this.outbox));
  }

  start() {
    showOvertaken(this.supply.overtaken);
    showOutbox(this.outbox);
    this.outbox.flush();
    this.supply.renew();
    if (!this.supply.waiting.length) this.supply.fill();
    this.#next();
  }

  /** Stops working in this tab. Drafts stay stored, and the outbox goes on sending. */
  close() {
    this.closed = true;
    this.#clear()?.media.close();
    this.supply.close();
  }

  /** @param {string} name @param {string} argument @returns Whether the command applied. */
  run(name, argument) {
    const command = this.#commands[name] ?? this.screen?.commands[name];
    if (this.closed || !command) return false;
    if (name !== "skip") this.#skipArmed = false;
    if (command(argument) === false) return false;
    this.screen?.render();
    return true;
  }

  /** @type {Commands} */
  #commands = {
    help: () => showHelp(this.job?.task.stage),
    submitSeen: () => this.#submit(),
    skip: () => this.#skip(),
    reopen: () => this.#reopenLast(),
    undo: () => {
      if (this.job?.undo()) this.screen?.commands.undone("");
      else if (this.job?.draft.corrects) say("Nothing more to undo.");
      else this.#reopenLast();
    },
    fixRefused: (key) => this.#fix(key),
    resendRefused: (key) => {
      const { draft, answers } = this.#refused(key);
      this.outbox.add(draft, answers);
      this.outbox.flush();
      showOutbox(this.outbox);
    },
    discardRefused: (key) => {
      if (!confirm("Discard these answers for good?")) return;
      this.outbox.remove(key);
      if (this.#last?.draft.key === key) store.erase("last");
      this.#landed();
    },
    openOvertaken: (key) => {
      this.#reopen(this.supply.takeOvertaken(key));
      showOvertaken(this.supply.overtaken);
    },
    discardOvertaken: (key) => {
      this.supply.takeOvertaken(key);
      showOvertaken(this.supply.overtaken);
    },
  };

  /** @returns {Submission | null} */
  get #last() {
    return store.read("last");
  }

  /** @param {string} key */
  #refused(key) {
    return this.outbox.refused.filter(({ draft }) => draft.key === key)[0];
  }

  /** Whether the one person whom this page was opened to correct has been dealt with. */
  get #finished() {
    return Boolean(this.supply.wanted.box && this.#previous);
  }

  async #next() {
    clearTimeout(this.#poll);
    if (this.closed) return;
    const job = this.supply.waiting.shift();
    if (!job) return this.#idle();
    this.job = job;
    // Stored at once: that is what keeps its lease when the task after it is asked for.
    job.startClock();
    job.save();
    const slow = setTimeout(() => this.job === job && showMessage("Loading the next task…"), 150);
    await job.ready;
    clearTimeout(slow);
    if (this.job !== job || this.screen) return;
    this.#show(job);
    if (!this.supply.wanted.box) afterPaint(() => this.supply.fill());
  }

  /** @param {Job} job */
  #show(job) {
    const host = { say, submit: () => this.#submit() };
    const { stage } = job.task;
    job.startClock();
    if (stage === "boxes") this.screen = new BoxScreen(job, host);
    else if (stage === "links") this.screen = new LinkScreen(job, host);
    else this.screen = new ActionScreen(job, host, this.#last);
    const { screen } = this;
    job.media.onChange = () => {
      if (job.media.failure) say(job.media.failure);
      screen.element.dataset.loaded = String(job.media.complete);
      screen.render();
    };
    showScreen(screen.element, job.task);
    showHeading(job.draft, this.#done);
    job.media.onChange();
  }

  #idle() {
    const { dry } = this.supply;
    showHeading(null, this.#done);
    if (this.outbox.unsent.length)
      showMessage("Sending your answers…", "They are safe in this browser until they arrive.");
    else if (this.#finished && this.outbox.refused.length) showMessage("The correction was not accepted");
    else if (this.#finished) location.assign(this.exit);
    else if (!dry) showMessage("Looking for work…");
    else {
      showMessage(dry.soon ? "More is on its way" : "Nothing to do right now", dry.reason, "idle");
      this.#poll = setTimeout(() => this.supply.fill(), dry.soon ? 1000 : 10000);
    }
  }

  /** Takes the current task off the screen, and returns it. */
  #clear() {
    const { job } = this;
    if (job) job.media.onChange = () => {};
    this.screen?.close();
    // It stays in view until the next is ready, but no longer takes keys.
    this.screen?.element.setAttribute("aria-busy", "true");
    this.job = this.screen = null;
    return job;
  }

  #submit() {
    const { job, screen } = this;
    if (!job || !screen) return;
    const rounds = job.task.items.filter((item) => !job.withdrawn(item)).map(({ round }) => round);
    if (!rounds.length) return this.#skip();
    const answers = screen.answers().filter(({ round }) => rounds.includes(round));
    if (!answers.length) return say("No keyframe is finished yet.");
    job.save();
    const submission = this.outbox.add(job.draft, answers);
    job.forget();
    store.write("last", submission);
    this.#clear();
    const stale = this.#previous;
    this.#previous = job;
    if (!job.draft.corrects) this.#done += answers.length;
    const left = rounds.length - answers.length;
    say(left ? `Submitted ${count(answers.length, "keyframe")}; ${left} went back to the queue.` : "");
    this.supply.dry = null;
    this.#next();
    showOutbox(this.outbox);
    afterPaint(() => {
      this.outbox.flush();
      if (stale) this.#dispose(stale);
    });
  }

  /** @param {{message: string}} [receipt] */
  #landed(receipt) {
    showOutbox(this.outbox);
    if (receipt?.message) say(receipt.message);
    // A changed vocabulary is the likely cause of a refusal.
    if (!receipt) vocabulary.refresh();
    if (!this.supply.wanted.box) this.supply.fill();
    else if (!this.job) this.#next();
  }

  /** @param {Job} job A correction shares its media with the answer that it corrects. */
  #dispose({ media }) {
    if (![this.job, this.#previous, ...this.supply.waiting].some((job) => job?.media === media))
      media.close();
  }

  #skip() {
    const { job } = this;
    if (!job) return;
    if (job.draft.edited && !this.#skipArmed) {
      this.#skipArmed = true;
      return say("Skip again to drop your edits to this task.");
    }
    this.#skipArmed = false;
    this.#clear();
    job.forget();
    this.#dispose(job);
    if (this.supply.wanted.box) return location.assign(this.exit);
    say(job.draft.corrects ? "Your earlier answer stands." : "Skipped.");
    if (!job.draft.corrects) this.supply.skip(job.task.id);
    this.#next();
  }

  #reopenLast() {
    const draft = this.#last?.draft;
    if (!draft || draft.queue !== this.supply.queue) return say("There is no answer to undo.");
    if (this.job?.task.id === draft.task.id) return;
    if (this.#refused(draft.key)) return this.#fix(draft.key);
    this.#reopen({ ...draft, corrects: draft.key, seconds: 0, edited: false });
    say("Your last answer is open again. Change it and submit, or skip to leave it.");
  }

  /** @param {string} key */
  #fix(key) {
    this.#reopen({ ...this.#refused(key).draft, edited: true });
    this.outbox.remove(key);
    if (this.#last?.draft.key === key) store.erase("last");
    showOutbox(this.outbox);
  }

  /** @param {Draft} draft Opens it under a new key, ahead of the current task. */
  #reopen(draft) {
    const current = this.#clear();
    const media = this.#previous?.task.id === draft.task.id ? this.#previous.media : undefined;
    if (current) this.supply.waiting.unshift(current);
    this.supply.waiting.unshift(new Job({ ...draft, key: store.newKey() }, media));
    this.#next();
  }
}

/** Keeps work from delaying a task's first frame. A timer, since a hidden tab paints nothing. @param {() => void} work */
function afterPaint(work) {
  setTimeout(work, 50);
}
