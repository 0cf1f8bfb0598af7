// A stroke puts a label on a stretch of one individual's keyframes, or takes labels off it.

/** @import {Keyframe, Sighting} from "../types.js" */
/** @import {LabelChange, Resolve, Span} from "./changes.js" */
import { vocabulary } from "../../workspace/vocabulary.js";
import { labelsOf } from "../overlay.js";
import { lacking, show, stored } from "./changes.js";

/**
 * @typedef {Span & {add?: number, remove?: number[], accept?: boolean, onlyModel?: boolean}} Stroke
 *   To add a label, or to `accept`, also settles what is unsettled there, where no required group is empty.
 */

/** The others of its group. @param {number} label @param {number[]} labels */
export function rivals(label, labels) {
  const group = vocabulary.labels.get(label)?.group;
  return labels.filter((other) => other !== label && vocabulary.labels.get(other)?.group === group);
}

/** @param {number} label */
export function isExclusive(label) {
  return vocabulary.labels.get(label)?.group.limit === 1;
}

/** Whether its group has no room for it, and it takes nobody's place. @param {number} label @param {number[]} labels */
export function isCrowdedOut(label, labels) {
  const limit = vocabulary.labels.get(label)?.group.limit ?? 0;
  return limit !== 1 && !labels.includes(label) && rivals(label, labels).length >= limit;
}

/** One change for each run of keyframes that are alike. @param {Stroke} stroke @param {Keyframe[]} keyframes @param {number} interval */
export function changesOf(stroke, keyframes, interval) {
  /** @type {LabelChange[]} */
  const changes = [];
  const effect = (/** @type {LabelChange} */ change) =>
    JSON.stringify([change.add, change.remove, change.model_in_view]);
  for (const { time, boxes } of keyframes) {
    const own = boxes.find(({ person }) => person === stroke.person);
    const change = own && changeAt(stroke, stored(own), time);
    const run = changes.at(-1);
    if (change && run?.last === time - interval && effect(run) === effect(change)) run.last = time;
    else if (change) changes.push(change);
  }
  return changes;
}

/** Shows it, and keeps what is beneath. @param {Stroke} stroke @param {Keyframe} keyframe @param {Resolve} id */
export function preview(stroke, keyframe, id) {
  const { time, boxes } = keyframe;
  const own =
    stroke.first <= time && time <= stroke.last && boxes.find((b) => b.person === id(stroke.person));
  const change = own && changeAt(stroke, own, time);
  if (!change) return;
  Object.assign(own, { beneath: { ...stored(own) } });
  show(change, keyframe, id);
}

/** @param {Stroke} stroke @param {Sighting} sighting @param {number} time @returns {LabelChange | undefined} */
function changeAt({ person, add, remove = [], accept = add !== undefined, onlyModel }, sighting, time) {
  const { labels, model } = labelsOf(sighting);
  if (onlyModel && !model) return;
  let wanted = labels.filter((label) => !remove.includes(label));
  if (add !== undefined) {
    if (isCrowdedOut(add, wanted)) return;
    const replaced = isExclusive(add) ? rivals(add, wanted) : [];
    wanted = [...wanted.filter((label) => label !== add && !replaced.includes(label)), add];
  }
  const confirms = accept && !sighting.settled && !lacking(wanted).length;
  if (!confirms && wanted.length === labels.length && wanted.every((label) => labels.includes(label))) return;
  // To correct a model's labels is to accept the rest of them, which nobody had given yet.
  const given = model ? [] : labels;
  return {
    do: "label",
    person,
    first: time,
    last: time,
    add: vocabulary.ordered(wanted.filter((label) => !given.includes(label))),
    remove: vocabulary.ordered(given.filter((label) => !wanted.includes(label))),
    model_in_view: model,
  };
}
