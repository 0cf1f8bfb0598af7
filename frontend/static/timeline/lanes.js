/** @import {Bout, Drag, Hit, Keyframe} from "./types.js" */
/** @import {PlacedBout, Run, Track} from "./runs.js" */
/** @import {MoviePage} from "./page.js" */
/** @import {Windows} from "./windows.js" */
import { classes, h, patch } from "../workspace/dom.js";
import { capital, subject } from "../workspace/subject.js";
import { vocabulary } from "../workspace/vocabulary.js";
import { clock, count } from "../workspace/words.js";
import { attachLanePointer } from "./lane_pointer.js";
import { coloured } from "./overlay.js";
import { Rows, clustered, extend, lanesOf, tracksOf } from "./runs.js";
import { View } from "./view.js";

// In pixels. Lanes further than the margin from those in sight are not drawn.
const ROW = 18;
const GAP = 5;
const MARGIN = 120;
const TICK_ROOM = 90;
const NARROWEST_NAME = 24;
const NARROWEST_BOUT = 3;
const WITHHELD_NAMES = { flagged: "⚑ Flagged", excluded: "✕ Excluded" };

/** @typedef {{tracks: Track[], model: boolean, top: number, height: number}} Lane */

/** The timeline: a ruler, and a lane of bouts for each individual in view. */
export class Lanes {
  /** @type {((hit: Hit, event: PointerEvent) => Drag | undefined) | undefined} Set by an editor. */
  onPress;
  ruler = h("div", { class: "ruler", "aria-hidden": true });
  #content = h("div", { class: "lanes" });
  #covers = h("div");
  #playhead = h("div", { class: "playhead" });
  /** As wide as the time in view. */
  area = h("div", { class: "area" }, this.#covers, this.#playhead);
  scroller = h(
    "div",
    { class: "scroller", tabindex: 0, role: "group", "aria-label": "Lanes" },
    this.#content,
  );
  element = h("div", { class: "timeline" }, this.ruler, this.scroller, this.area);
  /** That of the windows that are drawn. */
  stride = 1;
  /** Whether they have skipped keyframes, so that their bouts are not exact. */
  sampled = false;
  /** @type {Lane[]} */
  #lanes = [];
  #rows = { people: new Rows(), model: new Rows() };
  #size = { width: 1000, height: 200, scrolled: 0 };

  /** @param {MoviePage} page */
  constructor(page) {
    this.page = page;
    this.view = new View(page.store);
    this.element.classList.toggle("few", page.movie.wholeScene && Object.keys(page.store.names).length <= 2);
    attachLanePointer(page, this);
    const measure = () => {
      const { clientHeight: height, scrollTop: scrolled, offsetWidth, clientWidth } = this.scroller;
      this.element.style.setProperty("--scrollbar", `${offsetWidth - clientWidth}px`);
      this.#size = { width: this.area.clientWidth, height, scrolled };
      page.redraw();
    };
    new ResizeObserver(measure).observe(this.scroller);
    this.scroller.addEventListener("scroll", measure);
  }

  /** Those who have a lane, from the top. */
  get people() {
    return this.#lanes.flatMap(({ tracks, model }) => (model ? [] : tracks.map(({ person }) => person)));
  }

  /** Scrolls to someone's lane. @param {number} person @returns {boolean} Whether they have one. */
  reveal(person) {
    const lane = this.#lanes.find(({ tracks, model }) => !model && tracks.some((t) => t.person === person));
    const { scrollTop, clientHeight } = this.scroller;
    if (lane)
      this.scroller.scrollTop = Math.min(
        Math.max(scrollTop, lane.top + lane.height - clientHeight),
        lane.top,
      );
    return Boolean(lane);
  }

  /** Asks for what is in view. @param {number} atOnce @returns {boolean} Whether it has all arrived. */
  load(atOnce) {
    const { start, end, stride } = this.view;
    const margin = this.page.movie.interval;
    const loaded = this.page.sources.map((source) =>
      source.need(start - margin, end + margin, stride, atOnce),
    );
    // Until then, what was read for the zoom before stands in.
    if (loaded[0]) this.stride = stride;
    return loaded.every(Boolean);
  }

  /** @param {number} time */
  movePlayhead(time) {
    const share = this.view.share(time);
    this.#playhead.hidden = share < 0 || share > 1;
    this.#playhead.style.translate = `${share * 100}%`;
  }

  /** @param {boolean} loaded */
  render(loaded) {
    const { store, sources } = this.page;
    const { interval } = this.page.movie;
    const { start, end } = this.view;
    const keyframes = sources.map((source) => source.around(start - interval, end + interval, this.stride));
    this.sampled = sources.some((source) => source.sampled(start, end, this.stride));
    this.#lanes = sources.flatMap((source, index) => this.#lanesFor(source, keyframes[index]));
    let top = 0;
    for (const lane of this.#lanes) top = (lane.top = top) + lane.height;
    const { scrolled, height } = this.#size;
    const inSight = this.#lanes.filter(
      (lane) => lane.top < scrolled + height + MARGIN && lane.top + lane.height > scrolled - MARGIN,
    );
    this.element.ariaBusy = String(!loaded);
    this.#content.style.height = `${top}px`;
    const emptiness = store.movie.wholeScene
      ? "This stretch of the movie has nothing to label yet."
      : `${capital(subject.nobody)} has a box in this stretch of the movie.`;
    patch(
      this.#content,
      inSight.map((lane) => this.#lane(lane)),
      !top && h("p", { class: "nobody" }, loaded ? emptiness : "Loading…"),
    );
    this.#renderRuler(keyframes[0]);
    const withheld = store.outline.withheld.filter((each) => each.start < end && each.end > start);
    patch(
      this.#covers,
      withheld.map(({ start, end, status }) =>
        h("div", { class: `cover ${status}`, style: this.#across(start, end) }, WITHHELD_NAMES[status]),
      ),
    );
  }

  /** @param {Windows} source @param {Keyframe[]} keyframes @returns {Lane[]} */
  #lanesFor({ model }, keyframes) {
    const rows = this.#rows[model ? "model" : "people"];
    /** @type {Track[]} */
    const tracks = tracksOf(keyframes, this.page.movie.interval, rows)
      .map(({ person, seen, bouts }) => ({ person, seen: this.#inView(seen), bouts: this.#inView(bouts) }))
      .filter(({ seen }) => seen.length);
    return lanesOf(tracks, model ? {} : this.page.store.names).map((tracks) => {
      const lowest = tracks.flatMap(({ bouts }) => bouts).reduce((most, { row }) => Math.max(most, row), 0);
      return { tracks, model, top: 0, height: (lowest + 1) * ROW + GAP };
    });
  }

  /** @template {{first: number, last: number}} T @param {T[]} runs */
  #inView(runs) {
    const { start, end } = this.view;
    return runs.filter((run) => this.#extent(run)[0] < end && this.#extent(run)[1] > start);
  }

  /** A keyframe stands for half an interval on each side. @param {{first: number, last: number}} run */
  #extent({ first, last }) {
    const half = this.page.movie.interval / 2;
    const { start, end } = this.page.store.outline;
    return [Math.max(first - half, start), Math.min(last + half, end)];
  }

  /** @param {number} start @param {number} end */
  #across(start, end) {
    // Just past the sides, so that a name stays in view and an edge does not.
    const [left, right] = [Math.max(this.view.share(start), -0.004), Math.min(this.view.share(end), 1.004)];
    return `left:${(left * 100).toFixed(3)}%;width:${((right - left) * 100).toFixed(3)}%`;
  }

  /** @param {Keyframe[]} keyframes */
  #renderRuler(keyframes) {
    /** @type {Run[]} */
    const runs = [];
    for (const { time, last = time, settled } of keyframes)
      extend(runs, { first: time, last, settled }, this.page.movie.interval);
    const ticks = this.view.ticks(this.#size.width / TICK_ROOM);
    patch(
      this.ruler,
      h(
        "div",
        this.#inView(runs).map((run) => this.#run(run)),
        ticks.map((time) => h("span", { style: `left:${this.view.share(time) * 100}%` }, clock(time))),
      ),
    );
  }

  /** @param {Lane} lane */
  #lane({ tracks, model, top, height }) {
    const [{ person }] = tracks;
    const alone = tracks.length === 1;
    const name = alone
      ? this.page.nameOf(person, model)
      : `${model ? "Model: " : ""}${count(tracks.length, "tracklet")}`;
    const least = (NARROWEST_BOUT * this.view.length) / this.#size.width;
    const chosen = model ? null : this.page.selection.person;
    return h(
      "div",
      {
        class: classes({ lane: true, model, chosen: tracks.some((track) => track.person === chosen) }),
        style: `top:${top}px;height:${height}px`,
        role: "group",
        "aria-label": name,
        "data-person": alone && !model && person,
      },
      h("span", { title: name }, name),
      h(
        "div",
        tracks.flatMap((track) => [
          ...track.seen.map((run) =>
            model ? this.#run({ ...run, settled: true }) : this.#run(run, track.person),
          ),
          ...clustered(track.bouts, least).map((bout) => this.#bout(bout, model)),
        ]),
      ),
    );
  }

  /** @param {Run} run @param {number} [person] */
  #run(run, person) {
    const [start, end] = this.#extent(run);
    return h("div", {
      class: classes({ seen: true, unsettled: !run.settled, chosen: person === this.page.selection.person }),
      style: this.#across(start, end),
      title: person === undefined ? undefined : this.page.store.name(person),
      "data-of": person,
    });
  }

  /** @param {PlacedBout} bout @param {boolean} predicted Whether its lane is a prediction's. */
  #bout(bout, predicted) {
    const { person, label, first, last, row, model, doubt } = bout;
    const [start, end] = this.#extent(bout);
    const exact = !this.sampled && !bout.count;
    const width = ((end - start) / this.view.length) * this.#size.width;
    const times = `${bout.count ? `${bout.count} bouts in ` : exact ? "" : "about "}${clock(Math.round(start))} to ${clock(Math.round(end))}`;
    const doubted = doubt === undefined ? "" : `, with up to ${Math.round(doubt * 100)}% doubt`;
    const description = `${vocabulary.name(label)}, ${times}${model ? ", by a model" : ""}${doubted}`;
    const thin = width < NARROWEST_BOUT;
    const chosen = !predicted && overlap(bout, this.page.selection.bout);
    const edges = exact && !thin && !predicted && this.onPress ? ["first", "last"] : [];
    return h(
      "div",
      {
        class: classes({ bout: true, model, thin, chosen }),
        style: `${this.#across(start, end)};top:${row * ROW + 3}px;${coloured(label)}`,
        role: "img",
        title: description,
        "data-of": !predicted && person,
        "data-label": label,
        "data-first": exact && first,
        "data-last": exact && last,
      },
      width > NARROWEST_NAME && vocabulary.shortName(label),
      edges.map((edge) => h("div", { class: "edge", "data-edge": edge })),
    );
  }
}

/** @param {Bout} a @param {Bout | null} b */
function overlap(a, b) {
  return b?.person === a.person && b.label === a.label && b.first <= a.last && a.first <= b.last;
}
