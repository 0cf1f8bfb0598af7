/** @import {Assignment} from "../assignment.js" */
/** @import {Joint, LinkSheet, Sighting, Tracklet} from "./sheet.js" */
/** @import {Box, Task} from "../types.js" */
import { classes, h } from "../dom.js";
import { centre, clamp, size } from "../geometry.js";
import { clock } from "../words.js";
import { DOUBTFUL } from "./sheet.js";

// In pixels: the tallest crop, the room that each needs for its link, and the room beside a strip.
const [TALLEST, GAP, MARGIN] = [104, 15, 90];

/**
 * The height in pixels at which all of a tracklet's crops are in view, since one key vouches for them all.
 * @param {Task} task @param {Tracklet} tracklet @param {Element} list
 */
export function fittedHeight(task, { people }, list) {
  const widest = Math.max(...people.map(({ box }) => cropShape(task, box)));
  const heights = [1, 2, 3, 4, 5].map((lines) => {
    const width = (list.clientWidth - MARGIN) / Math.ceil((people.length + 2) / lines) - GAP;
    return Math.min(width / widest, (list.clientHeight - GAP) / lines - 5, TALLEST);
  });
  return Math.max(...heights);
}

/**
 * A tracklet as a row of crops, with a mark for each link and loose end.
 * @param {LinkSheet} sheet @param {Tracklet} tracklet @param {number} row
 * @param {{current: boolean, cursor: Joint | undefined, drawn: boolean}} state
 */
export function strip(sheet, { people, joints, accepted }, row, { current, cursor, drawn }) {
  /** @param {Joint | undefined} joint */
  const mark = (joint) => {
    if (!joint) return null;
    const doubtful = joint.certainty < DOUBTFUL;
    const kind = joint.partner ? "link" : joint.forward ? "end" : "start";
    return h(
      "button",
      {
        class: classes({ joint: true, doubtful, loose: !joint.partner }),
        tabindex: joint === cursor ? 0 : -1,
        "aria-current": joint === cursor,
        "aria-label": `${doubtful ? "Doubtful " : ""}${kind} at ${clock(joint.anchor.time)}`,
        "data-do": "gotoJoint",
        "data-argument": `${joint.anchor.id} ${joint.forward}`,
      },
      doubtful ? "?" : joint.partner ? "–" : "|",
    );
  };
  /** @param {Joint | undefined} joint */
  const suggested = (joint) => {
    const person = current && joint && sheet.suggestion(joint);
    return person && crop(sheet.assignment, person, true);
  };
  const start = joints.find(({ forward }) => !forward);
  const cells = drawn && [
    suggested(start),
    mark(start),
    ...people.flatMap((person) => [
      crop(sheet.assignment, person, false),
      mark(joints.find(({ anchor, forward }) => forward && anchor === person)),
    ]),
    suggested(joints.findLast(({ forward }) => forward)),
  ];
  return h(
    "li",
    { class: classes({ strip: true, current, accepted }), "data-do": "gotoRow", "data-argument": row },
    h(
      "span",
      { class: "number" },
      `${row + 1}`,
      accepted && h("span", { role: "img", "aria-label": "accepted" }, " ✓"),
    ),
    h(
      "div",
      cells ||
        h("span", { class: "folded" }, `${clock(people[0].time)}–${clock(people[people.length - 1].time)}`),
    ),
  );
}

/** @param {Assignment} assignment @param {Sighting} person @param {boolean} suggested */
function crop(assignment, { box, still, time }, suggested) {
  const { task, media } = assignment;
  const aspect = task.movie.width / task.movie.height;
  const [[x, y], [across, down]] = [centre(box), size(box)];
  const shape = cropShape(task, box);
  // In heights of the crop: the picture is scaled so that the box just fits.
  const height = 1 / Math.max(down, (across * aspect) / shape);
  const width = height * aspect;
  const flagged = assignment.hides(time);
  const image = flagged ? undefined : media.stills.get(still);
  return h("span", {
    class: classes({ crop: true, suggested, flagged }),
    style: `--shape:${shape};${image?.src ? `background-image:url("${image.src}");` : ""}background-size:${width}em ${height}em;background-position:${shape / 2 - x * width}em ${0.5 - y * height}em`,
  });
}

/** @param {Task} task @param {Box} box Its crop's width over its height. */
function cropShape({ movie }, box) {
  const [across, down] = size(box);
  return clamp((across * movie.width) / (down * movie.height), 0.45, 1.3);
}
