/** @import {MoviePage} from "../page.js" */
/** @import {BoutEditor} from "./bouts.js" */
/** @import {BoxEditor} from "./boxes.js" */
/** @import {Edits} from "./edits.js" */
/** @import {IndividualEditor} from "./individuals.js" */
import { LabelGroups } from "../../workspace/actions/groups.js";
import { Search } from "../../workspace/actions/search.js";
import { byId, h, patch } from "../../workspace/dom.js";
import { button, cluster, keyText } from "../../workspace/keys.js";
import { showSaving } from "../../workspace/saving.js";
import { capital, subject } from "../../workspace/subject.js";
import { vocabulary } from "../../workspace/vocabulary.js";
import { clock } from "../../workspace/words.js";
import { lacking } from "./changes.js";
import { called, whenSeen } from "./individuals.js";

/** Beside the picture: who is selected, what can be done to them, the labels, and whether all is saved. */
export class EditPanel {
  #groups = new LabelGroups();
  #head = h("div", { class: "who" });
  #choices = h("div", { class: "choices", tabindex: 0, role: "group", "aria-label": "Labels" });
  #tools = h("div", { class: "edit-tools", role: "group", "aria-label": "Editing" });
  #drawn = "";

  /**
   * @param {MoviePage} page @param {Edits} edits
   * @param {{bouts: BoutEditor, boxes?: BoxEditor, individuals?: IndividualEditor}} editors
   */
  constructor(page, edits, editors) {
    this.page = page;
    this.edits = edits;
    this.editors = editors;
    this.search = new Search((label) => {
      if (label !== undefined) editors.bouts.toggle(label);
      this.#render();
    });
    const notices = h(
      "div",
      { id: "notices", role: "alert" },
      h("div", { id: "troubles" }),
      h("div", { id: "news" }),
    );
    page.picture.element.after(notices);
    page.panel.append(this.#head, this.search.element, this.#choices);
    page.tools.append(h("span", { id: "saving" }), this.#tools);
    for (const element of [page.panel, notices])
      element.addEventListener("click", (event) => this.#click(event));
    page.addEventListener("draw", () => this.#renderIfChanged());
    edits.addEventListener("change", () => this.#renderSaving());
  }

  /** For the buttons that have no key of their own. @param {Event} event */
  #click({ target }) {
    const pressed = /** @type {HTMLElement | null} */ (/** @type {Element} */ (target).closest("[data-do]"));
    const { do: command = "", argument = "" } = pressed?.dataset ?? {};
    if (command === "toggle") this.editors.bouts.toggle(Number(argument));
    else if (command === "expand") this.#groups.expand(argument);
    else if (command === "pickMatch") this.search.finish(argument);
    else if (command === "resendRefused" || command === "discardRefused")
      this.edits.retry(argument, command === "resendRefused");
    else if (command === "dismissNews") this.edits.news = [];
    else return;
    this.#render();
    this.#renderSaving();
  }

  get #sighting() {
    const { keyframe, selection } = this.page;
    return keyframe?.boxes.find(({ person }) => person === selection.person);
  }

  /** A playing movie is drawn on every frame, and seldom changes any of this. */
  #renderIfChanged() {
    const { page, editors, edits } = this;
    const sighting = this.#sighting;
    const state = JSON.stringify([
      [page.selection, this.#name, sighting?.labels, sighting?.settled, this.#advice],
      [editors.bouts.open.length, Boolean(editors.boxes?.inHand), editors.individuals?.offer],
      [edits.history.done.length, edits.history.undone.length, vocabulary.labels.size],
    ]);
    if (state !== this.#drawn) this.#render();
    this.#drawn = state;
  }

  get #name() {
    const { person } = this.page.selection;
    return person === null ? "" : called(this.page, person);
  }

  get #advice() {
    const { bouts, boxes } = this.editors;
    const sighting = this.#sighting;
    const started = bouts.open.map(({ person, label, first }) => {
      const id = this.edits.id(person);
      const whose = id === this.page.selection.person ? "" : `${called(this.page, id)}: `;
      return `${whose}${vocabulary.shortName(label)} from ${clock(first)}`;
    });
    const [needed] = sighting && !sighting.settled ? lacking(sighting.labels) : [];
    if (started.length) return `● ${started.join(", ")}. Its key again ends it.`;
    if (bouts.stretch)
      return `${clock(bouts.stretch.first)} to ${clock(bouts.stretch.last)}: choose a label, delete, or accept.`;
    if (!this.#name)
      return `Click ${subject.someone} or their lane.${boxes ? " Drag to draw a missing box." : ""}`;
    if (this.page.store.withheldAt(this.page.player.time)) return "Hidden footage cannot be labelled.";
    if (!sighting) return "Not in view on this keyframe.";
    if (sighting.model)
      return this.page.selection.bout
        ? "The model’s. Enter confirms it; a label’s key replaces it."
        : `The model’s. ${keyText("nextBout")} selects it, to confirm or replace it.`;
    if (needed) return `Unsettled: choose a label from ${needed.name}.`;
    if (boxes?.inHand) return "Drag the box, or use the arrow keys. Esc lets go.";
    return `A label’s key starts a bout, and ends it.${sighting.settled ? "" : " Then settle the rest."}`;
  }

  #render() {
    const { page, edits, search } = this;
    const { bouts, boxes, individuals } = this.editors;
    const chosen = this.#sighting?.labels ?? [];
    const offer = individuals?.offer;
    const unlessChosen = { disabled: !this.#name };
    const accepts = bouts.open.length ? "End" : bouts.stretch && "Accept";
    patch(
      this.#head,
      h(
        "div",
        { class: "bar" },
        h("h2", this.#name || `${capital(subject.nobody)} is chosen`),
        accepts ? button("go", accepts) : individuals && button("nameIndividual", "Name", unlessChosen),
      ),
      h("p", { class: accepts ? "started" : undefined }, this.#advice),
      offer &&
        button("joinIndividual", `Is it ${called(page, offer.person)}, ${whenSeen(offer)}?`, {
          class: "offer",
        }),
    );
    patch(
      this.#choices,
      search.active ? search.results(chosen) : this.#groups.sections(chosen, new Set(chosen)),
    );
    if (search.active) this.#choices.querySelector(".highlighted")?.scrollIntoView({ block: "nearest" });
    patch(
      this.#tools,
      h(
        "span",
        button("undo", "Undo", { disabled: !edits.history.done.length && !bouts.open.length }),
        button("redo", "Redo", { disabled: !edits.history.undone.length }),
        button("remove", "Delete", unlessChosen),
      ),
      h(
        "span",
        button("nextBout", "Bout", unlessChosen),
        cluster("Edge", "boutStart", "boutEnd"),
        button("splitBout", "Split", unlessChosen),
        button("mark", "Mark", unlessChosen),
      ),
      boxes &&
        h(
          "span",
          button("newBox", "Add box"),
          button("carry", "Carry", unlessChosen),
          button("joinIndividual", "Join", unlessChosen),
          button("splitIndividual", "Unjoin", unlessChosen),
        ),
      h("span", button("finish", "Settle the rest")),
    );
  }

  #renderSaving() {
    const { outbox, news, saved } = this.edits;
    showSaving(
      outbox.unsent.length || Number(!saved),
      "edit",
      outbox.refused.map(({ draft, refusal }) =>
        h(
          "p",
          `The server refused ${draft.what}. ${refusal} `,
          button("resendRefused", "Send again", { "data-argument": draft.key }),
          button("discardRefused", "Discard", { "data-argument": draft.key }),
        ),
      ),
    );
    patch(
      byId("news"),
      news.map((text, index) => h("p", `${text} `, index === news.length - 1 && button("dismissNews", "OK"))),
    );
  }
}
