/** @import {Box} from "../../workspace/types.js" */
/** @import {MoviePage} from "../page.js" */
/** @import {Edits} from "./edits.js" */
import { call, connection } from "../../workspace/api.js";
import { openDialog } from "../../workspace/dialogs.js";
import { h } from "../../workspace/dom.js";
import { keyOf, keycap } from "../../workspace/keys.js";
import { Picture, placed } from "../../workspace/picture.js";
import { subject } from "../../workspace/subject.js";
import { clock } from "../../workspace/words.js";
import { newPerson } from "./changes.js";

export const NOBODY = `First choose ${subject.someone}: click them, or press ↓.`;
const LONGEST_NAME = 100;
const NEEDS_SERVER = "That needs the server. Try again once your edits are saved.";
// In keyframes: for how long after someone appears the page asks who they might be.
const NEWCOMER = 5;

/** @typedef {{person: number, time: number, earlier: boolean, box: Box, still: string}} Match */

/** Joins, splits and names individuals. */
export class IndividualEditor {
  /** @type {Match | undefined} Who the selected individual, who has just appeared, is likely to be. */
  offer;
  #offeredFor = "";

  /** @param {MoviePage} page @param {Edits} edits */
  constructor(page, edits) {
    this.page = page;
    this.edits = edits;
    page.addEventListener("draw", () => this.#lookForOffer());
  }

  async join() {
    const { page, edits } = this;
    const chosen = this.#chosen();
    if (chosen === null) return;
    const found = await this.#matches(chosen).catch(() => page.say(NEEDS_SERVER));
    if (!found || document.querySelector("dialog[open]")) return;
    const person = edits.id(chosen);
    const name = called(page, person);
    if (!found.matches.length)
      return page.say(`Every other ${subject.one} is in view together with ${name} at some time.`);
    const choices = found.matches.map((match, index) => this.#choice(match, index));
    const dialog = openDialog(`Who is ${name}?`, [
      h("p", "The likeliest comes first. The two become one individual, and keep their labels."),
      h("div", { class: "matches" }, choices),
    ]);
    choices[0].focus();
    choices.forEach((choice, index) =>
      choice.addEventListener("click", () => {
        dialog.close();
        this.#join(person, found.matches[index].person);
      }),
    );
    dialog.addEventListener("keydown", (event) => {
      if (!/^[1-9]$/.test(event.key)) return;
      event.stopPropagation(); // it is a label's key too
      choices[Number(event.key) - 1]?.click();
    });
  }

  split() {
    const { page, edits } = this;
    const person = this.#chosen();
    if (person === null) return;
    const { keyframe } = page;
    if (!keyframe?.boxes.some((each) => each.person === person))
      return page.say(`Go to the first keyframe on which it is ${subject.another}.`);
    const to = newPerson();
    edits.inTurn(() => {
      edits.make("the split", [{ do: "split", person, first: keyframe.time, to }]);
      page.select(to);
    });
  }

  name() {
    const { page, edits } = this;
    const chosen = this.#chosen();
    if (chosen === null) return;
    const was = chosen < 0 && page.store.name(chosen) === "New" ? "" : (page.store.names[chosen] ?? "");
    const input = h("input", {
      type: "text",
      value: was,
      list: "known-names",
      maxlength: LONGEST_NAME,
      pattern: String.raw`.*[^\d\s].*`,
      title: "A name needs a letter, since individuals without one go by a number.",
      autofocus: true,
      autocomplete: "off",
    });
    const known = h("datalist", { id: "known-names" });
    const form = h(
      "form",
      { method: "dialog", class: "note" },
      h("label", "Name. Use the same one in other movies, to compare them.", input),
      known,
      h("button", { class: "primary" }, "Save ", keyOf("go")),
    );
    form.addEventListener("submit", () => this.#rename(edits.id(chosen), was, tidy(input.value)));
    openDialog(`Name ${called(page, chosen)}`, [form]);
    input.select();
    const offer = (/** @type {string[]} */ elsewhere) => {
      const names = new Set([...Object.values(page.store.names), ...elsewhere].filter(Boolean));
      known.replaceChildren(...[...names].map((value) => h("option", { value })));
    };
    this.#matches(chosen).then(
      ({ names }) => offer(names),
      () => offer([]),
    );
  }

  /** @param {number} person @param {string} was @param {string} name */
  #rename(person, was, name) {
    const { page, edits } = this;
    const namesake = Object.entries(page.store.names).find(
      ([other, theirs]) => name && Number(other) !== person && theirs?.toLowerCase() === name.toLowerCase(),
    );
    if (!namesake) {
      const first = page.keyframe?.time ?? 0;
      return name !== was && edits.make("the name", [{ do: "name", person, first, was, name }]);
    }
    const yes = h("button", { class: "primary", autofocus: true }, "Join them ", keyOf("go"));
    const dialog = openDialog(`This movie already has ${namesake[1]}`, [
      h("p", `Is ${called(page, person)} the same individual? If not, choose another name.`),
      yes,
    ]);
    yes.addEventListener("click", () => {
      dialog.close();
      this.#join(person, Number(namesake[0]));
    });
  }

  /** @param {number} person @param {number} to */
  #join(person, to) {
    const { page, edits } = this;
    const together = page.store
      .between(0, Infinity)
      .find(({ boxes }) => boxes.filter((each) => [person, to].includes(each.person)).length > 1);
    if (together)
      return page.say(`Both are in view at ${clock(together.time)}, so they are two individuals.`);
    page.say(`Joined ${called(page, person)} to ${called(page, to)}.`);
    edits.inTurn(() => {
      edits.make("the join", [{ do: "join", person, to }]);
      page.select(to);
    });
  }

  /** @param {Match} match @param {number} index */
  #choice(match, index) {
    const { person, box, still } = match;
    const picture = new Picture(this.page.movie);
    picture.show(h("img", { src: still, alt: "" }));
    picture.overlay.append(h("div", { class: "box subject", style: placed(box) }));
    picture.zoomTo(box, 1.4);
    return h(
      "button",
      { "data-person": person },
      picture.element,
      h("strong", index < 9 && keycap(String(index + 1)), " ", called(this.page, person)),
      whenSeen(match),
    );
  }

  #chosen() {
    const { player, selection } = this.page;
    player.pause();
    if (selection.person === null) this.page.say(NOBODY);
    return selection.person;
  }

  /** The server can say only once it has the edits. @param {number} person @returns {Promise<{matches: Match[], names: string[]}>} */
  async #matches(person) {
    const { edits, page } = this;
    while (!edits.saved && !connection.trouble)
      await new Promise((resolve) => edits.addEventListener("change", resolve, { once: true }));
    if (edits.id(person) < 0) throw new Error(NEEDS_SERVER);
    return call(`movies/${page.movie.id}/individuals/${edits.id(person)}/matches`);
  }

  async #lookForOffer() {
    const { store, player, selection, keyframe, movie } = this.page;
    const { person } = selection;
    const recent = keyframe ? store.between(keyframe.time - NEWCOMER * movie.interval, keyframe.time) : [];
    const inView = recent.map(({ boxes }) => boxes.some((each) => each.person === person));
    const appeared = inView.at(-1) && inView.includes(false) && !player.playing;
    const state =
      appeared && person !== null && !store.names[person]
        ? `${person} ${this.edits.history.done.length}`
        : "";
    if (state === this.#offeredFor) return;
    if (this.offer && !this.#offeredFor.startsWith(`${state.split(" ")[0]} `)) this.offer = undefined;
    this.#offeredFor = state;
    const found = person !== null && state && (await this.#matches(person).catch(() => {}));
    if (state !== this.#offeredFor) return;
    const [best] = found ? found.matches : [];
    this.offer = best && best.time <= player.time + NEWCOMER * movie.interval ? best : undefined;
    this.page.redraw();
  }
}

/** @param {string} name */
function tidy(name) {
  return name.trim().replace(/\s+/g, " ");
}

/** For a sentence, in which a bare number would not read as someone. @param {MoviePage} page @param {number} person */
export function called({ store }, person) {
  const name = store.name(person);
  return name === String(person) ? `Individual ${name}` : name;
}

/** @param {Match} match */
export function whenSeen({ earlier, time }) {
  return `${earlier ? "last" : "first"} seen at ${clock(time)}`;
}
