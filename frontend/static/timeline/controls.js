/** @import {MoviePage} from "./page.js" */
import { showGuide } from "../workspace/actions/dialogs.js";
import { showKeys } from "../workspace/dialogs.js";
import { byId, h, patch } from "../workspace/dom.js";
import { button, cluster, commandsOn, keyOf } from "../workspace/keys.js";
import { settingCommands, settingControls } from "../workspace/player.js";
import { clock, timeIn } from "../workspace/words.js";

const JUMP_MS = 10_000;
const ADVICE =
  "Click or drag in the timeline to move through the movie. The wheel zooms over the ruler, or anywhere with " +
  "Ctrl, and with Shift it pans. A dashed box has not been checked.";

/** The keys, buttons and legend for watching. */
export class Controls {
  #play = h("span");
  #others = h("span", { class: "cluster" });
  #zoom = h("span", { class: "cluster" });
  #length = h("span", { class: "quiet" });
  #remark = h("span", { class: "remark" });
  #time = h("input", {
    class: "time",
    "aria-label": "Go to a time",
    autocomplete: "off",
    spellcheck: "false",
  });
  #slider = h("input", { type: "range", "aria-label": "Position in the movie", step: "any" });
  #inView = h("div", { class: "in-view" });

  /** @param {MoviePage} page @param {boolean} blind Whether labels are kept from this user. */
  constructor(page, blind) {
    this.page = page;
    this.#bind();
    const form = h("form", { class: "cluster" }, this.#time, this.#length, keyOf("goTo"));
    this.element = h(
      "div",
      h("div", { class: "slider" }, this.#inView, this.#slider),
      h(
        "div",
        { class: "tools", role: "group", "aria-label": "Player" },
        this.#play,
        form,
        this.#others,
        page.tools,
      ),
    );
    this.footer = h("div", { class: "tools legend" }, legend(blind), this.#remark, this.#zoom);

    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#goTo(this.#time.value);
    });
    this.#time.addEventListener("focus", () => this.#time.select());
    this.#time.addEventListener("blur", () => page.redraw());
    this.#time.addEventListener("keydown", ({ key }) => key === "Escape" && this.#time.blur());
    this.#slider.addEventListener("input", () => page.player.seek(Number(this.#slider.value)));
    page.addEventListener("draw", () => this.#render());
  }

  #render() {
    const { player, store, lanes, boxesShown, movie } = this.page;
    const { start, end } = store.outline;
    const percent = (/** @type {number} */ length) => `${(100 * length) / (end - start)}%`;
    if (document.activeElement !== this.#time) this.#time.value = clock(player.time, true);
    Object.assign(this.#slider, {
      min: start,
      max: end,
      value: player.time,
      ariaValueText: clock(player.time),
    });
    this.#inView.style.cssText = `left:${percent(lanes.view.start - start)};width:${percent(lanes.view.length)}`;
    patch(this.#length, `/ ${clock(end)}`);
    patch(this.#play, button("play", player.playing ? "❚❚ Pause" : "▶ Play", { class: "play" }));
    patch(
      this.#others,
      cluster("Keyframe", "back", "forward"),
      cluster("Frame", "frameBack", "frameForward"),
      settingControls(),
      button("showBoxes", movie.wholeScene ? "Labels" : "Boxes", { "aria-pressed": boxesShown }),
      button("fullScreen", "Full screen"),
    );
    patch(this.#remark, lanes.sampled && "Only a sample, which misses short bouts. Zoom in for all.");
    patch(
      this.#zoom,
      button("zoom", "Zoom in"),
      button("zoomOut", "Out"),
      button("zoomAll", "All"),
      button("panBack", "Earlier"),
      button("panForward", "Later"),
      button("guide", "Guide"),
      button("help", "Keys"),
    );
  }

  /** @param {string} text */
  #goTo(text) {
    const { start, end } = this.page.store.outline;
    const time = timeIn(text);
    if (time === undefined)
      return this.page.say(`“${text}” is not a time. Type one such as 0:25 or 1:02:03.5.`);
    if (time < start || time > end)
      return this.page.say(`The movie runs from ${clock(start)} to ${clock(end)}.`);
    this.page.player.seek(time);
    this.#time.blur();
  }

  /** @param {1 | -1} way */
  #stepKeyframe(way) {
    const { player, store } = this.page;
    player.pause();
    const { time } = player;
    const { interval, outline } = store;
    const near =
      way > 0 ? store.between(time + 1, time + interval)[0] : store.between(time - interval, time - 1).at(-1);
    const onGrid = (way > 0 ? Math.floor(time / interval) + 1 : Math.ceil(time / interval) - 1) * interval;
    const next = near?.time ?? onGrid;
    if (outline.start <= next && next < outline.end) player.seek(next);
  }

  /** @param {1 | -1} way */
  #stepLane(way) {
    const { lanes, selection } = this.page;
    const people = way > 0 ? lanes.people : lanes.people.reverse();
    const next = people[people.findIndex((person) => person === selection.person) + 1];
    if (next !== undefined) this.page.select(next);
  }

  #bind() {
    const { page } = this;
    const { player, store } = page;
    const { view } = page.lanes;
    const play = () => (player.playing ? player.pause() : player.play());
    const offered = () => commandsOn("timeline").filter((name) => name in page.commands);
    page.bind({
      ...settingCommands,
      play,
      pause: play,
      back: () => this.#stepKeyframe(-1),
      forward: () => this.#stepKeyframe(1),
      jumpBack: () => player.seek(player.time - JUMP_MS),
      jumpForward: () => player.seek(player.time + JUMP_MS),
      first: () => player.seek(store.outline.start),
      last: () => player.seek(store.outline.end),
      goTo: () => this.#time.focus(),
      frameBack: () => player.stepFrame(-1),
      frameForward: () => player.stepFrame(1),
      showBoxes: () => void (page.boxesShown = !page.boxesShown),
      fullScreen: () =>
        document.fullscreenElement ? document.exitFullscreen() : byId("player").requestFullscreen?.(),
      guide: () => showGuide(page.selection.bout?.label),
      help: () => showKeys(offered(), "timeline", ADVICE),
      above: () => this.#stepLane(-1),
      below: () => this.#stepLane(1),
      zoom: () => view.zoom(1 / 2, player.time),
      zoomOut: () => view.zoom(2, player.time),
      zoomAll: () => view.zoom(Infinity, player.time),
      panBack: () => view.pan(-1 / 2),
      panForward: () => view.pan(1 / 2),
    });
  }
}

/** @param {boolean} blind */
function legend(blind) {
  const entries = [
    ["seen", blind ? "Settled" : "No label"],
    ["seen unsettled", "Unsettled"],
    ["cover flagged", "⚑ Flagged"],
    ["cover excluded", "✕ Excluded"],
    ...(blind ? [] : [["bout model", "A model’s"]]),
  ];
  return h(
    "ul",
    { "aria-label": "Legend" },
    entries.map(([look, name]) => h("li", h("i", { class: look }), name)),
  );
}
