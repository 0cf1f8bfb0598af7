/** @import {Commands, Flag, Submission} from "../types.js" */
/** @import {Assignment} from "../assignment.js" */
import { button, cluster, keymap } from "../keys.js";
import { Layout } from "../layout.js";
import { Player } from "../player.js";
import { announce, say } from "../shell.js";
import { RunChart } from "../run_chart.js";
import { subject } from "../subject.js";
import { vocabulary } from "../vocabulary.js";
import { FLAG_NAMES } from "../words.js";
import { askNote, showGuide } from "./dialogs.js";
import { Footage } from "./footage.js";
import { Panel } from "./panel.js";
import { Sheet } from "./sheet.js";

/** Propose, verify and review: one person's actions along a run. */
export class ActionScreen {
  /** @type {number | undefined} The label that yes, no and the guide refer to. */
  #highlighted;

  /** @param {Assignment} assignment @param {() => void} submit @param {Submission | null} last */
  constructor(assignment, submit, last) {
    this.assignment = assignment;
    this.submit = submit;
    this.sheet = new Sheet(assignment, last);
    this.footage = new Footage(assignment);
    this.chart = new RunChart(assignment);
    this.player = new Player(assignment, (time) => this.#onFrame(time));
    this.panel = new Panel(this.sheet, (id) => {
      if (id !== undefined) this.#toggle(id);
      this.render();
    });
    this.layout = new Layout([this.footage.large], this.chart.element, [
      this.footage.small,
      this.panel.element,
    ]);
    this.element = this.layout.element;
    /** @type {Commands} */
    this.commands = { ...this.player.commands, ...this.footage.commands, ...this.#commands };
    this.#highlight();
    if (this.sheet.carried && !this.sheet.problem() && assignment.task.items.length > 1) this.player.playOn();
  }

  /** @type {Commands} */
  #commands = {
    go: () => this.#go(),
    play: () => this.#play(),
    back: () => this.#stopAt(this.assignment.draft.at - 1),
    forward: () => this.#stopAt(this.assignment.draft.at + 1),
    first: () => this.#stopAt(0),
    goto: (index) => this.#stopAt(Number(index)),
    undone: () => this.#stopAt(this.assignment.draft.at),
    toggle: (id) => this.#toggle(Number(id)),
    shortcut: (key) => {
      const label = vocabulary.offered.find(({ shortcut }) => shortcut === key);
      return label ? this.#toggle(label.id) : false;
    },
    yes: () => this.#vote(this.#highlighted, "yes"),
    no: () => this.#vote(this.#highlighted, "no"),
    yesTo: (id) => this.#vote(Number(id), "yes"),
    noTo: (id) => this.#vote(Number(id), "no"),
    above: () => this.#moveHighlight(-1),
    below: () => this.#moveHighlight(1),
    expand: (name) => this.panel.expand(name),
    pickMatch: (id) => this.panel.search.finish(id),
    search: () => {
      this.player.hold();
      this.panel.search.focus();
    },
    guide: () => {
      this.player.hold();
      showGuide(this.#highlighted);
    },
    other: () => {
      this.player.hold();
      if (this.sheet.mark.note !== null) return this.sheet.setOther(null);
      askNote((note) => {
        this.sheet.setOther(note);
        this.render();
      });
    },
    gold: () => {
      this.player.hold();
      this.sheet.toggleGold();
    },
    badBox: () => this.#flag("bad_box"),
    removeOnward: () => this.#flag("not_person"),
    content: () => this.#flag("content"),
  };

  answers() {
    return this.sheet.answers();
  }

  close() {
    this.player.close();
  }

  render() {
    const { assignment, sheet, player } = this;
    const { draft, task } = assignment;
    // A keyframe that the clip plays through is marked as the clip reaches it.
    if (assignment.still) draft.seen[draft.at] = true;
    assignment.save();
    this.element.dataset.playing = String(player.running);
    this.footage.render(player, sheet.mark.flag);
    this.panel.render(this.#highlighted);
    this.chart.render(
      sheet.marks.map(({ flag }, index) => ({ flag, problem: sheet.problem(index) })),
      this.#rows(),
    );
    this.layout.showTools(
      task.items.length > 1 &&
        cluster(button("play", player.running ? "Stop" : "Play", { class: "play" }), "back", "forward"),
      ...player.controls(),
      ...this.footage.controls(),
    );
    this.#prompt();
  }

  #prompt() {
    const { draft, task } = this.assignment;
    const { mark } = this.sheet;
    const problem = this.sheet.problem();
    const finished = this.answers().length;
    const part = finished < task.items.length ? finished : 0;
    let [advice, action] = [
      task.items.length > 1
        ? "All seen. Check the chart, then submit."
        : "Submit when the labels are right.",
      "Submit",
    ];
    if (this.player.running) [advice, action] = ["Press a label’s key where it starts or stops.", "Playing…"];
    else if (draft.seen.includes(false))
      [advice, action] = ["When this keyframe is right, play on.", "Play on"];
    else if (part) [advice, action] = ["Another keyframe needs an answer.", "Go there"];
    if (this.assignment.item.removed && mark.flag === "not_person")
      advice = `This box was removed. To restore it, turn “Not ${subject.a}” off.`;
    this.layout.showPrompt(problem || advice, action, { ready: !problem && !this.player.running, part });
    const chosen = mark.flag ? FLAG_NAMES[mark.flag] : mark.yes.map((id) => vocabulary.name(id)).join(", ");
    if (!this.player.running)
      announce(
        `Keyframe ${draft.at + 1} of ${task.items.length}: ${chosen || "no labels"}. ${problem || advice}`,
      );
  }

  #rows() {
    const { marks } = this.sheet;
    const used = marks.flatMap((mark, index) => [...mark.yes, ...this.sheet.questions(index)]);
    const rows = vocabulary.ordered(used).map((id) => ({
      name: vocabulary.shortName(id),
      key: vocabulary.labels.get(id)?.shortcut,
      colour: vocabulary.labels.get(id)?.colour,
      states: marks.map((mark, index) => (mark.flag ? "" : this.sheet.stance(id, index))),
    }));
    const other = marks.map((mark) => (mark.note === null || mark.flag ? "" : "yes"));
    return other.includes("yes")
      ? [...rows, { name: "other action", key: keymap.other.keys[0], states: other }]
      : rows;
  }

  /** @param {number} time */
  #onFrame(time) {
    const { draft, task } = this.assignment;
    this.footage.follow(time);
    this.chart.movePlayhead(time);
    const next = task.items[draft.at + 1];
    if (!this.player.running || (next && time < next.time && !this.player.video.ended)) return;
    if (next) draft.seen[++draft.at] = true;
    if (draft.at === task.items.length - 1 || this.sheet.problem()) this.player.hold();
    this.#highlight();
    this.render();
  }

  #go() {
    const { draft } = this.assignment;
    const problem = this.sheet.problem();
    const unfinished = draft.seen.findIndex((seen, index) => !seen || this.sheet.problem(index));
    if (problem) say(problem);
    else if (unfinished < 0) this.submit();
    else if (unfinished > draft.at && !draft.seen[unfinished]) {
      if (unfinished > draft.at + 2 && !this.player.running) this.#stopAt(unfinished - 1);
      this.player.playOn();
    } else {
      this.#stopAt(unfinished);
      if (!this.sheet.problem() && draft.seen[unfinished + 1] === false) this.player.playOn();
    }
  }

  #play() {
    const { draft, task } = this.assignment;
    if (task.items.length === 1) return this.player.commands.pause("");
    if (this.player.running) return this.player.hold();
    if (draft.at === task.items.length - 1) this.#stopAt(0);
    this.player.playOn();
  }

  /** @param {number} index */
  #stopAt(index) {
    if (this.assignment.task.items[index]) this.assignment.draft.at = index;
    this.player.restart();
    this.#highlight();
  }

  /** @param {number} id */
  #toggle(id) {
    this.player.hold();
    say(this.sheet.toggle(id));
    this.#highlighted = id;
    this.#highlight();
  }

  /** @param {number | undefined} id @param {"yes" | "no"} answer */
  #vote(id, answer) {
    if (id === undefined || !this.sheet.questions().includes(id)) return;
    const wasOpen = this.sheet.stance(id) === "open";
    this.player.hold();
    this.sheet.vote(id, answer);
    this.#highlighted = id;
    this.#highlight();
    // The last question answered, there is nothing to wait for, unless labels may be added too.
    const { task, draft } = this.assignment;
    if (wasOpen && !this.sheet.problem() && !task.may_add && draft.seen[draft.at + 1] === false)
      this.player.playOn();
  }

  /** @param {Flag} flag */
  #flag(flag) {
    this.player.hold();
    this.sheet.toggleFlag(flag);
  }

  /** Moves the highlight to the first open question, and keeps it among the questions. */
  #highlight() {
    const questions = this.sheet.questions();
    const open = questions.find((id) => this.sheet.stance(id) === "open");
    this.#highlighted =
      open ?? questions.find((id) => id === this.#highlighted) ?? questions[0] ?? this.#highlighted;
  }

  /** @param {number} step */
  #moveHighlight(step) {
    const questions = this.sheet.questions();
    this.player.hold();
    this.#highlighted = questions.at(
      (questions.findIndex((id) => id === this.#highlighted) + step) % questions.length,
    );
  }
}
