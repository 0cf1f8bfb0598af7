/** @import {BoxSheet} from "./sheet.js" */
import { follow } from "../follow.js";
import { say } from "../shell.js";
import { clock, count } from "../words.js";

// Arrow keys move a box in many small steps.
const AT_REST_MS = 300;

/** Has each drawn box followed through the run. The draft says which, so a reload or an undo loses none. */
export class Following {
  #timer = 0;
  #asking = false;
  #closed = false;

  /** @param {BoxSheet} sheet @param {() => void} onChange */
  constructor(sheet, onChange) {
    this.sheet = sheet;
    this.onChange = onChange;
  }

  update() {
    clearTimeout(this.#timer);
    if (!this.#asking) this.#timer = setTimeout(() => this.#ask(), AT_REST_MS);
  }

  close() {
    this.#closed = true;
  }

  async #ask() {
    const { sheet } = this;
    const asked = sheet.unfollowed;
    if (!asked || this.#closed) return;
    const { movie, items } = sheet.assignment.task;
    const { index } = asked;
    const { box } = asked.drawn;
    const later = items.length - 1 - index;
    this.#asking = true;
    const path = await follow(movie.id, items[index].time, box, later);
    this.#asking = false;
    if (this.#closed) return;
    // It may have been moved again, deleted or undone meanwhile.
    const drawn = sheet.frames[index].boxes.find((each) => each.waiting && String(each.box) === String(box));
    if (drawn) {
      const placed = sheet.lay(index, drawn, path ?? []);
      const lost =
        path && path.length < later ? ` Lost at ${clock(items[index + path.length + 1].time)}.` : "";
      if (!path) say("The box could not be followed just now. Take it or copy it onward instead.");
      else if (placed || lost) say(`${placed ? `Followed onto ${count(placed, "keyframe")}.` : ""}${lost}`);
    }
    this.onChange();
  }
}
