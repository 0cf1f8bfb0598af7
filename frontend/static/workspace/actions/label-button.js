import { h } from "../dom.js";
import { keycap } from "../keys.js";
import { vocabulary } from "../vocabulary.js";

/** @param {number} id @param {boolean} chosen */
export function labelButton(id, chosen) {
  const { name, shortcut, definition } = vocabulary.labels.get(id) ?? {};
  const title = definition ? `${name}: ${definition}` : name;
  return h(
    "button",
    { class: "label", title, "aria-pressed": chosen, "data-do": "toggle", "data-argument": id },
    shortcut && keycap(shortcut),
    " ",
    h("span", { "data-name": name }, vocabulary.shortName(id) + vocabulary.remark(id)),
  );
}
