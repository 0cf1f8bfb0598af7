/** @import {MoviePage} from "./page.js" */
import { showGuide } from "../workspace/actions/dialogs.js";
import { showKeys } from "../workspace/dialogs.js";
import { byId, h, patch } from "../workspace/dom.js";
import { button, cluster, keyOf, keymap } from "../workspace/keys.js";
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
      button("zoomIn", "Zoom in"),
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
    /** @param {string} topic @param {boolean} repeats */
    const under =
      (topic, repeats) =>
      (/** @type {string} */ key, /** @type {string} */ does, /** @type {() => unknown} */ run) => ({
        keys: [key],
        does,
        topic,
        repeats,
        run,
      });
    const [moving, viewing, timeline] = [
      under("Moving", true),
      under("Viewing", false),
      under("Timeline", true),
    ];
    /** One of the workspace's keys. @param {string} name @param {(key: string) => unknown} run */
    const shared = (name, run = settingCommands[name]) => ({ ...keymap[name], topic: "Viewing", run });
    page.bind({
      play: {
        ...under("Moving", false)("Space", "Play or pause", () =>
          player.playing ? player.pause() : player.play(),
        ),
        keys: ["Space", "p"],
      },
      back: moving("ArrowLeft", "The keyframe before", () => this.#stepKeyframe(-1)),
      forward: moving("ArrowRight", "The keyframe after", () => this.#stepKeyframe(1)),
      jumpBack: moving("Shift+ArrowLeft", "Ten seconds back", () => player.seek(player.time - JUMP_MS)),
      jumpForward: moving("Shift+ArrowRight", "Ten seconds forward", () =>
        player.seek(player.time + JUMP_MS),
      ),
      first: moving("Home", "The start", () => player.seek(store.outline.start)),
      last: moving("End", "The end", () => player.seek(store.outline.end)),
      goTo: moving("Shift+g", "Go to a typed time, such as 0:25", () => this.#time.focus()),
      frameBack: shared("frameBack", () => player.stepFrame(-1)),
      frameForward: shared("frameForward", () => player.stepFrame(1)),
      slower: shared("slower"),
      faster: shared("faster"),
      sound: shared("sound"),
      showBoxes: viewing(
        "v",
        "Show or hide what is drawn on the picture",
        () => void (page.boxesShown = !page.boxesShown),
      ),
      fullScreen: viewing("Shift+f", "Fill the screen, or go back", () =>
        document.fullscreenElement ? document.exitFullscreen() : byId("player").requestFullscreen?.(),
      ),
      guide: shared("guide", () => showGuide(page.selection.bout?.label)),
      help: shared("help", () => showKeys([...page.bindings.values()], ADVICE)),
      above: timeline("ArrowUp", "Select the individual above", () => this.#stepLane(-1)),
      below: timeline("ArrowDown", "Select the individual below", () => this.#stepLane(1)),
      zoomIn: timeline("z", "Zoom in", () => view.zoom(1 / 2, player.time)),
      zoomOut: timeline("Shift+z", "Zoom out", () => view.zoom(2, player.time)),
      zoomAll: timeline("Shift+a", "Show the whole movie", () => view.zoom(Infinity, player.time)),
      panBack: timeline("PageUp", "Pan to earlier", () => view.pan(-1 / 2)),
      panForward: timeline("PageDown", "Pan to later", () => view.pan(1 / 2)),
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
