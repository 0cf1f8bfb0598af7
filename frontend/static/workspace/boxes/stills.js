/** @import {Box} from "../types.js" */
/** @import {BoxSheet} from "./sheet.js" */
import { classes, h, patch } from "../dom.js";
import { centre, size } from "../geometry.js";
import { Picture, placed } from "../picture.js";
import { clock, count } from "../words.js";
import { DOUBTS, boxClasses, tileOutlines } from "./view.js";

// In CSS pixels: the gap between two stills, and the least that a box's longer side and a still's area may be.
const [GAP, PLAIN, LEAST_AREA] = [4, 32, 170 * 170];
// How many small stills wide and high the large one is, on the sheet of an empty run.
const LARGE = 4;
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

  /** @param {BoxSheet} sheet @param {HTMLElement} room Where it is shown. @param {() => void} onGlanced */
  constructor(sheet, room, onGlanced) {
    this.sheet = sheet;
    this.room = room;
    this.onGlanced = onGlanced;
  }

  /** The run's keyframes, on sheets that each take as many as leave every box in plain view. */
  get pages() {
    const { frames, assignment, empty } = this.sheet;
    const all = [...frames.keys()];
    if (!assignment.task.sheets) return all.map((index) => [index]);
    if (empty) return [all];
    const needed = all.map((index) => this.#leastWidth(index));
    const widths = all.map((index) => this.#grid(index + 1).width);
    /** @type {number[][]} */
    const pages = [];
    for (const index of all) {
      const page = pages.at(-1);
      if (page && Math.max(...needed.slice(page[0], index + 1)) <= widths[page.length]) page.push(index);
      else pages.push([index]);
    }
    return pages;
  }

  /** @param {number[]} page @param {number} [large] Of an empty run, the one to show large if they are all small. */
  render(page, large) {
    const { sheet } = this;
    const { task, draft, media } = sheet.assignment;
    const mixed = this.#grid(page.length - 1 + LARGE ** 2, LARGE);
    const enlarges = large !== undefined && page.length > LARGE;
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
        enlarged: enlarges && index === large,
      });
      button.dataset.argument = String(index);
      button.title = `${count(boxes.length, "box", "boxes")}. Click to open.`;
      return button;
    });
    if (this.#cells.children.length !== buttons.length) this.#cells.replaceChildren(...buttons);
    const { columns, rows } = enlarges ? mixed : this.#grid(page.length);
    const aspect = task.movie.width / task.movie.height;
    this.#cells.style.cssText = `--columns:${columns};--rows:${rows};--aspect:${aspect};--large:${LARGE}`;
    const stills = page.map((index) => media.stills.get(task.items[index].still));
    this.#awaitGlance(
      stills.every(Boolean) ? JSON.stringify(page.map((index) => sheet.frames[index])) + page : "",
    );
  }

  /** Enlarges the boxes that are small even on a sheet of one still, and then those in doubt. @param {number[]} page */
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

  /** How wide a keyframe's still must be. One that opens in full anyway asks nothing for its boxes. @param {number} index */
  #leastWidth(index) {
    const { sheet } = this;
    const { width, height } = sheet.assignment.task.movie;
    const boxes = sheet.stopsAt(index) ? [] : sheet.frames[index].boxes;
    return Math.max(
      Math.sqrt((LEAST_AREA * width) / height),
      ...boxes.map(({ box }) => PLAIN / this.#length(box)),
    );
  }

  /** Its longer side, as a share of the picture's width. @param {Box} box */
  #length(box) {
    const { width, height } = this.sheet.assignment.task.movie;
    return Math.max(size(box)[0], (size(box)[1] * height) / width);
  }

  /** The grid that gives this many stills the most room, and the width of each.
   * @param {number} stills @param {number} fewest Of columns, and of rows. */
  #grid(stills, fewest = 1) {
    const { width, height } = this.sheet.assignment.task.movie;
    const { clientWidth, clientHeight } = this.room;
    const grids = Array.from({ length: stills }, (_, index) => {
      const [columns, rows] = [index + fewest, Math.max(Math.ceil(stills / (index + fewest)), fewest)];
      const tallest = clientHeight / rows - GAP;
      return { columns, rows, width: Math.min(clientWidth / columns - GAP, (tallest * width) / height) };
    });
    return grids.reduce((best, grid) => (grid.width > best.width ? grid : best));
  }
}
