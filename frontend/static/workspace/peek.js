/** @import {Box, Commands} from "./types.js" */
/** @import {Assignment} from "./assignment.js" */
import { h, patch } from "./dom.js";
import { boxAt } from "./geometry.js";
import { button } from "./keys.js";
import { Picture, placed } from "./picture.js";
import { Player } from "./player.js";

/** The current keyframe's clip, laid over the stills when they leave a doubt. */
export class Peek {
  /** @type {Player | null} */
  #player = null;

  /** @param {Assignment} assignment @param {() => {time: number, box: Box}[]} track The boxes to follow, if any. */
  constructor(assignment, track) {
    this.assignment = assignment;
    this.track = track;
    this.picture = new Picture(assignment.task.movie);
    this.picture.show(assignment.media.video);
    this.picture.caption("Clip");
    this.element = h("div", { class: "peek", hidden: true }, this.picture.element);
    /** @type {Commands} */
    this.commands = { play: () => (this.#player ? this.close() : this.#open()) };
    for (const name of ["pause", "frameBack", "frameForward", "slower", "faster", "sound"]) {
      this.commands[name] = (key) => this.#player?.commands[name](key);
    }
  }

  get open() {
    return Boolean(this.#player);
  }

  controls() {
    return [button("play", "Clip", { "aria-pressed": this.open }), ...(this.#player?.controls() ?? [])];
  }

  close() {
    this.#player?.close();
    this.#player = null;
    this.element.hidden = true;
  }

  #open() {
    this.element.hidden = false;
    this.#player = new Player(this.assignment, (time) => {
      const track = this.track();
      patch(
        this.picture.overlay,
        track.length > 0 && h("div", { class: "box subject", style: placed(boxAt(track, time)) }),
      );
    });
    this.#player.restart();
  }
}
