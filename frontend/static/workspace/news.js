/** @import {Job} from "./job.js" */
import { byId, h, patch } from "./dom.js";
import { button } from "./keys.js";

/** The banner that says what has changed under the user's work. */
export class News {
  /** @type {string[]} About work that is no longer in hand. News of a task in hand is kept in its draft. */
  #general = [];
  /** @type {Job | null} */
  #job = null;

  get any() {
    return this.#general.length > 0;
  }

  /** @param {string} text */
  add(text) {
    this.#general.push(text);
    this.#render();
  }

  /** @param {Job | null} job The one on screen. */
  follow(job) {
    this.#job = job;
    this.#render();
  }

  dismiss() {
    this.#general = [];
    if (this.#job?.draft.news) {
      delete this.#job.draft.news;
      this.#job.store();
    }
    this.#render();
  }

  #render() {
    const news = [...this.#general, ...(this.#job?.draft.news ?? [])];
    const last = news.length - 1;
    patch(
      byId("news"),
      news.map((text, index) => h("p", {}, `${text} `, index === last && button("dismissNews", "OK"))),
    );
  }
}
