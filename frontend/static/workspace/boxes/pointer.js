/** @import {Box} from "../types.js" */
/** @import {Picture} from "../picture.js" */
import { around, clamp, shifted, size } from "../geometry.js";

/**
 * @typedef {object} Canvas What the pointer works on.
 * @property {() => Box | undefined} selected
 * @property {(point: number[]) => Box | undefined} grab Selects the box at that point, if any, to be moved.
 * @property {(point: number[]) => void} click
 * @property {(box: Box, isNew: boolean) => void} preview
 * @property {(box: Box | null, isNew: boolean) => void} drop Given null if the drag came to nothing.
 */

// In screen pixels: a press that moves less than this is a click, and a box thinner than this is a slip.
const SLOP = 4;

/**
 * Drawing, moving, resizing, zooming and panning with the mouse. With Shift, a drag always draws.
 * @param {Picture} picture @param {Canvas} canvas
 */
export function attachPointer(picture, canvas) {
  const { element } = picture;
  /** @type {{press: PointerEvent, from: number[], box?: Box, sides?: string, moved: boolean} | null} */
  let drag = null;

  /** @param {PointerEvent} event */
  const draggedBox = (event) => {
    const { from, box, sides } = /** @type {NonNullable<typeof drag>} */ (drag);
    const to = picture.locate(event);
    const offset = [to[0] - from[0], to[1] - from[1]];
    if (box && !sides) return shifted(box, offset);
    const corners = box
      ? box.map((value, side) => value + (sides?.includes("wnes"[side]) ? offset[side % 2] : 0))
      : [...from, ...to];
    const [x1, y1, x2, y2] = corners.map((value) => clamp(value, 0, 1));
    return around([
      [x1, y1, x1, y1],
      [x2, y2, x2, y2],
    ]);
  };

  element.addEventListener("pointerdown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const box = !event.shiftKey && target.closest(".selected") ? canvas.selected() : undefined;
    drag = { press: event, from: picture.locate(event), box, sides: target.dataset.sides, moved: false };
    element.setPointerCapture(event.pointerId);
  });

  element.addEventListener("pointermove", (event) => {
    if (!drag) return;
    const { press } = drag;
    if (!drag.moved && Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > SLOP) {
      drag.moved = true;
      if (press.button === 0 && !press.shiftKey) drag.box ??= canvas.grab(drag.from);
    }
    if (drag.press.button !== 0) keepUnder(picture, drag.from, event);
    else if (drag.moved) canvas.preview(draggedBox(event), !drag.box);
  });

  element.addEventListener("pointerup", (event) => {
    if (drag?.press.button === 0 && !drag.moved) canvas.click(drag.from);
    else if (drag?.press.button === 0) {
      const box = draggedBox(event);
      const { width, height } = picture.overlay.getBoundingClientRect();
      canvas.drop(size(box)[0] * width >= SLOP && size(box)[1] * height >= SLOP ? box : null, !drag.box);
    }
    drag = null;
  });

  element.addEventListener("pointercancel", () => {
    drag = null;
    canvas.drop(null, false);
  });

  element.addEventListener("contextmenu", (event) => event.preventDefault());

  element.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const point = picture.locate(event);
      const span = Math.min(...picture.view.span) * Math.exp(clamp(event.deltaY, -120, 120) / 400);
      picture.look(point, [span, span]);
      keepUnder(picture, point, event);
    },
    { passive: false },
  );
}

/** Pans so that `point` of the picture is under the pointer. @param {Picture} picture @param {number[]} point @param {MouseEvent} event */
function keepUnder(picture, point, event) {
  const under = picture.locate(event);
  const { middle, span } = picture.view;
  const narrowest = Math.min(...span);
  picture.look(
    middle.map((value, axis) => value + point[axis] - under[axis]),
    [narrowest, narrowest],
  );
}
