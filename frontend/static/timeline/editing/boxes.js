/** @import {Box} from "../../workspace/types.js" */
/** @import {Keyframe} from "../types.js" */
/** @import {MoviePage} from "../page.js" */
/** @import {BoxChange, Change} from "./changes.js" */
/** @import {Edits} from "./edits.js" */
import { ArrowKeys, THINNEST, starterBox } from "../../workspace/boxes/keyboard.js";
import { attachPointer } from "../../workspace/boxes/pointer.js";
import { SAME_PERSON } from "../../workspace/boxes/sheet.js";
import { handles } from "../../workspace/boxes/view.js";
import { h, patch } from "../../workspace/dom.js";
import { follow } from "../../workspace/follow.js";
import { iou, size } from "../../workspace/geometry.js";
import { placed } from "../../workspace/picture.js";
import { subject } from "../../workspace/subject.js";
import { vocabulary } from "../../workspace/vocabulary.js";
import { clock, count } from "../../workspace/words.js";
import { newPerson, stored } from "./changes.js";
import { called } from "./individuals.js";

// In keyframes: how far one press carries a box, or deletes it.
const ONWARD = 30;
// Readers of AVA files cannot tell apart two boxes that are this alike.
const SAME_BOX = 0.99;

/** Adds, moves, removes and carries boxes. That is done on a keyframe, so the player stops at the nearest. */
export class BoxEditor {
  /** @type {{person: number, time: number} | null} The box that the arrow keys and Delete are for. */
  #held = null;
  /** @type {{box: Box, isNew: boolean} | null} */
  #dragged = null;
  #nudging = false;
  #arrows = new ArrowKeys();
  #layer = h("div");

  /** @param {MoviePage} page @param {Edits} edits */
  constructor(page, edits) {
    this.page = page;
    this.edits = edits;
    page.picture.overlay.append(this.#layer);
    page.picture.element.classList.add("drawable");
    attachPointer(page.picture, {
      selected: () => this.inHand?.box,
      grab: (point) => this.#grab(point),
      click: (point) => this.#click(point),
      preview: (box, isNew) => this.#stop() && this.#preview(box, isNew),
      drop: (box, isNew) => this.#drop(box, isNew),
    });
    // However long an arrow key is held, that is one edit.
    for (const event of ["keyup", "blur"]) addEventListener(event, () => this.#endNudge());
    page.addEventListener("draw", () => this.#draw());
  }

  get inHand() {
    const { player, keyframe, selection } = this.page;
    const held = this.#held;
    const person = held && this.edits.id(held.person);
    if (!held || player.playing || player.time !== held.time || selection.person !== person) return undefined;
    return keyframe?.boxes.find((each) => each.person === person);
  }

  release() {
    this.#endNudge();
    this.#held = null;
  }

  /** @param {number} step Takes the next box in hand, or the one before. */
  cycle(step) {
    const keyframe = this.#stop();
    const boxes = [...(keyframe?.boxes ?? [])].sort((a, b) => a.box[0] - b.box[0]);
    const chosen = boxes.findIndex(({ person }) => person === this.page.selection.person);
    const next = boxes.at(
      chosen < 0 ? Math.min(step, 0) : (chosen + (this.inHand ? step : 0)) % boxes.length,
    );
    if (keyframe && next) this.#take(next.person, keyframe.time);
  }

  /** @param {Box} box For someone new, who can then be joined to an earlier tracklet. */
  add(box = starterBox(this.page.picture)) {
    const keyframe = this.#stop();
    if (!keyframe || !this.#hasRoom(keyframe, box)) return;
    const { time } = keyframe;
    const person = newPerson();
    this.edits.make("the new box", [{ do: "box", person, first: time, last: time, was: null, box }]);
    this.#take(person, time);
  }

  /** @param {string} key */
  nudge(key) {
    const { inHand } = this;
    if (!inHand) return false;
    this.#nudging = true;
    this.#preview(this.#arrows.press(key, this.#dragged?.box ?? inHand.box, this.page.picture).box, false);
  }

  /** @param {boolean} onward */
  remove(onward) {
    const { inHand, page, edits } = this;
    if (!inHand) return false;
    const { person, box: was } = inHand;
    const first = page.player.time;
    this.release();
    edits.inTurn(async () => {
      const has = (/** @type {Keyframe} */ { boxes }) =>
        boxes.some((each) => each.person === edits.id(person));
      const more = await this.#following(first, onward ? ONWARD : 0, has);
      const last = more.at(-1) ?? first;
      edits.make("the deletion of a box", [
        { do: "box", person: edits.id(person), first, last, was, box: null },
      ]);
      if (onward) page.say(`Deleted from ${count(more.length + 1, "keyframe")}, up to ${clock(last)}.`);
    });
  }

  /**
   * Follows the selected individual to the next keyframe, or through all that lack them, with their labels.
   * Where they have no box, it takes theirs from the keyframe before.
   * @param {boolean} onward
   */
  carry(onward) {
    const { page, edits } = this;
    const { interval } = page.movie;
    edits.inTurn(async () => {
      const now = this.#stop()?.time;
      if (now === undefined) return;
      const near = (await edits.read(Math.max(now - interval, 0), now)).reverse();
      const chosen = page.selection.person;
      const isOwn = (/** @type {{person: number}} */ { person }) =>
        chosen !== null && edits.id(person) === edits.id(chosen);
      const source = near.find(({ boxes }) => boxes.some(isOwn));
      const own = source?.boxes.find(isOwn);
      if (!source || !own)
        return page.say(`Choose ${subject.someone} with a box here, or on the keyframe before.`);
      const { box, labels } = stored(own);
      const most = onward ? ONWARD : 1;
      const path = (await follow(page.movie.id, source.time, box, most)) ?? [];
      const lost = !path.length;
      // A box that cannot be followed is still a start, to be moved onto them.
      if (lost) path.push(box);
      const lacks = (/** @type {Keyframe} */ { time, boxes }) => {
        const there = path[(time - source.time) / interval - 1];
        return !boxes.some((each) => isOwn(each) || iou(each.box, there) >= SAME_PERSON);
      };
      const times = await this.#following(source.time, path.length, lacks);
      if (!times.length)
        return page.say("There is no room on the next keyframe. If they have a box there, join the two.");
      const person = edits.id(own.person);
      const span = { person, first: times[0], last: times[times.length - 1] };
      const add = labels.filter((label) => !vocabulary.labels.get(label)?.retired);
      /** @type {Change[]} */
      const changes = times.map((time, index) => ({
        do: "box",
        person,
        first: time,
        last: time,
        was: null,
        box: path[index],
      }));
      if (add.length) changes.push({ do: "label", ...span, add, remove: [], model_in_view: false });
      edits.make("the carried box", changes);
      page.player.seek(span.last);
      this.#take(span.person, span.last);
      if (lost) page.say("They could not be followed, so the box was copied to the next keyframe as it was.");
      else if (onward) page.say(`Followed onto ${count(times.length, "more keyframe")}.`);
    });
  }

  /** The times of the keyframes after `time`, for as long as they pass. @param {number} time @param {number} most @param {(keyframe: Keyframe) => boolean} passes */
  async #following(time, most, passes) {
    const { interval } = this.page.movie;
    const times = [];
    for (const keyframe of await this.edits.read(time + 1, time + most * interval)) {
      if (keyframe.time !== time + (times.length + 1) * interval || !passes(keyframe)) break;
      times.push(keyframe.time);
    }
    return times;
  }

  /** Stops at the nearest keyframe, and returns it. */
  #stop() {
    const { player, keyframe } = this.page;
    player.pause();
    if (!keyframe || !player.hasFootage) return void this.page.say("There is no keyframe to edit here.");
    if (player.time !== keyframe.time) player.seek(keyframe.time);
    return keyframe;
  }

  /** @param {number} person @param {number} time */
  #take(person, time) {
    this.#held = { person, time };
    this.page.select(person);
  }

  /** @param {number[]} point */
  #grab(point) {
    const person = this.page.boxAt(point);
    const keyframe = person !== undefined && this.#stop();
    if (!keyframe) return undefined;
    this.#take(person, keyframe.time);
    return this.inHand?.box;
  }

  /** @param {number[]} point */
  #click(point) {
    const { page } = this;
    const person = page.boxAt(point);
    const keyframe = person !== undefined && !page.player.playing && this.#stop();
    if (keyframe) return this.#take(person, keyframe.time);
    this.release();
    if (person !== undefined) page.select(person);
  }

  /** @param {Box} box @param {boolean} isNew */
  #preview(box, isNew) {
    this.#dragged = { box, isNew };
    this.page.hiddenPerson = isNew ? null : (this.inHand?.person ?? null);
    this.page.redraw();
  }

  #endNudge() {
    if (this.#nudging) this.#drop(this.#dragged?.box ?? null, false);
  }

  /** @param {Box | null} box @param {boolean} isNew */
  #drop(box, isNew) {
    const { page, inHand } = this;
    this.#dragged = page.hiddenPerson = null;
    this.#nudging = false;
    page.redraw();
    if (box && Math.min(...size(box)) < THINNEST * SAME_BOX)
      page.say(`That box is too thin to hold ${subject.a}.`);
    else if (box && isNew) this.add(box);
    else if (box && inHand && page.keyframe && this.#hasRoom(page.keyframe, box, inHand.person)) {
      const { time } = page.keyframe;
      /** @type {BoxChange} */
      const change = { do: "box", person: inHand.person, first: time, last: time, was: inHand.box, box };
      this.edits.make("the moved box", [change]);
    }
  }

  /** @param {Keyframe} keyframe @param {Box} box @param {number} [person] */
  #hasRoom({ boxes }, box, person) {
    const twin = boxes.find((each) => each.person !== person && iou(each.box, box) >= SAME_BOX);
    if (twin) this.page.say(`${called(this.page, twin.person)} has a box just there.`);
    return !twin;
  }

  #draw() {
    const { inHand } = this;
    const dragged = this.#dragged;
    if (!inHand) this.#held = null;
    const box = dragged && !dragged.isNew ? dragged.box : inHand?.box;
    patch(
      this.#layer,
      box && h("div", { class: "box selected", style: placed(box) }, handles()),
      dragged?.isNew && h("div", { class: "box subject", style: placed(dragged.box) }),
    );
  }
}
