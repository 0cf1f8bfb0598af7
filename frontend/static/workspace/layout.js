/** @import {Child} from "./dom.js" */
import { h, patch } from "./dom.js";
import { button } from "./keys.js";

/** What every stage has: the footage, tools under it, a side panel, and the one thing to do next. */
export class Layout {
  #tools = h("div", { class: "tools", role: "group", "aria-label": "View" });
  #prompt = h("div", { class: "prompt" });

  /** @param {Child[]} footage @param {HTMLElement} below @param {Child[]} panel */
  constructor(footage, below, panel) {
    this.footage = h("div", { class: "footage" }, footage);
    this.element = h(
      "div",
      { class: "screen" },
      h("div", { class: "work" }, this.footage, this.#tools, below),
      h("div", { class: "panel" }, panel, this.#prompt),
    );
  }

  /** @param {Child[]} tools */
  showTools(...tools) {
    patch(this.#tools, tools);
  }

  /**
   * @param {string} advice
   * @param {string} action The main button's text.
   * @param {{ready?: boolean, part?: number}} state `part` is how many keyframes could be submitted early.
   */
  showPrompt(advice, action, { ready = true, part = 0 }) {
    patch(
      this.#prompt,
      h("p", advice),
      h(
        "div",
        button("go", action, { class: "primary", "aria-disabled": !ready }),
        part > 0 && button("finish", `Submit ${part}`),
      ),
    );
  }
}
