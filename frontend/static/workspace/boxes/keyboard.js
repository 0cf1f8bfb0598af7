/** @import {Box} from "../types.js" */
/** @import {Picture} from "../picture.js" */
import { centre, clamp, shifted } from "../geometry.js";

/** @type {Record<string, number[]>} */
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// Shares of the view: one press of an arrow key, and the most that a held key speeds up to.
const [FINE_STEP, COARSE_STEP] = [0.003, 0.02];
export const THINNEST = 0.004;

/** A box in the middle of the view, to be moved onto someone. @param {Picture} picture */
export function starterBox(picture) {
  const { middle, span } = picture.view;
  const [width, height] = [Math.min(span[0], 1) * 0.06, Math.min(span[1], 1) * 0.18];
  return [middle[0] - width, middle[1] - height, middle[0] + width, middle[1] + height].map((value) =>
    clamp(value, 0, 1),
  );
}

/** Moves a box, or with Shift resizes it, and keeps it in view. A held key speeds up. */
export class ArrowKeys {
  #last = { key: "", time: 0, step: 0 };

  /** @param {string} key @param {Box} box @param {Picture} picture */
  press(key, box, picture) {
    const time = performance.now();
    const held = key === this.#last.key && time - this.#last.time < 100;
    const step = held ? Math.min(this.#last.step * 1.1, COARSE_STEP) : FINE_STEP;
    this.#last = { key, time, step };
    const { span } = picture.view;
    const offset = DIRECTIONS[key.replace("Shift+", "")].map(
      (sign, axis) => sign * step * Math.min(span[axis], 1),
    );
    const changed = (key.startsWith("Shift+") ? resized : shifted)(box, offset);
    picture.look(centre(changed), span);
    return { box: changed, held };
  }
}

/** @param {Box} box @param {number[]} offset */
function resized([x1, y1, x2, y2], [dx, dy]) {
  return [x1, y1, clamp(x2 + dx, x1 + THINNEST, 1), clamp(y2 + dy, y1 + THINNEST, 1)];
}
