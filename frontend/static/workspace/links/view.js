/** @import {Picture} from "../picture.js" */
/** @import {Joint, LinkSheet} from "./sheet.js" */
import { classes, h, patch } from "../dom.js";
import { area, around } from "../geometry.js";
import { button, keymap } from "../keys.js";
import { placed } from "../picture.js";
import { subject } from "../subject.js";
import { clock, count } from "../words.js";

/**
 * Draws the keyframes on either side of a joint: its person on one, and whom they might be on the other.
 * @param {Picture[]} pictures @param {LinkSheet} sheet @param {Joint | undefined} joint @param {boolean} zoomed
 */
export function drawPair(pictures, sheet, joint, zoomed) {
  const { draft, item, media } = sheet.assignment;
  [item.before, item].forEach(({ time, still }, side) => {
    const picture = pictures[side];
    picture.show(media.stills.get(still));
    picture.caption(
      `${side ? "After" : "Before"} · ${clock(time)}`,
      sheet.work.steps[draft.at + side - 1]?.flag,
    );
    if (!joint) return;
    const { anchor } = joint;
    const counterpart = joint.partner ?? sheet.suggestion(joint) ?? anchor;
    picture.zoomTo(zoomed ? around([anchor.box, counterpart.box]) : null, 1.8);
    const outline = h("div", { class: "box subject", style: placed(anchor.box) });
    patch(picture.overlay, anchor.time === time ? outline : candidateButtons(sheet, joint));
  });
}

/** @param {LinkSheet} sheet @param {Joint} joint */
export function question(sheet, joint) {
  if (joint.partner)
    return `Same ${subject.one} in both pictures? If not, split, or pick the right box by its number.`;
  const remedy = sheet.suggestion(joint)
    ? `Is the dashed box the same ${subject.one}?`
    : `If this ${subject.one} is in the other picture, pick their box.`;
  return `The tracklet ${joint.forward ? "ends" : "starts"} here. ${remedy}`;
}

/** @param {LinkSheet} sheet @param {Joint | undefined} joint @param {number} doubts */
export function linkButtons(sheet, joint, doubts) {
  const mergeable = joint && sheet.suggestion(joint);
  return h(
    "div",
    { class: "stack" },
    mergeable && button("yes", "Yes, join them"),
    button("no", "No, split them", { disabled: !joint?.partner }),
    button("content", "Blocked", {
      "aria-pressed": Boolean(sheet.work.steps[sheet.assignment.draft.at].flag),
    }),
    doubts > 0 && button("nextDoubt", count(doubts, "doubtful place"), { class: "offer" }),
  );
}

/** @param {LinkSheet} sheet @param {Joint} joint */
function candidateButtons(sheet, joint) {
  const candidates = sheet.candidates(joint);
  const suggestion = sheet.suggestion(joint);
  // Small boxes go on top, where they can be clicked.
  return candidates
    .toSorted((a, b) => area(b.box) - area(a.box))
    .map((person) => {
      const number = candidates.indexOf(person) + 1;
      const hasKey = number <= keymap.pick.keys.length;
      const name = person === joint.partner ? `${number} linked` : String(number);
      const attributes = {
        class: classes({ box: true, subject: person === joint.partner, offered: person === suggestion }),
        style: placed(person.box),
        tabindex: hasKey ? -1 : 0,
        "aria-label": `Box ${name}`,
        "data-do": "pick",
        "data-argument": number,
      };
      return h("button", attributes, hasKey && h("span", { class: "tag" }, name));
    });
}
