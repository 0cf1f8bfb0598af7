/** @import {Item, Vote} from "../types.js" */
import { h } from "../dom.js";
import { keycap } from "../keys.js";
import { vocabulary } from "../vocabulary.js";
import { FLAG_NAMES } from "../words.js";

/** @type {Record<string, string>} */
const HEADINGS = { propose: "Proposed", verify: "Verified", review: "Reviewed" };

/** @param {number} id @param {boolean} chosen */
export function labelButton(id, chosen) {
  const { name, shortcut, definition, colour } = vocabulary.labels.get(id) ?? {};
  const title = definition ? `${name}: ${definition}` : name;
  return h(
    "button",
    { class: "label", title, "aria-pressed": chosen, "data-do": "toggle", "data-argument": id },
    shortcut && keycap(shortcut),
    " ",
    colour && h("i", { class: "swatch", style: `background:${colour}` }),
    h("span", { "data-name": name }, vocabulary.shortName(id) + vocabulary.remark(id)),
  );
}

/** For a reviewer: a column for each vote, and a row for each label. @param {Item} item @param {number[]} chosen */
export function voteTable({ reason, votes = [] }, chosen) {
  const stages = Object.keys(HEADINGS)
    .map((stage) => votes.filter((vote) => vote.stage === stage))
    .filter((cast) => cast.length);
  const columns = stages.flat();
  const labels = vocabulary.ordered(votes.flatMap((vote) => [...vote.yes, ...vote.no]));
  const remarks = votes.filter((vote) => vote.flag || vote.note);
  return h(
    "section",
    { class: "votes" },
    h("h2", reason || (votes.length ? "Votes" : "Nobody has voted here.")),
    labels.length > 0 &&
      h(
        "table",
        h(
          "tr",
          h("td", { rowspan: 2 }),
          stages.map((cast) => h("th", { scope: "colgroup", colspan: cast.length }, HEADINGS[cast[0].stage])),
        ),
        h(
          "tr",
          columns.map(({ name }) => h("th", { scope: "col", title: name }, h("span", name))),
        ),
        labels.map((id) =>
          h(
            "tr",
            h("th", { scope: "row" }, labelButton(id, chosen.includes(id))),
            columns.map((vote) => cell(vote, id)),
          ),
        ),
      ),
    remarks.map(({ name, flag, note }) => h("p", `${name}: ${flag ? `⚑ ${FLAG_NAMES[flag]}` : `“${note}”`}`)),
  );
}

/** @param {Vote} vote @param {number} id */
function cell({ yes, no }, id) {
  const [answer, sign] = yes.includes(id) ? ["yes", "✓"] : no.includes(id) ? ["no", "✕"] : ["silent", "·"];
  return h("td", { class: answer, "aria-label": answer }, sign);
}
