/** @import {Bout, Movie, Outline, Sighting} from "./types.js" */
/** @import {Commands} from "../workspace/types.js" */
import { h, patch } from "../workspace/dom.js";
import { area } from "../workspace/geometry.js";
import { commandsFor } from "../workspace/keys.js";
import { Picture } from "../workspace/picture.js";
import { Lanes } from "./lanes.js";
import { listed, outlined, sightingsAt } from "./overlay.js";
import { MoviePlayer } from "./player.js";
import { Store } from "./store.js";
import { Windows } from "./windows.js";

const TOAST_MS = 4000;
// In keyframes: how far ahead of the playhead boxes are read while it plays.
const READ_AHEAD = 15;

/** The player, the timeline, and what is selected in them. It fires "draw" whenever any of that has changed. */
export class MoviePage extends EventTarget {
  /** @type {{person: number | null, bout: Bout | null}} */
  selection = { person: null, bout: null };
  /** @type {number | null} Someone whose box an editor draws. */
  hiddenPerson = null;
  boxesShown = true;
  /** @type {((key: string, event: KeyboardEvent) => boolean) | undefined} For keys that nothing is bound to. */
  onKey;
  /** @type {Commands} By their names in the keymap. */
  commands = {};
  // These two are an editor's to fill.
  panel = h("div", { class: "side" });
  tools = h("div", { class: "cluster" });
  toast = h("p", { id: "toast", role: "status" });
  #boxes = h("div");
  #notice = h("p", { class: "absence" });
  /** @type {Sighting[]} As drawn. */
  #sightings = [];
  #drawn = { time: -1, picture: "", view: "" };
  #outdated = true;
  #scheduled = false;
  #unrevealed = false;
  #toastTimer = 0;

  /** @param {Movie} movie @param {Outline} outline @param {number | null} prediction */
  constructor(movie, outline, prediction) {
    super();
    this.movie = movie;
    this.store = new Store(movie, outline);
    /** @type {Windows[]} The ground truth, and then any prediction. */
    this.sources = [this.store];
    if (prediction) {
      const threshold = new URLSearchParams(location.search).get("threshold");
      const query = threshold ? `?${new URLSearchParams({ threshold })}` : "";
      this.sources.push(new Windows(`predictions/${prediction}/keyframes${query}`, movie.interval, true));
    }
    for (const source of this.sources) {
      source.addEventListener("change", () => this.redraw());
      source.addEventListener("error", (event) => this.say(/** @type {ErrorEvent} */ (event).message));
    }
    this.player = new MoviePlayer(this.store, () => this.#schedule());
    this.lanes = new Lanes(this);
    this.picture = new Picture(movie.width ? movie : { width: 16, height: 9 });
    const { video } = this.player;
    this.picture.show(video);
    // A movie whose labels came first has no size until its video does.
    if (!movie.width)
      video.onloadedmetadata = () =>
        this.picture.shape({ width: video.videoWidth, height: video.videoHeight });
    this.picture.overlay.append(this.#boxes);
    this.picture.element.append(this.#notice);
  }

  /** The keyframe that stands for the playhead's time. */
  get keyframe() {
    return this.store.at(this.player.time);
  }

  /** @param {number} person @param {boolean} predicted A prediction numbers people in its own way. */
  nameOf(person, predicted) {
    return predicted ? `Model: ${person}` : this.store.name(person);
  }

  /** @param {number | null} person @param {Bout | null} [bout] */
  select(person, bout = null) {
    this.#unrevealed = person !== null && person !== this.selection.person;
    this.selection = { person, bout };
    this.redraw();
  }

  /** The smallest box that holds a point of the picture. @param {number[]} point */
  boxAt([x, y]) {
    return this.#sightings
      .filter(({ box: [x1, y1, x2, y2] }) => x1 <= x && x <= x2 && y1 <= y && y <= y2)
      .sort((a, b) => area(a.box) - area(b.box))[0]?.person;
  }

  /** @param {Commands} commands */
  bind(commands) {
    Object.assign(this.commands, commands);
  }

  /** @param {string} name @param {string} argument @returns {boolean} Whether it took the key. */
  run(name, argument) {
    this.redraw();
    return name in this.commands && this.commands[name](argument) !== false;
  }

  /** @param {KeyboardEvent} event @returns {boolean} Whether the key means anything here. */
  press(event) {
    const { key, bound, due } = commandsFor(event, "timeline");
    const taken = due.some((name) => this.run(name, key));
    return taken || Boolean(this.onKey?.(key, event)) || bound.some((name) => name in this.commands);
  }

  /** @param {string} text */
  say(text) {
    this.toast.textContent = text;
    clearTimeout(this.#toastTimer);
    this.#toastTimer = setTimeout(() => this.toast.replaceChildren(), TOAST_MS + 30 * text.length);
  }

  redraw() {
    this.#outdated = true;
    this.#schedule();
  }

  #schedule() {
    if (!this.#scheduled) requestAnimationFrame(() => this.#draw());
    this.#scheduled = true;
  }

  #draw() {
    const { player, lanes } = this;
    const { view } = lanes;
    const before = this.#drawn;
    const outdated = this.#outdated;
    this.#scheduled = this.#outdated = false;
    player.update();
    const { time, playing, seeking } = player;
    if (playing || seeking) this.#schedule();
    // Someone who has panned away from a playing movie is left to look.
    const followed = !playing || seeking || (view.start <= before.time && before.time <= view.end);
    if (time !== before.time && followed) view.reveal(time, playing && !seeking ? 0.05 : 0.5);
    const now = {
      time,
      picture: `${player.frame?.start} ${playing} ${seeking} ${player.failure}`,
      view: `${view.start} ${view.end}`,
    };
    this.#drawn = now;
    if (!outdated && now.time === before.time && now.picture === before.picture) return;

    const { interval } = this.movie;
    const hasBoxes = this.sources.map((source) => {
      source.nextTurn();
      if (playing) source.need(time, time + READ_AHEAD * interval, 1, 4);
      return source.need(time - interval, time + interval, 1, 4);
    });
    // The picture comes first: after a jump, the lanes wait for it.
    const loaded = lanes.load(seeking || !hasBoxes.every(Boolean) ? 0 : 2);
    if (outdated || now.view !== before.view) this.#drawLanes(loaded);
    lanes.movePlayhead(time);
    this.#drawPicture();
    this.picture.element.ariaBusy = String(seeking || !hasBoxes.every(Boolean));
    this.dispatchEvent(new Event("draw"));
  }

  /** @param {boolean} loaded */
  #drawLanes(loaded) {
    this.lanes.render(loaded);
    const { people } = this.lanes;
    const { person } = this.selection;
    if (person === null && loaded && people.length === 1) this.select(people[0]);
    else if (person !== null && this.#unrevealed) this.#unrevealed = !this.lanes.reveal(person);
  }

  #drawPicture() {
    const { frame, hasFootage, time: playhead, video } = this.player;
    const absence = this.#absence();
    patch(this.#notice, absence);
    video.hidden = !frame;
    // Boxes belong to the frame on screen. One that holds a keyframe gets exactly that keyframe's.
    const onScreen = frame && (playhead < frame.start || playhead > frame.end) ? frame.start : playhead;
    const blank = (hasFootage && !frame) || !this.boxesShown || this.store.withheldAt(onScreen);
    const drawn = this.sources.flatMap((source) => {
      const keyframe = blank ? undefined : source.at(onScreen);
      const exact = keyframe && (!frame || (frame.start <= keyframe.time && keyframe.time < frame.end));
      const sightings = sightingsAt(source, keyframe, exact ? keyframe.time : (frame?.start ?? onScreen));
      if (!source.model) this.#sightings = sightings;
      return sightings.map((sighting) => {
        const name = this.nameOf(sighting.person, source.model);
        if (this.movie.wholeScene) return listed(sighting, name);
        if (!source.model && sighting.person === this.hiddenPerson) return null;
        const chosen = !source.model && sighting.person === this.selection.person;
        return outlined(sighting, name, {
          chosen,
          unchecked: keyframe?.checked === false,
          predicted: source.model,
        });
      });
    });
    this.#boxes.className = this.movie.wholeScene ? "listed" : "";
    patch(this.#boxes, drawn);
  }

  /** Why there is no picture, if there is none. */
  #absence() {
    const { time, frame, hasFootage, failure } = this.player;
    const withheld = this.store.withheldAt(time);
    if (withheld)
      return withheld.status === "flagged" ? "⚑ Flagged footage is hidden." : "✕ Excluded footage is hidden.";
    if (hasFootage) return failure || (frame ? "" : "Loading…");
    return "There is no footage for this moment yet.";
  }
}
