// Someone who marks only the bouts has said nothing yet about the time between them, and budgets need that too.

/** @import {Keyframe} from "../types.js" */
/** @import {MoviePage} from "../page.js" */
/** @import {Change} from "./changes.js" */
/** @import {Edits} from "./edits.js" */
import { openDialog } from "../../workspace/dialogs.js";
import { h } from "../../workspace/dom.js";
import { keyOf } from "../../workspace/keys.js";
import { clock } from "../../workspace/words.js";
import { labelsOf } from "../overlay.js";
import { MOST_KEYFRAMES, lacking, stored } from "./changes.js";
import { called } from "./individuals.js";
import { changesOf } from "./strokes.js";

/** Asks how much of the movie to settle, for everyone, as it is shown. @param {MoviePage} page @param {Edits} edits */
export function offerToSettle(page, edits) {
  page.player.pause();
  const { start, end } = page.store.outline;
  const now = page.keyframe?.time ?? page.player.time;
  const all = h("button", { class: "primary", autofocus: true }, "The whole movie ", keyOf("go"));
  const soFar = h("button", `Only up to ${clock(now)}`);
  const dialog = openDialog("Have you marked every bout?", [
    h("p", "Hatched time is not settled, so budgets and exports leave it out."),
    h(
      "p",
      "Settling it says that what you see is right, for everyone: where there is no bout, none of the labels " +
        "applies. It then counts, and leaves the queue. You can undo this.",
    ),
    h("div", { class: "row" }, all, soFar),
  ]);
  /** @param {number} last */
  const choose = (last) => () => {
    dialog.close();
    page.say("Settling…");
    edits.inTurn(() => settle(page, edits, start, last));
  };
  all.addEventListener("click", choose(end));
  soFar.addEventListener("click", choose(now));
}

/** A model's labels stay a model's. @param {MoviePage} page @param {Edits} edits @param {number} first @param {number} last */
async function settle(page, edits, first, last) {
  const keyframes = (await edits.read(first, last)).map((keyframe) => ({
    ...keyframe,
    isEmpty: !keyframe.boxes.length && !page.movie.wholeScene,
    boxes: keyframe.boxes.map(stored).filter((each) => !each.settled && !labelsOf(each).model),
  }));
  const open = keyframes.filter(({ boxes, isEmpty, checked }) => boxes.length || (isEmpty && !checked));
  for (const some of batches(open, page.movie.interval)) {
    const span = { first: some[0].time, last: some[some.length - 1].time };
    const people = new Set(some.flatMap(({ boxes }) => boxes.map(({ person }) => person)));
    /** @type {Change[]} */
    const changes = [...people].flatMap((person) =>
      changesOf({ person, ...span, accept: true }, some, page.movie.interval),
    );
    if (some.some(({ isEmpty }) => isEmpty)) changes.push({ do: "empty", ...span });
    edits.make("the settling", changes);
  }
  for (const { time, boxes } of open) {
    const stuck = boxes.find(({ labels }) => lacking(labels).length);
    if (!stuck) continue;
    page.player.seek(time);
    page.select(stuck.person);
    const group = lacking(stuck.labels)[0].name;
    return page.say(
      `${called(page, stuck.person)} still needs a label from ${group}, here at ${clock(time)}.`,
    );
  }
  page.say(open.length ? `Settled, up to ${clock(last)}.` : "There was nothing left to settle.");
}

/** Each is few enough for one edit. @template {Keyframe} T @param {T[]} keyframes @param {number} interval */
function batches(keyframes, interval) {
  /** @type {{keyframes: T[], boxes: number}[]} */
  const made = [];
  for (const keyframe of keyframes) {
    let batch = made.at(-1);
    const spanned = batch ? (keyframe.time - batch.keyframes[0].time) / interval + 1 : 0;
    if (!batch || spanned + batch.boxes + keyframe.boxes.length > MOST_KEYFRAMES)
      made.push((batch = { keyframes: [], boxes: 0 }));
    batch.keyframes.push(keyframe);
    batch.boxes += keyframe.boxes.length;
  }
  return made.map((batch) => batch.keyframes);
}
