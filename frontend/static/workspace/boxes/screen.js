/** @import {Box, Commands} from "../types.js" */
/** @import {Assignment} from "../assignment.js" */
/** @import {Drawn} from "./sheet.js" */
import { h, patch } from "../dom.js";
import { area, covers, size } from "../geometry.js";
import { button, cluster, keyText } from "../keys.js";
import { Layout } from "../layout.js";
import { Peek } from "../peek.js";
import { Picture } from "../picture.js";
import { settingCommands } from "../player.js";
import { announce, say } from "../shell.js";
import { RunChart } from "../run_chart.js";
import { subject } from "../subject.js";
import { clock, count } from "../words.js";
import { EmptyRun } from "./emptiness.js";
import { Following } from "./following.js";
import { ArrowKeys, THINNEST, starterBox } from "./keyboard.js";
import { attachPointer } from "./pointer.js";
import { BoxSheet } from "./sheet.js";
import { StillSheet } from "./stills.js";
import { Turning } from "./turning.js";
import { outlines, reasons, sheetPanel, sidePanel } from "./view.js";

// How much longer a sheet stays on screen, where it only continues an empty stretch.
const EMPTY_SHEET_MS = 700;
// On a sheet, these first open the current keyframe.
const OPENING = ["nextBox", "previousBox", "newBox", "yes", "zoom"];

/** Checking the boxes on a run of keyframes: sheets of stills, and in full each one that is in doubt. */
export class BoxScreen {
  /** @type {Drawn | undefined} */
  #selected;
  /** @type {{box: Box, isNew: boolean} | null} */
  #dragged = null;
  /** Whether the current keyframe is shown in full. */
  #opened = false;
  /** @type {EmptyRun | undefined} */
  #emptyRun;
  /** A new run finds its first sheet once it is on the page, which says how much room there is. */
  #placed;
  #resizing = new ResizeObserver(() => this.render());
  #closed = false;
  #arrows = new ArrowKeys();
  #panel = h("div", { class: "panel-body padded" });
  #why = h("div", { class: "why" });

  /** @param {Assignment} assignment @param {() => void} submit */
  constructor(assignment, submit) {
    this.#placed = Boolean(assignment.draft.work);
    this.assignment = assignment;
    this.submit = submit;
    this.sheet = new BoxSheet(assignment);
    this.turning = new Turning(this.sheet, () => this.render());
    this.following = new Following(this.sheet, () => this.render());
    this.picture = new Picture(assignment.task.movie);
    this.chart = new RunChart(assignment);
    this.peek = new Peek(assignment, () => []);
    const footage = [this.picture.element, this.peek.element, this.turning.element];
    this.layout = new Layout(footage, this.chart.element, [this.#panel, this.#why]);
    this.element = this.layout.element;
    this.stills = new StillSheet(this.sheet, this.layout.footage, () => this.render());
    this.#resizing.observe(this.layout.footage);
    /** @type {Commands} */
    this.commands = { ...this.peek.commands, ...this.#commands };
    for (const name of OPENING) {
      this.commands[name] = (key) => {
        this.#opened = true;
        this.render();
        return this.#commands[name](key);
      };
    }
    attachPointer(this.picture, {
      selected: () => this.#selected?.box,
      grab: (point) => (this.#selected = this.#under(point)[0])?.box,
      click: (point) => this.#click(point),
      preview: (box, isNew) => {
        this.#dragged = { box, isNew };
        this.#drawBoxes();
      },
      drop: (box, isNew) => this.#drop(box, isNew),
    });
    if (!this.#placed) return;
    this.#opened = this.sheet.stopsAt(assignment.draft.at);
    this.turning.stop();
  }

  /** @type {Commands} */
  #commands = {
    go: () => this.#accept(),
    back: () => this.#goto(this.assignment.draft.at - 1),
    forward: () => this.#goto(this.assignment.draft.at + 1),
    first: () => this.#goto(0),
    goto: (index) => this.#goto(Number(index), true),
    swap: () => this.#goto(this.assignment.draft.at, !this.#opened),
    undone: () => this.#undone(),
    nextBox: () => this.#cycle(1),
    previousBox: () => this.#cycle(-1),
    deselect: () => this.#goto(this.assignment.draft.at, Boolean(this.#selected)),
    newBox: () => this.#add(starterBox(this.picture)),
    move: (key) => this.#adjust(key),
    resize: (key) => this.#adjust(key),
    remove: () => this.#remove(false),
    removeOnward: () => this.#remove(true),
    yes: () => this.#take(),
    carryOnward: () =>
      this.#selected && say(`Copied to ${count(this.sheet.copyOnward(this.#selected), "more keyframe")}.`),
    zoom: () => this.picture.zoomTo(this.#zoomed ? null : (this.#selected?.box ?? [0.4, 0.4, 0.6, 0.6]), 2.5),
    pause: (key) => (this.peek.open ? this.peek.commands.pause(key) : this.turning.togglePause()),
    slower: settingCommands.slower,
    faster: settingCommands.faster,
    content: () => this.sheet.toggleFlag(),
  };

  /** How many keyframes were accepted at the last render. An undo that takes back several was of a sheet. */
  #acceptedLast = 0;

  get #accepted() {
    return this.assignment.draft.seen.filter(Boolean).length;
  }

  get #zoomed() {
    return Math.min(...this.picture.view.span) < 0.99;
  }

  get #page() {
    return this.stills.pages.find((page) => page.includes(this.assignment.draft.at)) ?? [];
  }

  get #hasSheets() {
    const { sheets, items } = this.assignment.task;
    return Boolean(sheets) && items.length > 1;
  }

  get #onSheet() {
    return !this.#opened && this.#hasSheets;
  }

  /** The keyframes on screen that Enter would accept, along with those that have gone by. */
  get #inView() {
    if (!this.#onSheet) return [this.assignment.draft.at];
    const waiting = this.#waiting(this.#page);
    const toDraw = waiting.find((index) => this.sheet.awaitsDrawing(index)) ?? Infinity;
    return waiting.filter((index) => index < toDraw && !this.sheet.stopsAt(index));
  }

  get #ready() {
    if (this.turning.justTurned) return false;
    if (!this.#onSheet) return Boolean(this.assignment.still);
    return !this.sheet.unfollowed && (this.stills.glanced || !this.#inView.length);
  }

  answers() {
    return this.sheet.answers();
  }

  close() {
    this.#closed = true;
    this.#resizing.disconnect();
    this.turning.close();
    this.following.close();
    this.peek.close();
  }

  render() {
    if (this.#closed) return;
    const { assignment, sheet, layout, turning } = this;
    if (!this.#placed) {
      this.#placed = true;
      this.#renderTools();
      this.#moveOn();
    }
    this.#renderTools();
    const [onSheet, inView] = [this.#onSheet, this.#inView];
    assignment.save();
    this.#acceptedLast = this.#accepted;
    if (this.#selected && !sheet.frame.boxes.includes(this.#selected)) this.#selected = undefined;
    const shown = onSheet ? this.stills.element : this.picture.element;
    if (!layout.footage.contains(shown)) layout.footage.firstChild?.replaceWith(shown);
    const last = this.#waiting([...sheet.frames.keys()]).every((index) => inView.includes(index));
    const advice = onSheet ? this.#renderSheet(inView, last) : this.#renderKeyframe();
    const passed = turning.passed.filter((index) => !inView.includes(index)).length;
    const all = inView.length + passed;
    const some = onSheet || passed ? (all ? `Accept ${all}` : "Go on") : "Accept";
    layout.showPrompt(
      passed ? `${advice} Enter also accepts the ${count(passed, "still")} that went by.` : advice,
      last && !sheet.unfollowed ? "Accept and submit" : some,
      { ready: this.#ready, part: last ? 0 : this.answers().length },
    );
    this.following.update();
  }

  #renderTools() {
    const { passed } = this.turning;
    this.chart.render(this.sheet.frames.map(({ flag }, index) => ({ flag, passed: passed.includes(index) })));
    this.layout.showTools(
      cluster("Keyframe", "back", "forward"),
      this.#hasSheets && button("swap", "Sheet", { "aria-pressed": this.#onSheet }),
      button("zoom", "Zoom"),
      ...this.peek.controls(),
      ...(this.#hasSheets && !this.peek.open ? this.turning.controls() : []),
    );
  }

  #renderKeyframe() {
    const { assignment, sheet } = this;
    const { boxes, flag } = sheet.frame;
    const [title, why] = [`Keyframe ${clock(assignment.item.time)}`, reasons(sheet)];
    const advice = boxes.length
      ? `Does every ${subject.one} have one tight box?`
      : `Is ${subject.nobody} in view?`;
    this.stills.hide();
    this.turning.cancel();
    this.picture.show(assignment.still);
    this.picture.caption(title, flag);
    this.#drawBoxes();
    patch(this.#panel, sidePanel(sheet, this.#selected));
    patch(
      this.#why,
      why.map((text) => h("p", text)),
    );
    if (this.#selected) {
      const percents = this.#selected.box.map((value) => Math.round(value * 100));
      announce(`Box ${boxes.indexOf(this.#selected) + 1} selected, at ${percents.join(", ")} percent.`);
    } else announce([`${title}: ${count(boxes.length, "box", "boxes")}.`, ...why, advice].join(" "));
    return advice;
  }

  /** @param {number[]} inView @param {boolean} last Whether nothing waits beyond them. */
  #renderSheet(inView, last) {
    const { sheet, turning } = this;
    const [page, empty] = [this.#page, this.#emptiness];
    const stops = this.#waiting(page).filter((index) => sheet.stopsAt(index)).length;
    this.stills.render(page, empty?.oddest);
    const steady = this.#ready && !this.peek.open;
    const goesOn = turning.untouched && (turning.enterHeld ? empty?.alike : empty?.same && !turning.paused);
    if (steady && goesOn) turning.wait(EMPTY_SHEET_MS, () => this.#accept(false));
    else if (steady && !last && turning.turns) turning.read(inView, () => this.#moveOn());
    else turning.cancel();
    let advice = `Does every ${subject.one} have one tight box, on every still?`;
    if (goesOn) advice = `Still ${subject.nobody}, and nothing new has moved. Going on; any key stops.`;
    else if (sheet.unfollowed) advice = "Following your box…";
    else if (page.every((index) => !sheet.frames[index].boxes.length))
      advice = `Is ${subject.nobody} in view on any still?`;
    if (empty?.alike && !goesOn) advice += " Hold Enter to go on while nothing new moves.";
    patch(this.#panel, sheetPanel(sheet, page, stops, this.stills.closeUps(page)));
    patch(this.#why);
    announce(`A sheet of ${count(page.length, "keyframe")}, ${stops} in doubt. ${advice}`);
    return advice;
  }

  #drawBoxes() {
    patch(this.picture.overlay, outlines(this.sheet, this.#selected, this.#dragged));
  }

  /** If the run is empty, and all of it is there to be seen. */
  get #emptiness() {
    const { media } = this.assignment;
    if (!this.sheet.empty || !media.complete || media.withdrawn.size) return undefined;
    return (this.#emptyRun ??= new EmptyRun(this.assignment));
  }

  /** Those of the keyframes that have yet to be accepted or to go by. @param {number[]} indices */
  #waiting(indices) {
    const { seen } = this.assignment.draft;
    const { passed } = this.turning;
    return indices.filter((index) => !seen[index] && !this.sheet.frames[index].flag && !passed.includes(index));
  }

  /** Goes to the next sheet or stop. @returns Whether there is one. */
  #moveOn() {
    const { pages } = this.stills;
    const here = pages.findIndex((page) => page.includes(this.assignment.draft.at));
    const waiting = [...pages.slice(here), ...pages.slice(0, here)]
      .map((page) => this.#waiting(page))
      .find((page) => page.length);
    if (!waiting) return false;
    // Drawing comes first, or the rest of the sheet would be accepted without that box.
    const next =
      waiting.find((index) => this.sheet.awaitsDrawing(index)) ??
      waiting.find((index) => !this.sheet.stopsAt(index)) ??
      waiting[0];
    this.#goto(next, this.sheet.stopsAt(next));
    this.picture.zoomTo(null);
    return true;
  }

  #accept(byKey = true) {
    const { assignment, sheet, turning } = this;
    if (this.peek.open) return this.peek.close();
    if (turning.justTurned) return say("The sheet has just turned. Look this over first.");
    if (!this.#onSheet && !this.#ready) return say("This keyframe is still loading.");
    if (!this.#ready)
      return say(sheet.unfollowed ? "Your box is being followed." : "Look the sheet over first.");
    assignment.checkpoint();
    for (const index of [...this.#inView, ...turning.passed]) assignment.draft.seen[index] = true;
    turning.restart(true);
    if (this.#moveOn()) return;
    if (sheet.unfollowed) return this.#goto(assignment.draft.at, false);
    this.#emptiness?.accept(byKey);
    this.submit();
  }

  #undone() {
    const takenBack = this.#acceptedLast - this.#accepted;
    // It may be what went by since that the user wants back.
    if (takenBack) this.turning.restart(false);
    this.#goto(this.assignment.draft.at, takenBack <= 1);
  }

  /** @param {number} index */
  #goto(index, opened = this.#opened) {
    if (this.assignment.task.items[index]) this.assignment.draft.at = index;
    this.#selected = undefined;
    this.#opened = opened;
  }

  /** @param {Box} box */
  #add(box) {
    this.#selected = this.sheet.add(box);
  }

  #take() {
    const [box] = this.sheet.offered();
    if (box) this.#add(box);
    else say(`There is no dashed box to take. ${keyText("nextBox")} selects a box, and Enter accepts.`);
  }

  /** @param {boolean} onward */
  #remove(onward) {
    if (!this.#selected) return;
    const removed = this.sheet.remove(this.#selected, onward);
    this.#selected = undefined;
    if (onward || removed > 1) say(`Deleted from ${count(removed, "keyframe")}.`);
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
    this.sheet.move(this.#selected, box);
  }

  /** The boxes at a point, smallest first. @param {number[]} point */
  #under(point) {
    const { boxes } = this.sheet.frame;
    return boxes.filter(({ box }) => covers(box, point)).sort((a, b) => area(a.box) - area(b.box));
  }

  /** Selects the smallest box under the pointer; clicking again reaches those behind it. @param {number[]} point */
  #click(point) {
    const under = this.#under(point);
    const offered = this.sheet.offered().find((box) => covers(box, point));
    if (offered && !(under.length && area(under[0].box) < area(offered))) this.#add(offered);
    else this.#selected = under[(under.findIndex((drawn) => drawn === this.#selected) + 1) % under.length];
    this.render();
  }

  /** @param {Box | null} box @param {boolean} isNew */
  #drop(box, isNew) {
    this.#dragged = null;
    if (box && Math.min(...size(box)) < THINNEST) say(`That box is too thin to hold ${subject.a}.`);
    else if (box && isNew) this.#add(box);
    else if (box && this.#selected) {
      this.assignment.checkpoint();
      this.sheet.move(this.#selected, box);
    }
    this.render();
  }
}
