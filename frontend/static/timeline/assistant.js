// Where the assistant is on: going from doubt to doubt, and finding more like a bout.

/** @import {Bout} from "./types.js" */
/** @import {MoviePage} from "./page.js" */
import { h } from "../workspace/dom.js";
import { button, cluster, keyText } from "../workspace/keys.js";
import { vocabulary } from "../workspace/vocabulary.js";
import { clock } from "../workspace/words.js";
import { labelsOf } from "./overlay.js";

const DOUBTFUL = 0.25;
// In keyframes: how much is read at once while looking, and so about the longest that one doubt can be.
const READ = 120;

/** @typedef {{person: number, first: number, last: number, labels: number[], doubt: number}} Doubt */

/** @param {MoviePage} page @param {boolean} edits */
export function assist(page, edits) {
  let turn = 0;
  /** @param {number} way */
  const jump = async (way) => {
    const mine = ++turn;
    page.player.pause();
    page.say("Looking for a doubt…");
    const doubt = await nearestDoubt(page, way, () => mine === turn);
    if (mine !== turn) return;
    if (!doubt) return page.say(`The model has no ${way > 0 ? "later" : "earlier"} doubts in this movie.`);
    const { person, first, last, labels } = doubt;
    const names = labels.map((label) => vocabulary.name(label)).join(", ") || "no label";
    page.player.seek(first);
    page.select(person, labels.length ? { person, label: labels[0], first, last } : null);
    const when = first === last ? clock(first) : `${clock(first)} to ${clock(last)}`;
    page.say(`${when}: ${names}, with ${Math.round(doubt.doubt * 100)}% doubt.`);
  };
  page.bind({ nextDoubt: () => jump(1), earlierDoubt: () => jump(-1) });
  if (edits) page.bind({ findMore: () => findMore(page) });
  document.querySelector("#player .legend")?.append(
    h(
      "span",
      { class: "cluster" },
      cluster("Doubt", "earlierDoubt", "nextDoubt"),
      edits && button("findMore", "Find more like this"),
    ),
  );
}

/** By start, and then by person. @param {MoviePage} page @param {number} way @param {() => boolean} wanted */
async function nearestDoubt(page, way, wanted) {
  const { store, movie, player, selection } = page;
  const now = page.keyframe?.time ?? player.time;
  const reach = READ * movie.interval;
  const ahead = (/** @type {Doubt} */ { first, person }) =>
    way * (first - now || person - (selection.person ?? -way * Infinity)) > 0;
  const { start, end } = store.outline;
  for (let from = now; start <= from && from <= end && wanted(); from += way * reach) {
    const [low, high] = way > 0 ? [from, from + reach] : [from - reach, from];
    // The keyframe before says whether a doubt begins at `low`, or only goes on there.
    const around = /** @type {const} */ ([Math.max(low - movie.interval, 0), high + reach / 4]);
    while (!store.need(...around, 1, 0)) await store.load(...around);
    const found = doubtsIn(page, ...around).filter((d) => low <= d.first && d.first <= high && ahead(d));
    if (found.length) return found.at(way > 0 ? 0 : -1);
  }
}

/** Runs on which the model doubts one set of labels for one person.
 * @param {MoviePage} page @param {number} from @param {number} to */
function doubtsIn({ store, movie }, from, to) {
  /** @type {Doubt[]} */
  const doubts = [];
  for (const { time, boxes } of store.between(from, to))
    for (const sighting of boxes) {
      const { person } = sighting;
      const { labels, doubt = 0 } = labelsOf(sighting);
      if (doubt < DOUBTFUL) continue;
      const run = doubts.findLast((each) => each.person === person);
      if (run && time - run.last <= movie.interval && String(run.labels) === String(labels))
        Object.assign(run, { last: time, doubt: Math.max(run.doubt, doubt) });
      else doubts.push({ person, first: time, last: time, labels, doubt });
    }
  return doubts.sort((a, b) => a.first - b.first || a.person - b.person);
}

/** For the selected bout, or else the only one at the playhead. @param {MoviePage} page */
async function findMore(page) {
  const { selection, keyframe, movie, store } = page;
  const own = keyframe?.boxes.find(({ person }) => person === selection.person);
  const labels = own ? labelsOf(own).labels : [];
  /** @type {Bout | null} */
  let bout = selection.bout;
  if (!bout && keyframe && own && labels.length === 1) {
    const [{ person }, [label]] = [own, labels];
    bout = { person, label, ...(await store.boutAround(person, label, keyframe.time)) };
  }
  if (!bout) return page.say(`First choose a bout: click it, or press ${keyText("nextBout")}.`);
  const { project, csrf } = document.body.dataset;
  const { person, label, first, last } = bout;
  const fields = { csrfmiddlewaretoken: csrf, movie: movie.id, person, label, first, last };
  const inputs = Object.entries(fields).map(([name, value]) => h("input", { type: "hidden", name, value }));
  const form = h("form", { method: "post", action: `/p/${project}/similar/` }, inputs);
  document.body.append(form);
  form.submit();
}
