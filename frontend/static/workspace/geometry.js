/** @import {Box} from "./types.js" */

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** @param {Box} box */
export function centre([x1, y1, x2, y2]) {
  return [(x1 + x2) / 2, (y1 + y2) / 2];
}

/** @param {Box} box */
export function size([x1, y1, x2, y2]) {
  return [x2 - x1, y2 - y1];
}

/** @param {Box} box */
export function area(box) {
  const [width, height] = size(box);
  return Math.max(width, 0) * Math.max(height, 0);
}

/** @param {Box} box @param {number[]} point */
export function covers([x1, y1, x2, y2], [x, y]) {
  return x1 <= x && x <= x2 && y1 <= y && y <= y2;
}

/** @param {Box} a @param {Box} b */
export function iou(a, b) {
  const shared = area(a.map((value, side) => (side < 2 ? Math.max : Math.min)(value, b[side])));
  return shared / (area(a) + area(b) - shared);
}

/** @param {Box[]} boxes The smallest box around them all. */
export function around(boxes) {
  return [0, 1, 2, 3].map((side) => (side < 2 ? Math.min : Math.max)(...boxes.map((box) => box[side])));
}

/** @param {Box} box @param {number[]} offset Moves it as far as the picture allows. */
export function shifted(box, offset) {
  return box.map((value, side) =>
    Math.min(value + clamp(offset[side % 2], -box[side % 2], 1 - box[(side % 2) + 2]), 1),
  );
}

/** @param {{time: number, box: Box}[]} track @param {number} time The box between two keyframes. */
export function boxAt(track, time) {
  const before = track.findLast((point) => point.time <= time) ?? track[0];
  const after = track.find((point) => point.time > time) ?? before;
  const share = after === before ? 0 : (time - before.time) / (after.time - before.time);
  return before.box.map((value, side) => value + (after.box[side] - value) * share);
}
