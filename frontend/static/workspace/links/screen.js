/** @import {Commands} from "../types.js" */
/** @import {Assignment} from "../assignment.js" */
/** @import {Joint, Sighting, Tracklet} from "./sheet.js" */
import { h, patch } from "../dom.js";
import { button, cluster } from "../keys.js";
import { Layout } from "../layout.js";
import { Peek } from "../peek.js";
import { Picture } from "../picture.js";
import { announce, say } from "../shell.js";
import { capital, subject } from "../subject.js";
import { clock, count } from "../words.js";
import { DOUBTFUL, LinkSheet } from "./sheet.js";
import { fittedHeight, strip } from "./strips.js";
import { drawPair, linkButtons, question } from "./view.js";

// Strips further than this from the current one are out of sight, and a crowd has hundreds of crops.
const DRAWN_ROWS = 4;

/** Checking who is who along a run: one tracklet at a time, doubtful ones first. */
export class LinkScreen {
  #strips = h("ol", { class: "strips", tabindex: 0, "aria-label": "Tracklets" });
  #panel = h("div", { class: "panel-body padded" });
  #zoomed = true;
  #row = 0;
  #place = 0;

  /** @param {Assignment} assignment @param {() => void} submit */
  constructor(assignment, submit) {
    this.assignment = assignment;
    this.submit = submit;
    this.sheet = new LinkSheet(assignment);
    this.tracklets = this.sheet.tracklets();
    this.pictures = [new Picture(assignment.task.movie), new Picture(assignment.task.movie)];
    this.peek = new Peek(assignment, () => this.#tracklet?.people ?? []);
    this.layout = new Layout(
      [...this.pictures.map(({ element }) => element), this.peek.element],
      this.#strips,
      [this.#panel],
    );
    this.element = this.layout.element;
    /** @type {Commands} */
    this.commands = { ...this.peek.commands, ...this.#commands };
    this.#enter(
      Math.max(
        this.tracklets.findIndex(({ accepted }) => !accepted),
        0,
      ),
    );
  }

  /** @type {Commands} */
  #commands = {
    go: () => this.#accept(),
    above: () => this.#enter(this.#row - 1),
    below: () => this.#enter(this.#row + 1),
    gotoRow: (row) => this.#enter(Number(row)),
    back: () => this.#step(-1),
    forward: () => this.#step(1),
    gotoJoint: (name) => this.#find(Number.parseInt(name), name.endsWith("true")),
    nextDoubt: () => {
      const doubts = this.#doubts.map((joint) => this.#tracklet?.joints.indexOf(joint) ?? 0);
      this.#place = doubts.find((place) => place > this.#place) ?? doubts[0] ?? this.#place;
    },
    no: () => this.#relink(undefined),
    yes: () => {
      const partner = this.#joint && this.sheet.suggestion(this.#joint);
      if (partner) this.#relink(partner);
      else
        say(
          this.#joint?.partner
            ? "These two are linked already."
            : "No loose box is near. Pick one by its number.",
        );
    },
    pick: (number) => {
      const partner = this.#joint && this.sheet.candidates(this.#joint)[Number(number) - 1];
      if (partner) this.#relink(partner);
    },
    undone: () => {
      const before = new Set(this.tracklets.map(({ name, accepted }) => name + accepted));
      this.tracklets = this.sheet.tracklets();
      const changed = this.tracklets.findIndex(({ name, accepted }) => !before.has(name + accepted));
      this.#enter(changed < 0 ? this.#row : changed);
    },
    zoom: () => void (this.#zoomed = !this.#zoomed),
    content: () => this.sheet.toggleFlag(this.assignment.draft.at),
  };

  /** @returns {Tracklet | undefined} */
  get #tracklet() {
    return this.tracklets[this.#row];
  }

  /** @returns {Joint | undefined} */
  get #joint() {
    return this.#tracklet?.joints[this.#place];
  }

  get #doubts() {
    return this.#tracklet?.joints.filter(({ certainty }) => certainty < DOUBTFUL) ?? [];
  }

  answers() {
    return this.sheet.answers(this.tracklets);
  }

  close() {
    this.peek.close();
  }

  render() {
    const { assignment, sheet } = this;
    const joint = this.#joint;
    assignment.draft.at = joint?.item ?? 0;
    assignment.save();
    drawPair(this.pictures, sheet, joint, this.#zoomed);
    this.#drawStrips();
    this.layout.showTools(
      cluster("Link", "back", "forward"),
      cluster("Tracklet", "above", "below"),
      button("zoom", "Zoom", { "aria-pressed": this.#zoomed }),
      ...this.peek.controls(),
    );
    const title = joint
      ? `Tracklet ${this.#row + 1} of ${this.tracklets.length}`
      : `${capital(subject.nobody)} to link`;
    const advice = joint ? question(sheet, joint) : "";
    const doubts = this.#doubts.length;
    patch(this.#panel, h("h2", { class: "tally" }, title), h("p", advice), linkButtons(sheet, joint, doubts));
    const last = this.#unfinished() === undefined;
    this.layout.showPrompt(
      joint ? `Is the strip one ${subject.one}, from start to end?` : "",
      last ? "Accept and submit" : "Accept",
      { part: last ? 0 : this.answers().length },
    );
    announce(`${title}, ${count(doubts, "doubt")}. At ${clock(assignment.item.time)}: ${advice}`);
  }

  #drawStrips() {
    if (!this.#tracklet) return;
    const height = fittedHeight(this.assignment.task, this.#tracklet, this.#strips);
    const strips = this.tracklets.map((tracklet, row) => {
      const drawn = Math.abs(row - this.#row) <= DRAWN_ROWS;
      return strip(this.sheet, tracklet, row, { current: row === this.#row, cursor: this.#joint, drawn });
    });
    this.#strips.style.setProperty("--fitted", `${height}px`);
    patch(this.#strips, strips);
    this.#strips.children[this.#row].scrollIntoView({ block: "start" });
  }

  /** The next tracklet, other than this one, that has yet to be accepted. */
  #unfinished() {
    const open = [...this.tracklets.keys()].filter(
      (row) => row !== this.#row && !this.tracklets[row].accepted,
    );
    return open.find((row) => row > this.#row) ?? open.at(0);
  }

  #accept() {
    const tracklet = this.#tracklet;
    if (tracklet?.people.some(({ still }) => !this.assignment.media.stills.has(still)))
      return say("This tracklet is still loading.");
    if (tracklet) this.sheet.accept(tracklet);
    this.tracklets = this.sheet.tracklets();
    const next = this.#unfinished();
    if (next === undefined) this.submit();
    else this.#enter(next);
  }

  /** Goes to a tracklet, at its most doubtful place. @param {number} row */
  #enter(row) {
    const certainties = this.tracklets[row]?.joints.map(({ certainty }) => certainty);
    if (!certainties) return;
    this.#row = row;
    this.#place = certainties.indexOf(Math.min(...certainties));
  }

  /** @param {number} step */
  #step(step) {
    if (this.#tracklet?.joints[this.#place + step]) this.#place += step;
  }

  /** Goes to the joint after a box, or before it. @param {number} id @param {boolean} forward */
  #find(id, forward) {
    /** @param {Joint} joint */
    const matches = (joint) =>
      (joint.anchor.id === id && joint.forward === forward) || (!forward && joint.partner?.id === id);
    this.#row = this.tracklets.findIndex(({ joints }) => joints.some(matches));
    this.#place = this.tracklets[this.#row].joints.findIndex(matches);
  }

  /** @param {Sighting | undefined} partner */
  #relink(partner) {
    const joint = this.#joint;
    if (!joint || partner === joint.partner) return;
    this.sheet.relink(joint, partner);
    this.tracklets = this.sheet.tracklets();
    this.#find(joint.anchor.id, joint.forward);
  }
}
