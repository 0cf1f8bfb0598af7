/** @import {Keyframe, Sighting} from "./types.js" */
/** @import {Windows} from "./windows.js" */
import { classes, h } from "../workspace/dom.js";
import { boxAt } from "../workspace/geometry.js";
import { placed } from "../workspace/picture.js";
import { vocabulary } from "../workspace/vocabulary.js";

/**
 * Everyone on a keyframe, each with their box moved on towards the keyframe on the other side of `time`.
 * @param {Windows} source @param {Keyframe | undefined} keyframe @param {number} time
 */
export function sightingsAt(source, keyframe, time) {
  if (!keyframe || keyframe.time === time) return keyframe?.boxes ?? [];
  const { interval } = source;
  const pair =
    time < keyframe.time
      ? source.between(keyframe.time - interval, keyframe.time).slice(-2)
      : source.between(keyframe.time, keyframe.time + interval).slice(0, 2);
  if (pair.length < 2 || pair[1].cut) return keyframe.boxes;
  return keyframe.boxes.map((sighting) => {
    const track = pair.flatMap(({ time, boxes }) =>
      boxes.filter(({ person }) => person === sighting.person).map(({ box }) => ({ time, box })),
    );
    return { ...sighting, box: boxAt(track, time) };
  });
}

/** @param {number} label The style that gives an element the label's colour. */
export function coloured(label) {
  return `--label:${vocabulary.labels.get(label)?.colour ?? "var(--quiet)"}`;
}

/** People's labels take the place of a model's. @param {Sighting} sighting */
export function labelsOf({ labels, settled, model, doubt }) {
  return model && !labels.length && !settled
    ? { labels: model, model: true, doubt }
    : { labels, model: false };
}

/** @param {Sighting} sighting */
function chips(sighting) {
  const { labels, model, doubt } = labelsOf(sighting);
  return [
    ...vocabulary
      .ordered(labels)
      .map((label) =>
        h(
          "span",
          { class: classes({ chip: true, model }), style: coloured(label) },
          vocabulary.shortName(label),
        ),
      ),
    doubt !== undefined && h("span", { class: "chip model" }, `model, ${Math.round(doubt * 100)}% doubt`),
  ];
}

/** @param {Sighting} sighting @param {string} name @param {{chosen: boolean, unchecked: boolean, predicted: boolean}} state */
export function outlined(sighting, name, { chosen, unchecked, predicted }) {
  return h(
    "div",
    {
      class: classes({ box: true, subject: chosen, guess: unchecked, model: predicted }),
      style: placed(sighting.box),
      "data-person": !predicted && sighting.person,
    },
    h("span", { class: "tag" }, name),
    h("span", { class: "chips" }, chips(sighting)),
  );
}

/** For a whole-scene project, which has no boxes to draw. @param {Sighting} sighting @param {string} name */
export function listed(sighting, name) {
  return labelsOf(sighting).labels.length > 0 && h("p", h("strong", name), chips(sighting));
}
