/** @import {Bout, Drag, Hit} from "../types.js" */
/** @import {MoviePage} from "../page.js" */
/** @import {Span} from "./changes.js" */
/** @import {Edits} from "./edits.js" */
/** @import {Stroke} from "./strokes.js" */
import { h } from "../../workspace/dom.js";
import { keyText } from "../../workspace/keys.js";
import { subject } from "../../workspace/subject.js";
import { vocabulary } from "../../workspace/vocabulary.js";
import { clock, count } from "../../workspace/words.js";
import { MOST_KEYFRAMES, labelsIn } from "./changes.js";
import { NOBODY, called } from "./individuals.js";
import { changesOf, isCrowdedOut, isExclusive, preview, rivals } from "./strokes.js";

// A player that has run to the end stops on the last frame, a little short of it.
const LAST_FRAMES = 2;

/** Starts and ends bouts by their labels' keys, and reshapes, splits and deletes them. */
export class BoutEditor {
  /** @type {Bout[]} Started and not yet ended. `first` is where they were started. */
  open = [];
  /** @type {(Span & {label?: number, anchor?: number}) | null} What the next label's key is for: part of a bout,
   *   or what has been marked. With an `anchor`, it runs from there to the playhead. */
  stretch = null;
  #band = h("div", { class: "stretch", hidden: true });
  #wasPlaying = false;

  /** @param {MoviePage} page @param {Edits} edits */
  constructor(page, edits) {
    this.page = page;
    this.edits = edits;
    page.lanes.area.append(this.#band);
    page.addEventListener("draw", () => this.#follow());
  }

  /** What a label's key or button does. @param {number} label */
  toggle(label) {
    const { page, edits, stretch } = this;
    const boxes = page.keyframe?.boxes ?? [];
    const person = page.selection.person ?? (boxes.length === 1 ? boxes[0].person : null);
    if (person === null) return page.say(NOBODY);
    if (stretch) {
      const remove = rivals(label, stretch.label === undefined ? [] : [stretch.label]);
      this.#unmark();
      return this.#paint(`“${vocabulary.name(label)}”`, { ...stretch, add: label, remove });
    }
    const own = this.open.filter((bout) => edits.id(bout.person) === person);
    const same = own.find((bout) => bout.label === label);
    if (same) return this.#end([same], this.#lastWithLabel(person));
    const seen = boxes.find((each) => each.person === person);
    if (!seen) return page.say(`${called(page, person)} is not in view on this keyframe.`);
    if (seen.model && !own.length && this.#replace(label)) return;
    const { group, retired } = vocabulary.labels.get(label) ?? {};
    const now = this.#now;
    const replaced = own.filter((bout) => isExclusive(label) && rivals(label, [bout.label]).length);
    // In a group that needs exactly one, a label ends only where another starts.
    const ends = !replaced.length && !(group?.required && isExclusive(label));
    if (ends && labelsIn(boxes, person).includes(label)) return this.#endHere(person, label, now);
    if (retired) return page.say(`“${vocabulary.name(label)}” has been retired.`);
    if (isCrowdedOut(label, seen.labels))
      return page.say(`${group?.name} takes at most ${count(group?.limit ?? 0, "label")}. End one first.`);
    for (const bout of replaced) if (bout.first === now) this.cancel(bout);
    this.#end(
      replaced.filter((bout) => bout.first !== now),
      now - page.movie.interval,
    );
    const bout = { person, label, first: now, last: now };
    this.open.push(bout);
    this.#preview(bout, strokeOf(bout));
    page.select(person);
  }

  /** Ends every open bout as it is shown, with the playhead's keyframe. */
  endAll() {
    this.#end(this.open, this.#now);
  }

  /** @param {Bout[]} bouts @param {number} last The last keyframe of those that began before the playhead's. */
  #end(bouts, last) {
    for (const bout of bouts) {
      bout.last = bout.first < this.#now ? last : this.#now;
      this.#paint(`“${vocabulary.name(bout.label)}”`, strokeOf(bout));
      this.cancel(bout);
    }
  }

  /** @param {Bout} bout */
  cancel(bout) {
    this.open = this.open.filter((each) => each !== bout);
    this.edits.preview(bout);
  }

  /** Selects the next of the bouts that the individual is in at the playhead. */
  selectNext() {
    const { page } = this;
    const { keyframe } = page;
    this.edits.inTurn(async () => {
      const { person, bout } = page.selection;
      const labels = vocabulary.ordered(labelsIn(keyframe?.boxes ?? [], person));
      if (!keyframe || person === null || !labels.length)
        return page.say(`Choose ${subject.someone} with a label here.`);
      const label = labels[(labels.indexOf(bout?.label ?? NaN) + 1) % labels.length];
      this.stretch = null;
      page.select(person, { person, label, ...(await page.store.boutAround(person, label, keyframe.time)) });
    });
  }

  /** Starts to mark a stretch, which follows the playhead. */
  mark() {
    const { person } = this.page.selection;
    const now = this.#now;
    if (person === null) return this.page.say(NOBODY);
    this.stretch = { person, first: now, last: now, anchor: now };
  }

  /** Ends the open bouts, or else settles the marked stretch with the labels that it shows, even none. */
  accept() {
    if (this.open.length) return this.endAll();
    if (!this.stretch) return this.#confirm();
    this.#paint("the accepted stretch", { ...this.stretch, accept: true });
    this.#unmark();
  }

  remove() {
    const now = this.#now;
    this.edits.inTurn(async () => {
      const { stretch, page } = this;
      if (stretch) {
        const remove = stretch.label === undefined ? [...vocabulary.labels.keys()] : [stretch.label];
        this.#unmark();
        return this.#commit("the deletion of labels", { ...stretch, remove });
      }
      const bout = await this.#selected(now);
      if (!bout) return;
      const name = `“${vocabulary.name(bout.label)}”`;
      page.say(`Deleted ${name} from ${clock(bout.first)} to ${clock(bout.last)}.`);
      page.select(bout.person);
      await this.#commit(`the deletion of ${name}`, { ...bout, remove: [bout.label] });
    });
  }

  /** Two bouts of one label that touch are one, so a split lasts once its second part has been changed. */
  split() {
    const now = this.#now;
    this.page.player.pause();
    this.edits.inTurn(async () => {
      const bout = await this.#selected(now);
      if (!bout) return;
      if (now <= bout.first || now > bout.last)
        return this.page.say("Move the playhead to where, within the bout, its second part starts.");
      this.stretch = { ...bout, first: now };
      this.page.say(`Split at ${clock(now)}. Give the second part another label, or delete it.`);
    });
  }

  /** Moves an edge of the selected bout to the playhead's keyframe. @param {"first" | "last"} edge */
  trim(edge) {
    const now = this.#now;
    this.edits.inTurn(async () => {
      const bout = await this.#selected(now);
      if (bout) await this.#moveEdge(bout, edge, now);
    });
  }

  /** @param {Hit} hit @param {PointerEvent} event @returns {Drag | undefined} */
  press({ time: from, person, bout, edge }, { shiftKey }) {
    const { page, edits } = this;
    this.stretch = null;
    if (person === null || !(shiftKey || (bout && edge))) return;
    const { interval } = page.movie;
    page.player.pause();
    page.select(person, shiftKey ? null : bout);
    if (shiftKey || !bout || !edge) {
      const mark = (/** @type {number} */ time) => {
        this.stretch = { person, ...ordered(this.#snap(from), this.#snap(time)) };
        page.redraw();
      };
      return { move: mark, drop: mark, cancel: () => (this.stretch = null) };
    }
    const target = (/** @type {number} */ time) =>
      bout[edge] + Math.round((time - from) / interval) * interval;
    const cancel = () => edits.preview(bout);
    return {
      move: (time) => {
        this.#preview(bout, this.#edgeStroke(bout, edge, target(time)));
        page.player.seek(time);
      },
      drop: (time) => {
        edits.inTurn(async () => this.#moveEdge(bout, edge, target(time)));
        edits.inTurn(cancel);
      },
      cancel,
    };
  }

  /** Makes the selected bout people's own, if it is a model's. Only what is selected has been looked at. */
  #confirm() {
    const { page } = this;
    const { bout } = page.selection;
    if (!bout || !page.keyframe?.boxes.some((each) => each.person === bout.person && each.model)) return;
    this.#paint(`the confirmation of “${vocabulary.name(bout.label)}”`, { ...bout, accept: true });
    page.say(`Confirmed ${clock(bout.first)} to ${clock(bout.last)} with the labels shown, and no others.`);
    page.select(bout.person);
  }

  /** Puts a label in the place of the selected bout's, where that is a model's. @param {number} label */
  #replace(label) {
    const { page } = this;
    const { bout } = page.selection;
    const now = this.#now;
    if (!bout || now < bout.first || now > bout.last || page.player.playing) return false;
    if (!rivals(label, [bout.label]).length || vocabulary.labels.get(label)?.retired) return false;
    const [was, name] = [bout.label, label].map((each) => `“${vocabulary.name(each)}”`);
    this.#paint(name, { ...bout, add: label, remove: [bout.label], onlyModel: true });
    page.say(`Changed the model’s ${was} to ${name}, from ${clock(bout.first)} to ${clock(bout.last)}.`);
    page.select(bout.person);
    return true;
  }

  /** The time of the playhead's keyframe. */
  get #now() {
    return this.#snap(this.page.player.time);
  }

  get #atEnd() {
    const { player, store, movie } = this.page;
    return player.time >= store.outline.end - (LAST_FRAMES * 1000) / (movie.fps || 25);
  }

  /** @param {number} time */
  #snap(time) {
    const { store, movie } = this.page;
    return store.at(time)?.time ?? Math.round(time / movie.interval) * movie.interval;
  }

  /** A label's key ends it before the playhead's keyframe, unless nothing follows that. @param {number} person */
  #lastWithLabel(person) {
    const { store, movie, player } = this.page;
    const now = this.#now;
    const next = store.between(now + 1, now + movie.interval);
    const goesOn = next.some(({ boxes }) => boxes.some((each) => each.person === person));
    return player.playing || goesOn ? now - movie.interval : now;
  }

  #follow() {
    const { player, lanes, movie, selection } = this.page;
    if (this.#wasPlaying && !player.playing && this.#atEnd) this.endAll();
    this.#wasPlaying = player.playing;
    const last = this.#now;
    for (const bout of this.open)
      if (bout.last !== last) this.#preview(bout, strokeOf(Object.assign(bout, { last })));
    if (this.stretch && this.edits.id(this.stretch.person) !== selection.person) this.stretch = null;
    this.#band.hidden = !this.stretch;
    if (!this.stretch) return;
    const { anchor } = this.stretch;
    if (anchor !== undefined) Object.assign(this.stretch, ordered(anchor, this.#now));
    const ends = [this.stretch.first - movie.interval / 2, this.stretch.last + movie.interval / 2];
    const [left, right] = ends.map((time) => lanes.view.share(time) * 100);
    this.#band.style.cssText = `left:${left}%;width:${right - left}%`;
  }

  /** @param {number} person @param {number} label @param {number} first */
  #endHere(person, label, first) {
    this.edits.inTurn(async () => {
      const { last } = await this.page.store.boutAround(person, label, first);
      this.page.say(`“${vocabulary.name(label)}” now ends here, and not at ${clock(last)}.`);
      await this.#commit(`the end of “${vocabulary.name(label)}”`, { person, first, last, remove: [label] });
    });
  }

  #unmark() {
    this.stretch = null;
    this.page.select(this.page.selection.person);
  }

  /** The selected bout as it now is, or else the only one at this time. @param {number} now */
  async #selected(now) {
    const { page, edits } = this;
    const { person, bout } = page.selection;
    const { first, last } = bout ?? { first: now, last: now };
    for (const { time, boxes } of await edits.read(first, last)) {
      const labels = labelsIn(boxes, person);
      const label = bout ? bout.label : labels.length === 1 ? labels[0] : NaN;
      if (person !== null && labels.includes(label))
        return { person, label, ...(await page.store.boutAround(person, label, time)) };
    }
    page.say(`First choose a bout: click it, or press ${keyText("nextBout")}.`);
  }

  /** @param {Bout} bout @param {"first" | "last"} edge @param {number} time */
  async #moveEdge(bout, edge, time) {
    const { interval } = this.page.movie;
    await this.edits.read(Math.max(bout[edge] - interval, 0), bout[edge] + interval);
    const stroke = this.#edgeStroke(bout, edge, time);
    this.page.select(bout.person, { ...bout, [edge]: withinBout(bout, edge, time) });
    await this.#commit(`the edge of “${vocabulary.name(bout.label)}”`, stroke);
  }

  /** Where two bouts of an exclusive group meet, they share the edge. @param {Bout} bout @param {"first" | "last"} edge @param {number} time @returns {Stroke} */
  #edgeStroke(bout, edge, time) {
    const { person, label } = bout;
    const outward = (edge === "last" ? 1 : -1) * this.page.movie.interval;
    const [old, wanted] = [bout[edge], withinBout(bout, edge, time)];
    const grows = (wanted - old) * outward > 0;
    const { first, last } = grows ? ordered(old + outward, wanted) : ordered(wanted + outward, old);
    if (wanted === old) return { person, first: old, last: old };
    if (grows) return { person, first, last, add: label };
    const beside = this.page.store.between(old + outward, old + outward)[0]?.boxes ?? [];
    const labels = labelsIn(beside, person);
    return {
      person,
      first,
      last,
      remove: [label],
      add: isExclusive(label) ? rivals(label, labels)[0] : undefined,
    };
  }

  /** @param {object} owner @param {Stroke} stroke */
  #preview(owner, stroke) {
    const { first, last } = stroke;
    this.edits.preview(owner, {
      first,
      last,
      change: (keyframe) => preview(stroke, keyframe, this.edits.id),
    });
  }

  /** @param {string} what @param {Stroke} stroke */
  #paint(what, stroke) {
    this.#preview(stroke, stroke);
    this.edits.inTurn(() => this.#commit(what, stroke));
  }

  /** @param {string} what @param {Stroke} stroke */
  async #commit(what, stroke) {
    const { page, edits } = this;
    this.#preview(stroke, stroke);
    const keyframes = await edits
      .read(Math.max(stroke.first, 0), stroke.last)
      .finally(() => edits.preview(stroke));
    const { add } = stroke;
    const person = edits.id(stroke.person);
    const full = keyframes.find(({ boxes }) =>
      boxes.some((each) => each.person === person && add !== undefined && isCrowdedOut(add, each.labels)),
    );
    if (full) page.say(`It was left out where its group is full, as at ${clock(full.time)}.`);
    for (let start = 0; start < keyframes.length; start += MOST_KEYFRAMES) {
      const some = keyframes.slice(start, start + MOST_KEYFRAMES);
      edits.make(what, changesOf({ ...stroke, person }, some, page.movie.interval));
    }
  }
}

/** It may have been ended before where it was started. @param {Bout} bout @returns {Stroke} */
function strokeOf({ person, label, first, last }) {
  return { person, add: label, ...ordered(first, last) };
}

/** @param {number} one @param {number} other */
function ordered(one, other) {
  return { first: Math.min(one, other), last: Math.max(one, other) };
}

/** An edge stops at the other one. @param {Bout} bout @param {"first" | "last"} edge @param {number} time */
function withinBout({ first, last }, edge, time) {
  return edge === "last" ? Math.max(time, first) : Math.min(time, last);
}
