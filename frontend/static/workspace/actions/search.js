import { classes, h } from "../dom.js";
import { keyOf, keycap } from "../keys.js";
import { vocabulary } from "../vocabulary.js";

/** Type-ahead over the whole vocabulary. */
export class Search {
  #input = h("input", {
    type: "text",
    role: "combobox",
    placeholder: "Find a label",
    autocomplete: "off",
    "aria-label": "Find a label",
    "aria-expanded": false,
  });
  element = h("div", { class: "search" }, this.#input, keyOf("search"));
  #index = 0;

  /** @param {(id?: number) => void} onChange Given the label, when one is picked. */
  constructor(onChange) {
    this.onChange = onChange;
    this.#input.addEventListener("keydown", (event) => this.#onKey(event));
    this.#input.addEventListener("input", () => this.#highlight(0));
    this.#input.addEventListener("blur", () => this.#input.isConnected && this.finish());
  }

  get active() {
    return this.#input.value.trim() !== "";
  }

  get highlighted() {
    return this.#matches.at(this.#index)?.id;
  }

  get #matches() {
    return this.active ? vocabulary.find(this.#input.value) : [];
  }

  focus() {
    this.#input.focus();
  }

  /** @param {string | number} [id] The label picked, if any. */
  finish(id) {
    const changed = this.active;
    this.#input.value = "";
    this.#describe();
    this.#input.blur();
    if (changed) this.onChange(id === undefined ? id : Number(id));
  }

  /** @param {number[]} chosen */
  results(chosen) {
    const options = this.#matches.map(({ id, name, shortcut, group }, index) =>
      h(
        "div",
        {
          id: `match-${index}`,
          role: "option",
          class: classes({ highlighted: index === this.#index }),
          "aria-selected": index === this.#index,
          "data-do": "pickMatch",
          "data-argument": id,
        },
        h("span", chosen.includes(id) && "✓ ", name),
        h("small", group.name),
        shortcut && keycap(shortcut),
      ),
    );
    return options.length
      ? h("div", { id: "matches", role: "listbox", "aria-label": "Matching labels" }, options)
      : h("p", "No label has that in its name.");
  }

  /** @param {number} index */
  #highlight(index) {
    this.#index = index;
    this.#describe();
    this.onChange();
  }

  #describe() {
    const open = this.#matches.length > 0;
    this.#input.ariaExpanded = String(open);
    for (const [name, value] of [
      ["aria-controls", "matches"],
      ["aria-activedescendant", `match-${this.#index}`],
    ]) {
      if (open) this.#input.setAttribute(name, value);
      else this.#input.removeAttribute(name);
    }
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const total = this.#matches.length || 1;
    if (event.isComposing) return;
    if (event.key === "Enter") this.finish(this.highlighted);
    else if (event.key === "Escape") this.finish();
    else if (event.key === "ArrowDown") this.#highlight((this.#index + 1) % total);
    else if (event.key === "ArrowUp") this.#highlight((this.#index + total - 1) % total);
    else return;
    event.preventDefault();
  }
}
