// Tells when a run is only the empty picture that the user has just accepted, so that it needs no key.

/** @import {Assignment} from "../assignment.js" */
import { lastSubmission } from "../assignment.js";

// Stills are compared at this size, in cells of a few pixels.
const [WIDTH, HEIGHT, CELL] = [320, 180, 4];
const [ACROSS, DOWN] = [WIDTH / CELL, HEIGHT / CELL];
// Of 255, on average over a cell, since compression makes single pixels shimmer.
const CHANGED_LEVELS = 16;
// In cells. A clock in the picture may tick unwatched, being too low and too small to hide anyone in plain view.
const CLOCK = { height: 3, area: 0.01 * ACROSS * DOWN };
// A curtain or a tree could hide someone, so it is passed over only while the user holds the key.
const MOST_RESTLESS = 0.1 * ACROSS * DOWN;
// In cells: how far around what has moved it may move next.
const MARGIN = 3;

/**
 * @type {{key: string, movie: number, picture: Uint8ClampedArray, restless: Set<number>} | null}
 *   The last run that was accepted; and from the last that took a key, its large still and the cells that moved.
 */
let accepted = null;

/** How the picture changes along a run in which nobody has a box. Its stills must all have arrived. */
export class EmptyRun {
  #pictures;
  #before;
  /** @type {Set<number>} The cells that differ from the accepted picture on any still. */
  #changed;

  /** @param {Assignment} assignment */
  constructor(assignment) {
    const { task, media } = assignment;
    const follows = accepted?.movie === task.movie.id && accepted.key === lastSubmission()?.draft.key;
    this.assignment = assignment;
    this.#before = follows ? accepted : null;
    this.#pictures = task.items.map(({ still }) => thumbnail(media.stills.get(still)));
    const usual = this.#before?.picture ?? this.#pictures[0];
    const changes = this.#pictures.map((picture) => changedCells(picture, usual));
    const sizes = changes.map((cells) => cells.length);
    this.#changed = new Set(changes.flat());
    /** The still that differs most, to be shown large: someone who keeps still is on that one too. */
    this.oddest = sizes.indexOf(Math.max(...sizes));
  }

  /** It is the accepted picture, but for a clock. Whether anyone is watching then makes no difference. */
  get same() {
    return this.#movesAsBefore(0) && isClock(this.#before?.restless ?? new Set());
  }

  /** Nothing moves in it, except where something did in what the user accepted. */
  get alike() {
    return this.#movesAsBefore(MARGIN);
  }

  /** @param {boolean} byKey Only then has the user vouched for the picture, and for what moves in it. */
  accept(byKey) {
    const { draft, task } = this.assignment;
    if (!byKey) return void (accepted &&= { ...accepted, key: draft.key });
    const picture = this.#pictures[this.oddest];
    const own = new Set(this.#pictures.flatMap((each) => changedCells(each, picture)));
    // A clock's minutes change more seldom than once in a run.
    const both = new Set([...own, ...this.#changed, ...(this.#before?.restless ?? [])]);
    const keepsBoth = isClock(own) ? isClock(both) : both.size <= MOST_RESTLESS;
    accepted = { key: draft.key, movie: task.movie.id, picture, restless: keepsBoth ? both : own };
  }

  /** @param {number} upright The margin above and below. */
  #movesAsBefore(upright) {
    const restless = this.#before?.restless;
    if (!restless || restless.size > MOST_RESTLESS) return false;
    const near = (/** @type {number} */ cell) =>
      steps(upright).some((down) => steps(MARGIN).some((side) => restless.has(cell + down * ACROSS + side)));
    return [...this.#changed].every(near);
  }
}

/** @param {Set<number>} cells */
function isClock(cells) {
  const rows = new Set([...cells].map((cell) => Math.floor(cell / ACROSS)));
  return cells.size <= CLOCK.area && rows.size <= CLOCK.height;
}

/** From `-most` to `most`. @param {number} most */
function steps(most) {
  return Array.from({ length: 2 * most + 1 }, (_, index) => index - most);
}

/** @param {Uint8ClampedArray} one @param {Uint8ClampedArray} other @returns {number[]} */
function changedCells(one, other) {
  const sums = new Uint16Array(ACROSS * DOWN);
  const apart = (/** @type {number} */ place) => Math.abs(one[place] - other[place]);
  for (let pixel = 0; pixel < WIDTH * HEIGHT; pixel++) {
    const cell = Math.floor(pixel / WIDTH / CELL) * ACROSS + Math.floor((pixel % WIDTH) / CELL);
    sums[cell] += Math.max(apart(4 * pixel), apart(4 * pixel + 1), apart(4 * pixel + 2));
  }
  return [...sums.keys()].filter((cell) => sums[cell] > CHANGED_LEVELS * CELL ** 2);
}

/** @param {HTMLImageElement | undefined} still */
function thumbnail(still) {
  const canvas = Object.assign(document.createElement("canvas"), { width: WIDTH, height: HEIGHT });
  const context = /** @type {CanvasRenderingContext2D} */ (
    canvas.getContext("2d", { willReadFrequently: true })
  );
  context.imageSmoothingQuality = "medium";
  if (still) context.drawImage(still, 0, 0, WIDTH, HEIGHT);
  return context.getImageData(0, 0, WIDTH, HEIGHT).data;
}
