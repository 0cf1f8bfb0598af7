/** @import {Box, Flag} from "./types.js" */
import { h, patch } from "./dom.js";
import { centre, clamp, size } from "./geometry.js";
import { FLAG_NAMES } from "./words.js";

const DEEPEST_ZOOM = 8;

/** A still or a clip with boxes over it, fitted to its element and zoomable. The style sheet does the layout. */
export class Picture {
  overlay = h("div", { class: "overlay" });
  #caption = h("div", { class: "caption" });
  #holder = h("div");
  #plane = h("div", { class: "plane" }, this.#holder, this.overlay);
  element = h("div", { class: "picture" }, this.#plane, this.#caption);

  /** @param {{width: number, height: number}} movie */
  constructor(movie) {
    this.shape(movie);
  }

  /** @param {{width: number, height: number}} movie */
  shape({ width, height }) {
    this.#plane.style.setProperty("--aspect", String(width / height));
  }

  /** @param {HTMLElement | undefined} media Nothing, while it is loading. */
  show(media) {
    this.#plane.classList.toggle("loading", !media);
    if (!media) this.#holder.replaceChildren();
    else if (this.#holder.firstChild !== media) this.#holder.replaceChildren(media);
  }

  /** @param {string} text @param {Flag | null} [flag] Flagged content is blurred: nobody need look at it twice. */
  caption(text, flag) {
    patch(this.#caption, text, flag && h("strong", ` ⚑ ${FLAG_NAMES[flag]}`));
    this.#holder.className = flag === "content" ? "blurred" : "";
  }

  /** @param {number[]} middle @param {number[]} span The share of the width and height that must be in view. */
  look(middle, span) {
    const [width, height] = span.map((share) => clamp(share, 1 / DEEPEST_ZOOM, 1));
    this.#plane.style.setProperty("--x", String(middle[0]));
    this.#plane.style.setProperty("--y", String(middle[1]));
    this.#plane.style.setProperty("--span-x", String(width));
    this.#plane.style.setProperty("--span-y", String(height));
  }

  /** @param {Box | null} box Null shows the whole picture. @param {number} room The view's size, in boxes. */
  zoomTo(box, room = 2) {
    if (box)
      this.look(
        centre(box),
        size(box).map((side) => side * room),
      );
    else this.look([0.5, 0.5], [1, 1]);
  }

  /** @param {{clientX: number, clientY: number}} pointer Where it is, normalised to the picture. */
  locate({ clientX, clientY }) {
    const { left, top, width, height } = this.#plane.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height];
  }

  /** The point in the middle of the view, and the share of the picture's width and height that it spans. */
  get view() {
    const { left, top, right, bottom } = this.element.getBoundingClientRect();
    const box = [
      ...this.locate({ clientX: left, clientY: top }),
      ...this.locate({ clientX: right, clientY: bottom }),
    ];
    return { middle: centre(box), span: size(box) };
  }
}

/** @param {Box} box The style that puts an element over it. */
export function placed([x1, y1, x2, y2]) {
  return `--above:${y1};left:${x1 * 100}%;top:${y1 * 100}%;width:${(x2 - x1) * 100}%;height:${(y2 - y1) * 100}%`;
}
