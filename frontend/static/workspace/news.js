/** @import {Assignment} from "./assignment.js" */
import { byId, h, patch } from "./dom.js";
import { button } from "./keys.js";

/** The banner that says what has changed under the user's work. */
export class News {
  /** @type {string[]} About work that is no longer in hand. News of a task in hand is kept in its draft. */
  #general = [];
  /** @type {Assignment | null} */
  #assignment = null;

  get any() {
    return this.#general.length > 0;
  }

  /** @param {string} text */
  add(text) {
    this.#general.push(text);
    this.#render();
  }

  /** @param {Assignment | null} assignment The one on screen. */
  follow(assignment) {
    this.#assignment = assignment;
    this.#render();
  }

  dismiss() {
    this.#general = [];
    if (this.#assignment?.draft.news) {
      delete this.#assignment.draft.news;
      this.#assignment.store();
    }
    this.#render();
  }

  #render() {
    const news = [...this.#general, ...(this.#assignment?.draft.news ?? [])];
    const last = news.length - 1;
    patch(
      byId("news"),
      news.map((text, index) => h("p", `${text} `, index === last && button("dismissNews", "OK"))),
    );
  }
}
