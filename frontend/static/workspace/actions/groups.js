/** @import {Group, Label} from "../types.js" */
import { h } from "../dom.js";
import { button } from "../keys.js";
import { vocabulary } from "../vocabulary.js";
import { labelButton } from "./labels.js";

// A group with no more labels than this is always shown whole.
const SHORT_GROUP = 8;
const KEYBOARD = "1234567890qwertyasdfg";

/** The vocabulary's labels as buttons. A long group shows those with a key, until it is expanded. */
export class LabelGroups {
  /** @type {Set<string>} */
  #expanded = new Set();

  /** @param {string} name */
  expand(name) {
    if (!this.#expanded.delete(name)) this.#expanded.add(name);
  }

  /** @param {number[]} chosen @param {Set<number>} inUse These are always shown. */
  sections(chosen, inUse) {
    return vocabulary.groups.map((group) => this.#section(group, chosen, inUse));
  }

  /** @param {Group} group @param {number[]} chosen @param {Set<number>} inUse */
  #section(group, chosen, inUse) {
    const labels = group.labels
      .filter((label) => !label.retired || inUse.has(label.id))
      .sort((a, b) => keyboardPlace(a) - keyboardPlace(b));
    const common =
      labels.length <= SHORT_GROUP ? labels : labels.filter((label) => label.shortcut || inUse.has(label.id));
    const expanded = this.#expanded.has(group.name);
    const rule =
      group.limit === 1
        ? group.required
          ? "one"
          : "one or none"
        : `${group.required ? "1" : "up"} to ${group.limit}`;
    return (
      labels.length > 0 &&
      h(
        "section",
        h(
          "div",
          { class: "bar" },
          h("h2", group.name, h("small", ` · ${rule}`)),
          common.length < labels.length &&
            button("expand", expanded ? "Fewer" : `${labels.length - common.length} more`, {
              class: "more",
              "aria-expanded": expanded,
              "data-argument": group.name,
            }),
        ),
        h(
          "div",
          { class: "labels" },
          (expanded ? labels : common).map((label) => labelButton(label.id, chosen.includes(label.id))),
        ),
      )
    );
  }
}

/** @param {Label} label */
function keyboardPlace({ shortcut }) {
  return shortcut ? KEYBOARD.indexOf(shortcut) : KEYBOARD.length;
}
