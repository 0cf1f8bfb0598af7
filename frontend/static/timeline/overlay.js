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

/** @param {Sighting} sighting */
function chips({ labels, model }) {
  return vocabulary
    .ordered(labels)
    .map((label) =>
      h(
        "span",
        { class: classes({ chip: true, model }), style: coloured(label) },
        vocabulary.shortName(label),
      ),
    );
}

/** @param {Sighting} sighting @param {string} name @param {{chosen: boolean, unchecked: boolean}} state */
export function outlined(sighting, name, { chosen, unchecked }) {
  const { person, box, model } = sighting;
  return h(
    "div",
    {
      class: classes({ box: true, subject: chosen, guess: unchecked, model }),
      style: placed(box),
      [model ? "data-predicted" : "data-person"]: person,
    },
    h("span", { class: "tag" }, name),
    h("span", { class: "chips" }, chips(sighting)),
  );
}

/** For a whole-scene project, which has no boxes to draw. @param {Sighting} sighting @param {string} name */
export function listed(sighting, name) {
  return sighting.labels.length > 0 && h("p", h("strong", name), chips(sighting));
}
