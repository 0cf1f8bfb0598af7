/** @import {Sheet} from "./sheet.js" */
import { classes, h, patch } from "../dom.js";
import { button, keyOf, keycap } from "../keys.js";
import { wholeScene } from "../scene.js";
import { subject } from "../subject.js";
import { vocabulary } from "../vocabulary.js";
import { LabelGroups } from "./groups.js";
import { voteTable } from "./labels.js";
import { Search } from "./search.js";

/** The side panel: questions, votes and labels for the current keyframe. */
export class Panel {
  #choices = h("div", { class: "choices", tabindex: 0, role: "group", "aria-label": "Labels" });
  #foot = h("div", { class: "panel-foot" });
  groups = new LabelGroups();

  /** @param {Sheet} sheet @param {(id?: number) => void} onSearch Told of each change, and of the label picked. */
  constructor(sheet, onSearch) {
    const { stage, may_add } = sheet.task;
    this.sheet = sheet;
    this.mayAdd = stage !== "verify" || may_add;
    this.search = new Search(onSearch);
    this.element = h(
      "div",
      { class: "panel-body" },
      this.mayAdd && this.search.element,
      this.#choices,
      this.#foot,
    );
  }

  /** @param {string} name */
  expand(name) {
    this.groups.expand(name);
  }

  /** @param {number | undefined} highlighted */
  render(highlighted) {
    const { mark, marks, task, assignment } = this.sheet;
    const inUse = new Set([...marks.flatMap((each) => each.yes), ...(assignment.item.candidates ?? [])]);
    const searching = this.search.active;
    patch(
      this.#choices,
      searching
        ? this.search.results(mark.yes)
        : [
            task.stage === "verify" && this.#questions(highlighted),
            task.stage === "review" && voteTable(assignment.item, mark.yes),
            ...(this.mayAdd ? this.groups.sections(mark.yes, inUse) : []),
          ],
    );
    if (searching || task.stage === "verify")
      this.#choices.querySelector(".highlighted")?.scrollIntoView({ block: "nearest" });
    const about = vocabulary.labels.get((searching ? this.search.highlighted : highlighted) ?? NaN);
    patch(
      this.#foot,
      task.stage === "propose" && button("other", "Other action", { "aria-pressed": mark.note !== null }),
      task.stage === "review" && button("gold", "Also a gold question", { "aria-pressed": mark.gold }),
      button("guide", "Definitions"),
      button("content", "Blocked", { "aria-pressed": mark.flag === "content" }),
      !wholeScene && button("badBox", "Bad box", { "aria-pressed": mark.flag === "bad_box" }),
      !wholeScene && button("removeOnward", `Not ${subject.a}`, { "aria-pressed": mark.flag === "not_person" }),
    );
    if (about?.definition)
      this.#choices.append(h("p", { class: "definition" }, h("strong", `${about.name}: `), about.definition));
  }

  /** @param {number | undefined} highlighted */
  #questions(highlighted) {
    const rows = this.sheet.questions().map((id) => {
      const stance = this.sheet.stance(id);
      const name = vocabulary.name(id) + vocabulary.remark(id);
      const shortcut = vocabulary.labels.get(id)?.shortcut;
      /** @param {"yes" | "no"} answer @param {string} text */
      const choice = (answer, text) =>
        h(
          "button",
          {
            class: answer,
            "aria-pressed": stance === answer,
            "aria-describedby": `question-${id}`,
            "data-do": `${answer}To`,
            "data-argument": id,
          },
          text,
          " ",
          keyOf(answer),
        );
      return h(
        "li",
        { class: classes({ question: true, highlighted: id === highlighted }), "data-stance": stance },
        h("span", { class: "key" }, shortcut && keycap(shortcut)),
        h("span", { class: "name", id: `question-${id}` }, name),
        choice("yes", "Yes"),
        choice("no", "No"),
      );
    });
    const whom = wholeScene ? this.sheet.task.individual : `the ${subject.one} in the box`;
    const question = whom ? `Is ${whom} doing this?` : "Is this happening?";
    if (!rows.length && wholeScene) return h("section", h("h2", "Nothing to vote on here"), h("p", "Go on."));
    if (!rows.length)
      return h(
        "section",
        h("h2", `Is there ${subject.a} in the box?`),
        h("p", "If so, go on. If not, flag it below."),
      );
    const heading = this.mayAdd ? "Is this right? Add what is missing." : question;
    return h("section", h("h2", heading), h("ul", rows));
  }
}
