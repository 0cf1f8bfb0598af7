/** @import {Commands, Flag} from "../types.js" */
/** @import {Assignment} from "../assignment.js" */
/** @import {Player} from "../player.js" */
import { h, patch } from "../dom.js";
import { boxAt, centre, size } from "../geometry.js";
import { button } from "../keys.js";
import { Picture, placed } from "../picture.js";
import { wholeScene } from "../scene.js";
import { clock } from "../words.js";

// Someone who takes up less of the picture than this, across and down, is small.
const SMALL_PERSON = 0.25;
// The clip has fewer pixels than the still, and blurs beyond this.
const NARROWEST_VIEW = 0.3;
const KEYFRAME_FLASH_MS = 130;
// The annotator's last choice for each size of person.
const zoomFor = { small: true, large: false };

/** The clip with its box following the person, and beside it the keyframe's still. */
export class Footage {
  large = h("div", { class: "large" });
  small = h("div", { class: "small", "data-do": "swap" });
  #follower = h("div", { class: "box subject spotlit" });
  #whom = h("div", { class: "whom" });
  #swapped = false;

  /** @param {Assignment} assignment */
  constructor(assignment) {
    const { movie, items, track } = assignment.task;
    this.assignment = assignment;
    this.#whom.textContent = assignment.task.individual ?? "";
    this.track = track?.length ? track : items;
    // One size for the whole run, so that the view pans and does not pump.
    const largest = [0, 1].map((axis) => Math.max(...items.map(({ box }) => size(box)[axis])));
    this.span = largest.map((side) => Math.max(side * 1.8, NARROWEST_VIEW));
    /** @type {keyof typeof zoomFor} */
    this.scale = Math.max(...largest) < SMALL_PERSON ? "small" : "large";
    this.clip = new Picture(movie);
    this.still = new Picture(movie);
    this.clip.show(assignment.media.video);
    if (!wholeScene) this.clip.overlay.append(this.#follower);
    this.#arrange();
  }

  /** @type {Commands} */
  commands = {
    zoom: () => void (zoomFor[this.scale] = !this.zoomed),
    swap: () => {
      this.#swapped = !this.#swapped;
      this.#arrange();
    },
  };

  get zoomed() {
    return zoomFor[this.scale];
  }

  controls() {
    return [
      !wholeScene && button("zoom", "Zoom", { "aria-pressed": this.zoomed }),
      button("swap", "Still", { "aria-pressed": this.#swapped }),
    ];
  }

  /** @param {number} time */
  follow(time) {
    const box = boxAt(this.track, time);
    const nearest = Math.min(...this.track.map((point) => Math.abs(point.time - time)));
    this.#follower.style.cssText = placed(box);
    this.#follower.classList.toggle("guess", nearest > this.assignment.task.interval / 2);
    this.#follower.classList.toggle(
      "at-keyframe",
      Math.abs(time - this.assignment.item.time) < KEYFRAME_FLASH_MS,
    );
    this.clip.look(centre(box), this.zoomed ? this.span : [1, 1]);
  }

  /** @param {Player} player @param {Flag | null} flag */
  render(player, flag) {
    this.follow(player.time);
    const { box, time } = this.assignment.item;
    this.still.show(this.assignment.still);
    this.still.zoomTo(wholeScene || (this.#swapped && !this.zoomed) ? null : box, 1.3);
    if (!wholeScene) patch(this.still.overlay, h("div", { class: "box subject spotlit", style: placed(box) }));
    this.still.caption(`Keyframe ${clock(time)}`, flag);
    this.clip.caption(player.running ? "▶ Playing" : `↻ Looping ${clock(time)}`, flag);
  }

  #arrange() {
    const [large, small] = this.#swapped ? [this.still, this.clip] : [this.clip, this.still];
    if (this.#whom.textContent) large.element.append(this.#whom);
    this.large.replaceChildren(large.element);
    this.small.replaceChildren(small.element);
  }
}
