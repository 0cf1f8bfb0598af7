/** @import {Box} from "../types.js" */
/** @import {BoxSheet} from "./sheet.js" */
import { classes, h, patch } from "../dom.js";
import { centre, size } from "../geometry.js";
import { Picture, placed } from "../picture.js";
import { clock, count } from "../words.js";
import { DOUBTS, boxClasses, tileOutlines } from "./view.js";

// In CSS pixels: what the page keeps beside and above or below the footage, and between two stills.
const [BESIDE, ABOVE_AND_BELOW, GAP] = [264, 116, 4];
// The least that a box's longer side may be, for all but the smallest tenth, and a still's area.
const [PLAIN, LEAST_AREA] = [32, 170 * 170];
// How many close-ups fit in the side panel, and the side of each, in lengths of its box.
const [MOST_CLOSE_UPS, ROOM] = [16, 1.5];
// An Enter that comes sooner was pressed before the sheet could be seen.
const GLANCE_MS = 400;

/** Several keyframes side by side, with their boxes and doubts, to be accepted together. */
export class StillSheet {
  #cells = h("div");
  element = h("div", { class: "stills", role: "group", "aria-label": "Sheet of stills" }, this.#cells);
  /** Whether all that is on it has been on screen for a moment. */
  glanced = false;
  #shown = "";
  /** @type {{button: HTMLElement, picture: Picture}[]} */
  #tiles = [];

  /** @param {BoxSheet} sheet @param {() => void} onGlanced */
  constructor(sheet, onGlanced) {
    this.sheet = sheet;
    this.onGlanced = onGlanced;
  }

  /** The run's keyframes, on as few sheets as keep its people in plain view. */
  get pages() {
    const { frames, assignment } = this.sheet;
    const most = assignment.task.sheets ? this.#most() : 1;
    const each = Math.ceil(frames.length / Math.ceil(frames.length / most));
    const all = [...frames.keys()];
    return all.filter((index) => index % each === 0).map((first) => all.slice(first, first + each));
  }

  /** @param {number[]} page */
  render(page) {
    const { sheet } = this;
    const { task, draft, media } = sheet.assignment;
    while (this.#tiles.length < page.length) {
      const picture = new Picture(task.movie);
      this.#tiles.push({
        picture,
        button: h("button", { "data-do": "goto", tabindex: -1 }, picture.element),
      });
    }
    const buttons = page.map((index, place) => {
      const { button, picture } = this.#tiles[place];
      const [{ time, still }, { boxes, flag }] = [task.items[index], sheet.frames[index]];
      const [stop, [doubt]] = [sheet.stopsAt(index), sheet.doubts(index)];
      const mark = draft.seen[index] ? "✓" : doubt && `${stop ? "? " : ""}${DOUBTS[doubt.kind].mark}`;
      picture.show(media.stills.get(still));
      picture.caption([clock(time), mark].filter(Boolean).join(" "), flag);
      patch(picture.overlay, tileOutlines(sheet, index));
      button.className = classes({
        still: true,
        stop: stop && !draft.seen[index],
        current: index === draft.at,
      });
      button.dataset.argument = String(index);
      button.title = `${count(boxes.length, "box", "boxes")}. Click to open.`;
      return button;
    });
    if (this.#cells.children.length !== buttons.length) this.#cells.replaceChildren(...buttons);
    const { columns } = this.#grid(page.length);
    const [rows, aspect] = [Math.ceil(page.length / columns), task.movie.width / task.movie.height];
    this.#cells.style.cssText = `--columns:${columns};--rows:${rows};--aspect:${aspect}`;
    const stills = page.map((index) => media.stills.get(task.items[index].still));
    this.#awaitGlance(
      stills.every(Boolean) ? JSON.stringify(page.map((index) => sheet.frames[index])) + page : "",
    );
  }

  /** Enlarges the boxes that are too small on this sheet, and then those in doubt. @param {number[]} page */
  closeUps(page) {
    const { sheet } = this;
    const { task, media } = sheet.assignment;
    const { width } = this.#grid(page.length);
    const all = page
      .filter((index) => !sheet.frames[index].flag && !sheet.stopsAt(index))
      .flatMap((index) => [
        ...sheet.frames[index].boxes.map((drawn) => ({ index, ...drawn, style: boxClasses(drawn, false) })),
        ...sheet
          .offered(index)
          .map((box) => ({ index, box, id: undefined, filled: false, style: "box offered" })),
      ]);
    const small = all.filter(({ id, box }) => id !== undefined && this.#length(box) * width < PLAIN);
    const doubtful = all.filter(({ id, filled }) => filled || id === undefined);
    return [...new Set([...small, ...doubtful])].slice(0, MOST_CLOSE_UPS).map(({ index, box, style }) => {
      const { time, still } = task.items[index];
      const across = ROOM * this.#length(box);
      const span = [across, (across * task.movie.width) / task.movie.height];
      const [x, y] = centre(box).map((middle, axis) => 0.5 - middle / span[axis]);
      const picture = h(
        "div",
        { style: placed([x, y, x + 1 / span[0], y + 1 / span[1]]) },
        h("img", { src: media.stills.get(still)?.src || undefined, alt: "" }),
        h("div", { class: style, style: placed(box) }),
      );
      const name = `Open ${clock(time)}`;
      return h(
        "button",
        { "data-do": "goto", "data-argument": index, "aria-label": name, title: name },
        picture,
      );
    });
  }

  /** Call while something else is on screen. */
  hide() {
    this.#awaitGlance("");
  }

  /** @param {string} shown All that is on the sheet, or nothing while some of it is missing. */
  async #awaitGlance(shown) {
    if (shown === this.#shown) return;
    this.#shown = shown;
    this.glanced = false;
    if (!shown) return;
    // A hidden tab gets no frames, and the second comes only once the first has been painted.
    for (let frames = 0; frames < 2; frames++) await new Promise(requestAnimationFrame);
    await new Promise((resolve) => setTimeout(resolve, GLANCE_MS));
    if (shown !== this.#shown) return;
    this.glanced = true;
    this.onGlanced();
  }

  #most() {
    const { frames, assignment, empty } = this.sheet;
    const { width, height } = assignment.task.movie;
    if (empty) return frames.length;
    const lengths = frames
      .flatMap(({ boxes }) => boxes.map(({ box }) => this.#length(box)))
      .sort((a, b) => a - b);
    const small = lengths[Math.floor(lengths.length / 10)] ?? 1;
    const least = Math.max(PLAIN / small, Math.sqrt((LEAST_AREA * width) / height));
    const plain = [...frames.keys()].findLastIndex((index) => this.#grid(index + 1).width >= least) + 1;
    // However small they are, a few stills will do if every box on them can have a close-up.
    const enlarged = Math.floor(MOST_CLOSE_UPS / Math.max(...frames.map(({ boxes }) => boxes.length), 4));
    return Math.max(plain, enlarged, 1);
  }

  /** Its longer side, as a share of the picture's width. @param {Box} box */
  #length(box) {
    const { width, height } = this.sheet.assignment.task.movie;
    return Math.max(size(box)[0], (size(box)[1] * height) / width);
  }

  /** The columns that give this many stills the most room, and the width of each. @param {number} stills */
  #grid(stills) {
    const { width, height } = this.sheet.assignment.task.movie;
    const grids = Array.from({ length: stills }, (_, index) => {
      const columns = index + 1;
      const tallest = (innerHeight - ABOVE_AND_BELOW) / Math.ceil(stills / columns) - GAP;
      return { columns, width: Math.min((innerWidth - BESIDE) / columns - GAP, (tallest * width) / height) };
    });
    return grids.reduce((best, grid) => (grid.width > best.width ? grid : best));
  }
}
