// The parts of the page around the task: heading, notices and messages.

/** @import {Draft, Task} from "./types.js" */
/** @import {Assignment} from "./assignment.js" */
/** @import {Outbox} from "./outbox.js" */
/** @import {Supply} from "./supply.js" */
import { byId, h, patch } from "./dom.js";
import { button } from "./keys.js";
import { showSaving } from "./saving.js";
import { count, place } from "./words.js";

const page = document.body.dataset;
const TITLES = {
  boxes: "Check boxes",
  links: "Check links",
  propose: "Label actions",
  verify: "Verify",
  review: "Review",
};
let fading = 0;

/** @param {string} text Shown for a moment, and read out. */
export function say(text) {
  clearTimeout(fading);
  byId("toast").textContent = text;
  if (text) fading = setTimeout(() => say(""), 3000 + 40 * text.length);
}

/** @param {string} text Read out by screen readers, and not shown. */
export function announce(text) {
  patch(byId("announcer"), text);
}

/** @param {HTMLElement} element @param {Task} task */
export function showScreen(element, task) {
  Object.assign(element.dataset, { stage: task.stage, task: task.id, items: task.items.length });
  byId("screen").replaceChildren(element);
}

/** @param {string} title @param {string} [detail] @param {"busy" | "idle" | "skipped" | "shut" | "elsewhere"} [state] */
export function showMessage(title, detail, state = "busy") {
  const actions = {
    busy: [],
    idle: [h("p", "This page starts the next task as soon as there is one."), waysOn()],
    skipped: [button("go", "Do the skipped work", { class: "primary" }), waysOn()],
    shut: [h("a", { href: "/" }, "Back to your projects")],
    elsewhere: [h("a", { href: location.href }, "Work here instead")],
  };
  const message = h(
    "div",
    { class: "message", "data-stage": state === "skipped" ? "idle" : state },
    h("h2", title),
    detail && h("p", detail),
    actions[state],
  );
  if (!byId("screen").firstChild?.isEqualNode(message)) byId("screen").replaceChildren(message);
  announce(title);
}

function waysOn() {
  if (!page.movie) return h("a", { href: page.home }, "Back to the project");
  return h(
    "p",
    h("a", { href: `${page.home}movies/${page.movie}/` }, "Back to the movie"),
    " · ",
    h("a", { href: location.pathname }, "Go on with the other movies"),
  );
}

/** @param {Supply["dry"]} dry */
export function showNoWork(dry) {
  if (!dry) showMessage("Looking for work…");
  else if (dry.final) showMessage("Nothing to do here", dry.reason, "shut");
  else if (dry.skipped) showMessage("Nothing new to do", dry.reason, "skipped");
  else if (dry.soon) showMessage("More is on its way", dry.reason, "idle");
  else if (page.movie) showMessage("Nothing more for you in this movie", dry.reason, "idle");
  else showMessage("Nothing to do right now", dry.reason, "idle");
}

/** @param {Draft | null} draft @param {number} done */
export function showHeading(draft, done) {
  patch(byId("title"), draft ? TITLES[draft.task.stage] : "Workspace", draft?.corrects && " (correcting)");
  const whom = draft?.task.individual;
  patch(byId("place"), whom && `${whom} in `, draft && place(draft.task));
  patch(byId("done"), done > 0 && `${count(done, "answer")} given`);
  patch(
    byId("task-tools"),
    button("undo", "Undo"),
    button("skip", "Skip", { disabled: !draft || Boolean(draft.task.practice) }),
    button("ask", "Ask", { disabled: !draft }),
    button("guide", "Guide"),
    button("help", "Help"),
  );
}

/** @param {Outbox} outbox */
export function showOutbox({ unsent, refused }) {
  showSaving(
    unsent.reduce((sum, { answers }) => sum + answers.length, 0),
    "answer",
    refused.map(({ draft, refusal }) =>
      h(
        "p",
        `The server refused your answers for ${place(draft.task)}. ${refusal} `,
        button("fixRefused", "Open and fix", { "data-argument": draft.key }),
        button("resendRefused", "Send again", { "data-argument": draft.key }),
        button("discardRefused", "Discard", { "data-argument": draft.key }),
      ),
    ),
  );
}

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
