/** @import {Box, Commands} from "../types.js" */
/** @import {Assignment} from "../assignment.js" */
/** @import {Drawn} from "./sheet.js" */
import { h, patch } from "../dom.js";
import { area, size } from "../geometry.js";
import { button, cluster } from "../keys.js";
import { Layout } from "../layout.js";
import { Peek } from "../peek.js";
import { Picture } from "../picture.js";
import { announce, say } from "../shell.js";
import { RunChart } from "../run_chart.js";
import { clock, count } from "../words.js";
import { ArrowKeys, THINNEST, starterBox } from "./keyboard.js";
import { attachPointer } from "./pointer.js";
import { BoxSheet } from "./sheet.js";
import { outlines, sidePanel } from "./view.js";

/** Checking the boxes on a run of keyframes. */
export class BoxScreen {
  /** @type {Drawn | undefined} */
  #selected;
  /** @type {{box: Box, isNew: boolean} | null} */
  #dragged = null;
  #arrows = new ArrowKeys();
  #panel = h("div", { class: "panel-body padded" });

  /** @param {Assignment} assignment @param {() => void} submit */
  constructor(assignment, submit) {
    this.assignment = assignment;
    this.submit = submit;
    this.sheet = new BoxSheet(assignment);
    this.picture = new Picture(assignment.task.movie);
    this.chart = new RunChart(assignment);
    this.peek = new Peek(assignment, () => []);
    this.layout = new Layout([this.picture.element, this.peek.element], this.chart.element, [this.#panel]);
    this.element = this.layout.element;
    /** @type {Commands} */
    this.commands = { ...this.peek.commands, ...this.#commands };
    attachPointer(this.picture, {
      selected: () => this.#selected?.box,
      click: (point) => this.#click(point),
      preview: (box, isNew) => {
        this.#dragged = { box, isNew };
        this.#drawBoxes();
      },
      drop: (box, isNew) => this.#drop(box, isNew),
    });
  }

  /** @type {Commands} */
  #commands = {
    go: () => this.#accept(),
    back: () => this.#goto(this.assignment.draft.at - 1),
    forward: () => this.#goto(this.assignment.draft.at + 1),
    first: () => this.#goto(0),
    goto: (index) => this.#goto(Number(index)),
    undone: () => this.#goto(this.assignment.draft.at),
    nextBox: () => this.#cycle(1),
    previousBox: () => this.#cycle(-1),
    deselect: () => void (this.#selected = undefined),
    newBox: () => this.#add(starterBox(this.picture)),
    move: (key) => this.#adjust(key),
    resize: (key) => this.#adjust(key),
    remove: () => this.#remove(false),
    removeOnward: () => this.#remove(true),
    carry: () => this.#add(...this.sheet.offered),
    carryOnward: () =>
      this.#selected &&
      say(`Copied to ${count(this.sheet.copyOnward(this.#selected.box), "more keyframe")}.`),
    zoom: () => this.picture.zoomTo(this.#zoomed ? null : (this.#selected?.box ?? [0.4, 0.4, 0.6, 0.6]), 2.5),
    content: () => this.sheet.toggleFlag(),
  };

  get #zoomed() {
    return Math.min(...this.picture.view.span) < 0.99;
  }

  answers() {
    return this.sheet.answers();
  }

  close() {
    this.peek.close();
  }

  render() {
    const { assignment, sheet } = this;
    const { boxes, flag } = sheet.frame;
    assignment.save();
    this.picture.show(assignment.still);
    this.#drawBoxes();
    this.picture.caption(`Keyframe ${clock(assignment.item.time)}`, flag);
    this.chart.render(sheet.frames);
    this.layout.showTools(
      cluster("Keyframe", "back", "forward"),
      button("zoom", "Zoom"),
      ...this.peek.controls(),
    );
    patch(this.#panel, sidePanel(sheet, this.#selected));
    const last = this.#unfinished() === undefined;
    const advice = boxes.length ? "Does every person have one tight box?" : "Is nobody in view?";
    this.layout.showPrompt(advice, last ? "Accept and submit" : "Accept", {
      ready: Boolean(assignment.still),
      part: last ? 0 : this.answers().length,
    });
    if (this.#selected) {
      const percents = this.#selected.box.map((value) => Math.round(value * 100));
      announce(`Box ${boxes.indexOf(this.#selected) + 1} selected, at ${percents.join(", ")} percent.`);
    } else
      announce(`Keyframe ${clock(assignment.item.time)}: ${count(boxes.length, "box", "boxes")}. ${advice}`);
  }

  #drawBoxes() {
    patch(this.picture.overlay, outlines(this.sheet, this.#selected, this.#dragged));
  }

  /** The next keyframe, other than this one, that has yet to be accepted. */
  #unfinished() {
    const { seen, at } = this.assignment.draft;
    const open = [...seen.keys()].filter(
      (index) => index !== at && !seen[index] && !this.sheet.frames[index].flag,
    );
    return open.find((index) => index > at) ?? open.at(0);
  }

  #accept() {
    const { draft, still } = this.assignment;
    if (!still) return say("This keyframe is still loading.");
    if (this.peek.open) return this.peek.close();
    this.assignment.checkpoint();
    draft.seen[draft.at] = true;
    const next = this.#unfinished();
    if (next === undefined) return this.submit();
    this.#goto(next);
    this.picture.zoomTo(null);
  }

  /** @param {number} index */
  #goto(index) {
    if (this.assignment.task.items[index]) this.assignment.draft.at = index;
    this.#selected = undefined;
  }

  /** @param {Box[]} boxes */
  #add(...boxes) {
    if (!boxes.length) return;
    this.sheet.add(...boxes);
    this.#selected = this.sheet.frame.boxes.at(-1);
  }

  /** @param {boolean} onward */
  #remove(onward) {
    if (!this.#selected) return;
    const removed = this.sheet.remove(this.#selected, onward);
    this.#selected = undefined;
    if (onward) say(`Deleted from ${count(removed, "keyframe")}.`);
  }

  /** @param {number} step */
  #cycle(step) {
    const { boxes } = this.sheet.frame;
    this.#selected = boxes.at(
      this.#selected ? (boxes.indexOf(this.#selected) + step) % boxes.length : Math.min(step, 0),
    );
    if (this.#selected && this.#zoomed) this.picture.zoomTo(this.#selected.box, 2.5);
  }

  /** @param {string} key */
  #adjust(key) {
    if (!this.#selected) return false;
    const { box, held } = this.#arrows.press(key, this.#selected.box, this.picture);
    if (!held) this.assignment.checkpoint();
    this.#selected.box = box;
  }

  /** Selects the smallest box under the pointer; clicking again reaches those behind it. @param {number[]} point */
  #click([x, y]) {
    /** @param {Box} box */
    const covers = ([x1, y1, x2, y2]) => x1 <= x && x <= x2 && y1 <= y && y <= y2;
    const under = this.sheet.frame.boxes
      .filter(({ box }) => covers(box))
      .sort((a, b) => area(a.box) - area(b.box));
    const offered = this.sheet.offered.find(covers);
    if (offered && !(under.length && area(under[0].box) < area(offered))) this.#add(offered);
    else this.#selected = under[(under.findIndex((drawn) => drawn === this.#selected) + 1) % under.length];
    this.render();
  }

  /** @param {Box | null} box @param {boolean} isNew */
  #drop(box, isNew) {
    this.#dragged = null;
    if (box && Math.min(...size(box)) < THINNEST) say("That box is too thin to hold a person.");
    else if (box && isNew) this.#add(box);
    else if (box && this.#selected) {
      this.assignment.checkpoint();
      this.#selected.box = box;
    }
    this.render();
  }
}
