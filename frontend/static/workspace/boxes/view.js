/** @import {Box} from "../types.js" */
/** @import {BoxSheet, Drawn} from "./sheet.js" */
import { classes, h } from "../dom.js";
import { button } from "../keys.js";
import { placed } from "../picture.js";
import { subject } from "../subject.js";
import { clock, count } from "../words.js";

/** @type {Record<string, {mark: string, why: string}>} Each kind of doubt, on a sheet and in full. */
export const DOUBTS = {
  sentBack: { mark: "sent back", why: "This keyframe was sent back." },
  unproposed: {
    mark: "to draw",
    why: `Tercet cannot find ${subject.many} yet. Draw a box around each one: it learns from your boxes, and then draws them for you.`,
  },
  lost: { mark: "lost", why: "Your box was lost here. If they are still in view, draw or take it again." },
  carried: {
    mark: "goes on?",
    why: "You drew the dashed box just before. Take it if they are still in view.",
  },
  hole: { mark: "hole", why: `There are more boxes before and after. Is ${subject.someone} missing?` },
  filled: { mark: "filled in", why: "The model filled in the dotted box from the keyframes around it." },
  dropped: { mark: "flicker", why: "The dashed box was seen only here, and so was left out." },
  weak: { mark: "weak", why: "The model was unsure of the dashed box, and left it out." },
  count: { mark: "count", why: `The number of boxes changes here. Is ${subject.someone} coming or going?` },
};

const HANDLES = ["n", "e", "s", "w", "nw", "ne", "se", "sw"];

/** For the selected box: what the pointer resizes it by. */
export function handles() {
  return HANDLES.map((sides) => h("div", { class: "handle", "data-sides": sides }));
}

/**
 * The current keyframe's boxes, to lay over its still.
 * @param {BoxSheet} sheet @param {Drawn | undefined} selection @param {{box: Box, isNew: boolean} | null} dragged
 */
export function outlines(sheet, selection, dragged) {
  const boxes = sheet.frame.boxes.map((drawn, index) => {
    const selected = drawn === selection && !dragged?.isNew;
    const style = placed(selected && dragged ? dragged.box : drawn.box);
    return h(
      "div",
      { class: boxClasses(drawn, selected), style },
      h("span", { class: "tag" }, `${index + 1}${drawn.disputed ? " !" : ""}`),
      selected && handles(),
    );
  });
  return [
    ...boxes,
    ...sheet.offered().map(dashed),
    dragged?.isNew && h("div", { class: "box subject", style: placed(dragged.box) }),
  ];
}

/** A keyframe's boxes, as they are drawn on a sheet. @param {BoxSheet} sheet @param {number} index */
export function tileOutlines(sheet, index) {
  const { boxes } = sheet.frames[index];
  return [
    ...boxes.map((drawn) => h("div", { class: boxClasses(drawn, false), style: placed(drawn.box) })),
    ...sheet.offered(index).map(dashed),
  ];
}

/** @param {Drawn} drawn @param {boolean} selected */
export function boxClasses({ disputed, filled, followed }, selected) {
  return classes({ box: true, selected, disputed, filled, followed });
}

/** @param {Box} box */
function dashed(box) {
  return h("div", { class: "box offered", style: placed(box) });
}

/** Why the current keyframe is in doubt, in sentences. @param {BoxSheet} sheet */
export function reasons(sheet) {
  const { item, draft } = sheet.assignment;
  const disputed = sheet.frame.boxes.some((drawn) => drawn.disputed);
  const kinds = new Set(sheet.doubts(draft.at).map(({ kind }) => kind));
  return [
    ...(disputed ? ["Someone reported the box marked “!” as bad."] : []),
    ...(item.reason ? [item.reason] : []),
    ...[...kinds].filter((kind) => kind !== "sentBack").map((kind) => DOUBTS[kind].why),
  ];
}

/** @param {BoxSheet} sheet @param {Drawn | undefined} selection */
export function sidePanel(sheet, selection) {
  const { boxes, flag } = sheet.frame;
  const offered = sheet.offered().length;
  const unlessSelected = { disabled: !selection };
  const advice = selection?.followed
    ? "Move it if it has slipped, and it is followed on from here. If they have left, delete it onward."
    : selection
      ? "Drag the box or its edges. Arrow keys move it, and with Shift resize it."
      : "Drag to draw a box, with Shift to start on another. Drag a box to move it. The wheel zooms.";
  return [
    h("h2", { class: "tally" }, count(boxes.length, "box", "boxes")),
    h("p", advice),
    h(
      "div",
      { class: "stack" },
      button("newBox", "Add a box"),
      button("nextBox", "Select the next", { disabled: !boxes.length }),
      button("remove", "Delete", unlessSelected),
      button("removeOnward", "Delete onward", unlessSelected),
      button("carryOnward", "Copy onward", unlessSelected),
      button("content", "Blocked", { "aria-pressed": Boolean(flag) }),
      offered > 0 && button("yes", `Take ${offered > 1 ? "a" : "the"} dashed box`, { class: "offer" }),
    ),
  ];
}

/** @param {BoxSheet} sheet @param {number[]} page @param {number} stops @param {HTMLElement[]} closeUps */
export function sheetPanel(sheet, page, stops, closeUps) {
  const { items } = sheet.assignment.task;
  const [first, last] = [page[0], page[page.length - 1]].map((index) => clock(items[index].time));
  const dashed = page.some((index) => sheet.offered(index).length);
  const dotted = page.some((index) => sheet.frames[index].boxes.some((box) => box.filled || box.followed));
  return [
    h("h2", { class: "tally" }, page.length > 1 ? `${first}–${last}` : first),
    page.some((index) => items[index].unproposed) && h("p", { class: "warning" }, DOUBTS.unproposed.why),
    h("p", { class: "hint" }, "Click a still to open it and change its boxes."),
    closeUps.length > 0 && h("h2", "Small or doubtful, enlarged"),
    closeUps.length > 0 && h("div", { class: "close-ups" }, closeUps),
    stops > 0 && h("p", { class: "warning" }, `${count(stops, "still")} marked “?” will open next, in full.`),
    dotted && h("p", { class: "hint" }, "Dotted boxes were filled in or followed. They count."),
    dashed && h("p", { class: "hint" }, "Dashed boxes are guesses. They count only once taken."),
  ];
}
