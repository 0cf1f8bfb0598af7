// The changes that an edit is made of, as /api/docs/ describes them, and how each is shown before it is saved.

/** @import {Box} from "../../workspace/types.js" */
/** @import {Keyframe, Names, Reach, Sighting} from "../types.js" */
import { vocabulary } from "../../workspace/vocabulary.js";
import { labelsOf } from "../overlay.js";

/**
 * @typedef {{person: number, first: number, last: number}} Span One individual, from one keyframe to another.
 * @typedef {Span & {do: "label", add: number[], remove: number[], model_in_view: boolean}} LabelChange
 * @typedef {Span & {do: "box", was: Box | null, box: Box | null}} BoxChange
 * @typedef {{do: "join" | "split", person: number, to: number, first?: number}} Transfer
 * @typedef {{do: "name", person: number, first: number, was: string, name: string}} Naming
 * @typedef {Reach & {do: "empty"}} Emptiness Nobody is in view on those that have no box.
 * @typedef {LabelChange | BoxChange | Emptiness | Transfer | Naming} Change
 * @typedef {{do: "restore", people: number[], sightings: Record<number, Sighting[]>, names: Names}} Snapshot
 *   How some individuals were before an edit. It is never sent: it shows an undo until the server has done it.
 * @typedef {(person: number) => number} Resolve Gives a new individual's id, once the server has chosen it.
 */

// The most that the server takes in one edit, counting each individual's.
export const MOST_KEYFRAMES = 20_000;

/** Doing this twice is the same as once. @param {Change | Snapshot} change @param {Keyframe} keyframe @param {Resolve} id */
export function show(change, keyframe, id) {
  const { time, boxes } = keyframe;
  if (change.do === "name") return;
  if (change.do === "restore") {
    const restored = change.sightings[time]?.map((each) => ({ ...each, person: id(each.person) }));
    const people = change.people.map(id);
    if (restored) keyframe.boxes = [...boxes.filter(({ person }) => !people.includes(person)), ...restored];
    return;
  }
  if (!covers(change, time)) return;
  if (change.do === "empty") {
    if (!boxes.length) keyframe.checked = keyframe.settled = true;
    return;
  }
  const person = id(change.person);
  const own = boxes.find((each) => each.person === person);
  if (change.do === "box") {
    if (!change.box) keyframe.boxes = boxes.filter((each) => each !== own);
    else if (own) own.box = change.box;
    else if (!change.was)
      boxes.push({ id: -1, person, box: change.box, revision: 0, labels: [], settled: false });
  } else if (own && change.do === "label") {
    const kept = own.labels.filter((label) => !change.remove.includes(label));
    own.labels = [...new Set([...kept, ...change.add])];
    const touched = [...change.add, ...change.remove];
    own.settled = lacking(own.labels).every(
      (group) => own.settled && !group.labels.some(({ id }) => touched.includes(id)),
    );
    own.model = own.doubt = undefined;
    keyframe.checked = true;
  } else if (own && change.do !== "label") {
    if (boxes.some((each) => each.person === id(change.to)))
      keyframe.boxes = boxes.filter((each) => each !== own);
    else own.person = id(change.to);
  }
  keyframe.settled = keyframe.checked && keyframe.boxes.every(({ settled }) => settled);
}

/** @param {Change | Snapshot} change @param {Names} names @param {Resolve} id */
export function showName(change, names, id) {
  if (change.do === "restore") for (const person of change.people) names[id(person)] = change.names[person];
  else if (change.do === "name") names[id(change.person)] = change.name;
  else if (change.do === "join") {
    names[id(change.to)] ||= names[id(change.person)];
    delete names[id(change.person)];
  }
}

/** @param {Change[]} changes @param {Keyframe[]} keyframes @param {Names} names @returns {Snapshot} */
export function snapshot(changes, keyframes, names) {
  const people = [...new Set(changes.flatMap(peopleOf))];
  const sightings = keyframes
    .filter(({ time }) => changes.some((change) => covers(change, time)))
    .map(({ time, boxes }) => [time, boxes.filter(({ person }) => people.includes(person)).map(stored)]);
  return { do: "restore", people, sightings: Object.fromEntries(sightings), names };
}

/** @param {Change} change */
export function peopleOf(change) {
  if (change.do === "empty") return [];
  return "to" in change ? [change.person, change.to] : [change.person];
}

/** @param {Change | Snapshot} change @returns {Reach[]} */
export function reachesOf(change) {
  if (change.do === "name") return [];
  if (change.do !== "restore") return [{ first: 0, last: Infinity, ...change }];
  return Object.keys(change.sightings).map((time) => ({ first: Number(time), last: Number(time) }));
}

/** The required groups that have none of these labels. @param {number[]} labels */
export function lacking(labels) {
  return vocabulary.groups.filter(
    (group) => group.required && !group.labels.some(({ id }) => labels.includes(id)),
  );
}

/** Without any preview. @param {Sighting & {beneath?: Sighting}} sighting */
export function stored(sighting) {
  return sighting.beneath ?? sighting;
}

/** The labels that they are shown with, which may be a model's. @param {Sighting[]} boxes @param {number | null} person */
export function labelsIn(boxes, person) {
  return boxes.filter((each) => each.person === person).flatMap((each) => labelsOf(stored(each)).labels);
}

/** An id for a new individual, until the server has chosen one. */
export function newPerson() {
  return -1 - Math.floor(Math.random() * 2 ** 48);
}

/** @param {{first?: number, last?: number}} change @param {number} time */
function covers({ first = 0, last = Infinity }, time) {
  return first <= time && time <= last;
}
