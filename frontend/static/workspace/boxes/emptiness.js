// Tells when a run only continues an empty stretch that the user has accepted, so that it needs no key.

/** @import {Assignment} from "../assignment.js" */
import { lastSubmission } from "../assignment.js";

// Stills are compared at this size, in cells of a few pixels.
const [WIDTH, HEIGHT, CELL] = [192, 108, 6];
const ACROSS = WIDTH / CELL;
const CHANGED_LEVELS = 24;
// A clock or a curtain may keep moving, but no more of the picture than this.
const MOST_RESTLESS = 0.1 * ACROSS * (HEIGHT / CELL);

/** @type {{key: string, movie: number, last: Uint8ClampedArray, restless: Set<number>} | null} */
let accepted = null;

/** How the picture changes along a run in which nobody has a box. Its stills must all have arrived. */
export class EmptyRun {
  /** @type {Set<number>} The cells that change. */
  #changed = new Set();
  #last;
  #before;

  /** @param {Assignment} assignment */
  constructor(assignment) {
    const { task, media } = assignment;
    const follows = accepted?.movie === task.movie.id && accepted.key === lastSubmission()?.draft.key;
    this.assignment = assignment;
    this.#before = follows ? accepted : null;
    const pictures = task.items.map(({ still }) => thumbnail(media.stills.get(still)));
    this.#last = pictures[pictures.length - 1];
    pictures.forEach((picture, index) =>
      this.#compare(picture, pictures[index - 1] ?? this.#before?.last ?? picture),
    );
    this.#compare(pictures[0], this.#last);
  }

  /** Nothing moves in it, except where something did in what the user has just accepted. */
  get continues() {
    const restless = this.#before?.restless;
    return Boolean(
      restless && restless.size <= MOST_RESTLESS && [...this.#changed].every((cell) => restless.has(cell)),
    );
  }

  /** @param {boolean} byKey Only then has the user vouched for what moves in it. */
  accept(byKey) {
    const { draft, task } = this.assignment;
    const around = byKey ? [...this.#changed].flatMap((cell) => [cell - 1, cell, cell + 1]) : [];
    const widened = around.flatMap((cell) => [cell - ACROSS, cell, cell + ACROSS]);
    const both = new Set([...widened, ...(this.#before?.restless ?? [])]);
    const restless = both.size > MOST_RESTLESS ? new Set(widened) : both;
    accepted = { key: draft.key, movie: task.movie.id, last: this.#last, restless };
  }

  /** @param {Uint8ClampedArray} one @param {Uint8ClampedArray} other */
  #compare(one, other) {
    for (let place = 0; place < one.length; place++) {
      if (Math.abs(one[place] - other[place]) <= CHANGED_LEVELS) continue;
      const pixel = place >> 2;
      this.#changed.add(Math.floor(pixel / WIDTH / CELL) * ACROSS + Math.floor((pixel % WIDTH) / CELL));
    }
  }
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
