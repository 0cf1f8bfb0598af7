/** @import {Box} from "../types.js" */
/** @import {BoxSheet, Drawn} from "./sheet.js" */
import { classes, h } from "../dom.js";
import { button } from "../keys.js";
import { placed } from "../picture.js";
import { count } from "../words.js";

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
      { class: classes({ box: true, selected, disputed: drawn.disputed }), style },
      h("span", { class: "tag" }, `${index + 1}${drawn.disputed ? " !" : ""}`),
      selected && handles(),
    );
  });
  return [
    ...boxes,
    ...sheet.offered.map((box) => h("div", { class: "box offered", style: placed(box) })),
    dragged?.isNew && h("div", { class: "box subject", style: placed(dragged.box) }),
  ];
}

/** @param {BoxSheet} sheet @param {Drawn | undefined} selection */
export function sidePanel({ frame: { boxes, flag }, offered, assignment }, selection) {
  const unlessSelected = { disabled: !selection };
  const advice = selection
    ? "Drag the box or its edges. Arrow keys move it, and with Shift resize it."
    : "Drag to draw a missing box. Click a box to change it. The wheel zooms.";
  return [
    h("h2", { class: "tally" }, count(boxes.length, "box", "boxes")),
    h("p", advice),
    boxes.some((drawn) => drawn.disputed) &&
      h("p", { class: "warning" }, "Someone reported the box marked “!” as bad."),
    assignment.item.reason && h("p", { class: "warning" }, assignment.item.reason),
    h(
      "div",
      { class: "stack" },
      button("newBox", "Add a box"),
      button("nextBox", "Select the next", { disabled: !boxes.length }),
      button("remove", "Delete", unlessSelected),
      button("removeOnward", "Delete onward", unlessSelected),
      button("carryOnward", "Copy onward", unlessSelected),
      button("content", "Blocked", { "aria-pressed": Boolean(flag) }),
      offered.length > 0 &&
        button("carry", `Take ${count(offered.length, "dashed box", "dashed boxes")}`, { class: "offer" }),
    ),
  ];
}
