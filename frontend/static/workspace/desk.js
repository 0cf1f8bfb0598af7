/** @import {Commands, Draft, Receipt, Refreshed, Screen, Submission} from "./types.js" */
import { showGuide } from "./actions/dialogs.js";
import { ActionScreen } from "./actions/screen.js";
import { connection } from "./api.js";
import {
  Assignment,
  correctionOf,
  forget,
  forgetSubmission,
  lastSubmission,
  remainderOf,
} from "./assignment.js";
import { BoxScreen } from "./boxes/screen.js";
import { Checker } from "./checker.js";
import { explain, keepFeedback, noteDone, showFeedback } from "./coaching.js";
import { showHelp } from "./dialogs.js";
import { LinkScreen } from "./links/screen.js";
import { merge } from "./merge.js";
import { Outbox } from "./outbox.js";
import { News, say, showHeading, showMessage, showNoWork, showOutbox, showScreen } from "./shell.js";
import * as store from "./store.js";
import { Supply } from "./supply.js";
import { ask } from "./threads.js";
import { vocabulary } from "./vocabulary.js";
import { count, place } from "./words.js";

// A new screen would lose a note or a drag, and take the rest of a label's name for shortcuts.
const MID_EDIT = "dialog[open] input, input:focus, .picture:active";

/** Puts one task after another on screen, and hands each finished one to the outbox. */
export class Desk {
  /** @type {Assignment | null} */
  assignment = null;
  /** @type {Screen | null} */
  screen = null;
  closed = false;
  /** @type {Assignment | null} The last one submitted. Its media is kept, so that reopening it needs no network. */
  #previous = null;
  #done = 0;
  #skipArmed = false;
  #poll = 0;
  #news = new News();

  /** @param {{review: boolean, box?: number, movie?: number}} wanted @param {string} exit Where to go after correcting one person. */
  constructor(wanted, exit) {
    this.exit = exit;
    this.outbox = new Outbox((submission, receipt) => this.#landed(submission, receipt));
    this.checker = new Checker(this.outbox, () => this.inHand, {
      outdated: (assignment, reply) => this.#replace(assignment, reply),
      checked: () => this.assignment || this.#next(true),
      shutOut: () =>
        this.close(
          "This project is no longer open to you",
          "You have left it, or it has been deleted.",
          "shut",
        ),
    });
    /** @type {Supply} */
    this.supply = new Supply(wanted, this.checker, () => this.assignment || this.#next());
    connection.addEventListener("change", () => showOutbox(this.outbox));
  }

  /** @returns {Assignment[]} */
  get inHand() {
    return [...(this.assignment ? [this.assignment] : []), ...this.supply.waiting];
  }

  start() {
    showOutbox(this.outbox);
    showFeedback();
    this.outbox.flush();
    this.supply.renew();
    if (!this.supply.waiting.length) this.supply.fill();
    this.#next();
  }

  /**
   * Stops working in this tab. Drafts stay stored, and the outbox goes on sending.
   * @param {Parameters<typeof showMessage> | []} message
   */
  close(...message) {
    this.closed = true;
    this.#clear()?.media.close();
    this.supply.close();
    if (!message.length) return;
    showHeading(null, 0);
    showMessage(...message);
  }

  /** @param {string} name @param {string} argument @returns Whether the command applied. */
  run(name, argument) {
    const takesSkipped = name === "go" && !this.assignment && this.supply.dry?.skipped;
    const command = this.#commands[takesSkipped ? "takeSkipped" : name] ?? this.screen?.commands[name];
    if (this.closed || !command) return false;
    if (name !== "skip") this.#skipArmed = false;
    if (command(argument) === false) return false;
    this.screen?.render();
    return true;
  }

  /** @type {Commands} */
  #commands = {
    help: () => showHelp(this.assignment?.task.stage),
    guide: () => (this.screen?.commands.guide ? this.screen.commands.guide("") : showGuide()),
    ask: () => {
      const { assignment } = this;
      if (!assignment) return;
      ask(assignment.draft, () => {
        if (this.assignment !== assignment) return;
        this.#skipArmed = true;
        this.#skip();
      });
    },
    finish: () => this.#submit(),
    skip: () => this.#skip(),
    reopen: () => this.#reopenLast(),
    undo: () => {
      if (this.assignment?.undo()) this.screen?.commands.undone("");
      // Edits that came with a refreshed task have no history, and are no reason to leave it.
      else if (this.assignment?.draft.corrects || this.assignment?.draft.edited) say("Nothing more to undo.");
      else this.#unskip() || this.#reopenLast();
    },
    takeSkipped: () => {
      this.supply.takeSkipped();
      this.#next();
    },
    dismissNews: () => {
      this.#news.dismiss();
      if (!this.assignment) this.#next();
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
      forgetSubmission(key);
      showOutbox(this.outbox);
      this.#moveOn();
    },
  };

  /** @param {string} key */
  #refused(key) {
    return this.outbox.refused.filter(({ draft }) => draft.key === key)[0];
  }

  /** Whether the one person whom this page was opened to correct has been dealt with. */
  get #finished() {
    return Boolean(this.supply.wanted.box && this.#previous);
  }

  /** @param {boolean} checked A check has just ended, so another would tell nothing. */
  async #next(checked = false) {
    clearTimeout(this.#poll);
    if (this.closed) return;
    const [assignment] = this.supply.waiting;
    if (!assignment || !this.checker.trusts(assignment)) {
      if (assignment && !checked) this.checker.run();
      return this.#idle();
    }
    this.supply.waiting.shift();
    this.assignment = assignment;
    // Stored at once: that is what keeps its lease when the task after it is asked for.
    assignment.startClock();
    assignment.save();
    const slow = setTimeout(() => {
      if (this.assignment !== assignment || this.screen) return;
      showHeading(assignment.draft, this.#done);
      showMessage("Loading the next task…");
    }, 150);
    await assignment.ready;
    clearTimeout(slow);
    if (this.assignment !== assignment || this.screen) return;
    this.#show(assignment);
    if (!this.supply.wanted.box) afterPaint(() => this.supply.fill());
  }

  /** @param {Assignment} assignment */
  #show(assignment) {
    const submit = () => this.#submit();
    const { stage } = assignment.task;
    assignment.startClock();
    if (stage === "boxes") this.screen = new BoxScreen(assignment, submit);
    else if (stage === "links") this.screen = new LinkScreen(assignment, submit);
    else this.screen = new ActionScreen(assignment, submit, lastSubmission());
    const { screen } = this;
    assignment.media.onChange = () => {
      if (assignment.media.failure) say(assignment.media.failure);
      screen.element.dataset.loaded = String(assignment.media.complete);
      screen.render();
    };
    explain(assignment.task);
    showScreen(screen.element, assignment.task);
    this.#news.follow(assignment);
    showHeading(assignment.draft, this.#done);
    assignment.media.onChange();
  }

  #idle() {
    const { dry } = this.supply;
    explain(undefined);
    showHeading(null, this.#done);
    if (this.outbox.unsent.length)
      showMessage("Sending your answers…", "They are safe in this browser until they arrive.");
    else if (this.supply.waiting.length) showMessage("Looking for changes…");
    else if (this.#finished && this.outbox.refused.length) showMessage("The correction was not accepted");
    else if (this.#finished && this.#news.any) showMessage("Part of the correction did not count");
    else if (this.#finished) location.assign(this.exit);
    else showNoWork(dry);
    if (dry && !dry.final) this.#poll = setTimeout(() => this.supply.fill(), dry.soon ? 1000 : 10000);
  }

  /** Takes the current task off the screen, and returns it. */
  #clear() {
    const { assignment } = this;
    if (assignment) assignment.media.onChange = () => {};
    this.screen?.close();
    // It stays in view until the next is ready, but no longer takes keys.
    this.screen?.element.setAttribute("aria-busy", "true");
    this.assignment = this.screen = null;
    this.#news.follow(null);
    return assignment;
  }

  #submit() {
    const { assignment, screen } = this;
    if (!assignment || !screen) return;
    const { answers, left } = assignment.sendable(screen.answers());
    if (!answers.length) return left ? say("No keyframe is finished yet.") : this.#skip();
    this.#news.dismiss();
    assignment.save();
    const submission = this.outbox.add(assignment.draft, answers);
    forget(assignment.draft);
    // A practice answer can be neither reopened nor carried over.
    if (assignment.task.practice) store.erase("last");
    else {
      store.write("last", submission);
      noteDone(assignment.task.stage); // practice has no runs, which is half of what is explained
    }
    store.erase("skipped");
    this.#clear();
    const stale = this.#previous;
    this.#previous = assignment;
    if (!assignment.draft.corrects && !assignment.task.practice) this.#done += answers.length;
    say(left ? `Submitted ${count(answers.length, "keyframe")}; ${left} went back to the queue.` : "");
    this.supply.dry = null;
    this.#next();
    showOutbox(this.outbox);
    afterPaint(() => {
      this.outbox.flush();
      if (stale) this.#dispose(stale);
    });
  }

  /** @param {Submission} submission @param {Receipt} [receipt] */
  #landed(submission, receipt) {
    const { draft } = submission;
    showOutbox(this.outbox);
    this.checker.note(submission);
    // A changed vocabulary is the likely cause of a refusal.
    if (!receipt) vocabulary.refresh();
    if (receipt?.message) this.#news.add(`Your answers for ${place(draft.task)}: ${receipt.message}`);
    if (receipt?.practice) keepFeedback(submission, receipt.practice);
    if (receipt?.practice && !this.closed) showFeedback();
    if (receipt?.outdated?.length) {
      const assignment = new Assignment(remainderOf(draft, receipt.outdated));
      assignment.store();
      if (draft.queue === this.supply.queue) this.supply.waiting.unshift(assignment);
      else assignment.media.close();
    }
    this.checker.run();
    this.#moveOn();
  }

  #moveOn() {
    if (!this.supply.wanted.box || !(this.#previous || this.assignment)) this.supply.fill();
    if (!this.assignment) this.#next();
  }

  /** Puts a task as it now is in the place of one that is out of date. @param {Assignment} assignment @param {Refreshed} reply */
  #replace(assignment, reply) {
    const { draft, epoch, checkedAt } = assignment;
    const { waiting } = this.supply;
    const shown = assignment === this.assignment;
    // The next check brings the same change again.
    if (shown && document.querySelector(MID_EDIT)) return;
    const started = draft.edited || draft.corrects || assignment.reopened;
    // Untouched links are better asked again, once the linker has seen the new boxes.
    const kept = started || (shown && draft.task.stage !== "links");
    const { drafts, news } = merge(draft, reply);
    const assignments = (kept ? drafts : []).map((each) =>
      Object.assign(new Assignment(each), { epoch, checkedAt }),
    );
    const told = [...(draft.news ?? []), ...(news && (shown || started) ? [news] : [])];
    if (assignments.length) assignments[0].draft.news = told;
    else told.forEach((text) => this.#news.add(text));
    if (shown) {
      this.#clear();
      showMessage("Looking for changes…");
    }
    waiting.splice(shown ? 0 : waiting.indexOf(assignment), shown ? 0 : 1, ...assignments);
    assignments.forEach((each) => each.store());
    this.#sendFlags(assignment, reply);
    forget(draft);
    this.#dispose(assignment);
    this.supply.dry = null;
    this.#moveOn();
  }

  /** A content flag counts even where no answer would. @param {Assignment} assignment @param {Refreshed} reply */
  #sendFlags({ draft, flagged }, { dropped }) {
    const rounds = flagged.map(({ round }) => round).filter((round) => !draft.flagged?.includes(round));
    const lost = dropped.filter(({ round }) => rounds.includes(round));
    if (!lost.length) return;
    this.outbox.add(
      { ...draft, seconds: 0 },
      lost.map(({ round }) => ({ round, flag: "content" })),
    );
    this.outbox.flush();
  }

  /** @param {Assignment} assignment A correction shares its media with the answer that it corrects. */
  #dispose({ media }) {
    if (
      ![this.assignment, this.#previous, ...this.supply.waiting].some(
        (assignment) => assignment?.media === media,
      )
    )
      media.close();
  }

  #skip() {
    const { assignment } = this;
    if (!assignment) return;
    if (assignment.task.practice) return say("A practice question cannot be skipped. Give your best answer.");
    if (assignment.draft.edited && !this.#skipArmed) {
      this.#skipArmed = true;
      return say("Skip again to drop your edits to this task.");
    }
    this.#skipArmed = false;
    this.#clear();
    forget(assignment.draft);
    this.#dispose(assignment);
    if (this.supply.wanted.box) return location.assign(this.exit);
    say(assignment.draft.corrects ? "Your earlier answer stands." : "Skipped. Undo brings it back.");
    if (!assignment.draft.corrects) this.supply.skip(assignment.draft);
    this.supply.dry = null;
    this.#moveOn();
  }

  #unskip() {
    const draft = this.supply.unskip();
    if (!draft) return false;
    this.#reopen(draft);
    say("The task that you skipped is back.");
    return true;
  }

  #reopenLast() {
    const last = lastSubmission();
    if (last?.draft.queue !== this.supply.queue) return say("There is no answer to undo.");
    const { draft } = last;
    if (this.inHand.some((assignment) => assignment.draft.corrects === draft.key)) return;
    if (this.#refused(draft.key)) return this.#fix(draft.key);
    this.#reopen(correctionOf(last));
    say("Your last answer is open again. Change it and submit, or skip to leave it.");
  }

  /** @param {string} key */
  #fix(key) {
    this.#reopen({ ...this.#refused(key).draft, edited: true });
    this.outbox.remove(key);
    forgetSubmission(key);
    showOutbox(this.outbox);
  }

  /** @param {Draft} draft Opens it under a new key, ahead of the current task. */
  #reopen(draft) {
    const current = this.#clear();
    const { waiting } = this.supply;
    const media = this.#previous?.task.ticket === draft.task.ticket ? this.#previous.media : undefined;
    if (current) waiting.unshift(current);
    const assignment = new Assignment({ ...draft, key: store.newKey() }, media);
    waiting.unshift(
      Object.assign(assignment, { reopened: true, epoch: this.checker.epoch, checkedAt: draft.savedAt }),
    );
    this.#next();
  }
}

/** Keeps work from delaying a task's first frame. A timer, since a hidden tab paints nothing. @param {() => void} work */
function afterPaint(work) {
  setTimeout(work, 50);
}
