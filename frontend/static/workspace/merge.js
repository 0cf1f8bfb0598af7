// Carries a draft's edits over to the tasks that take its place, and says what has changed under it.

/** @import {Box, Draft, Item, Link, Refreshed, Task} from "./types.js" */
/** @import {Mark} from "./actions/sheet.js" */
/** @import {Frame} from "./boxes/sheet.js" */
/** @import {Step} from "./links/sheet.js" */
import { blankMark } from "./actions/sheet.js";
import { blankFrame } from "./boxes/sheet.js";
import { iou } from "./geometry.js";
import { entriesOf, newDraft } from "./assignment.js";
import { blankStep } from "./links/sheet.js";
import { subject } from "./subject.js";
import { vocabulary } from "./vocabulary.js";
import { place as placeOf, stretches } from "./words.js";

// A box drawn this much over one that someone else has added meanwhile is the same person.
const SAME_PERSON = 0.7;

/**
 * @template T
 * @typedef {{entry: T, change?: string | false}} Merged A keyframe that has changed must be looked at again.
 */

/** @param {Draft} draft @param {Refreshed} reply @returns {{drafts: Draft[], news: string}} */
export function merge(draft, { tasks, dropped }) {
  const { items, interval, stage } = draft.task;
  /** @type {Map<string, number[]>} The times to which each piece of news applies. */
  const news = new Map();
  /** @param {string} text @param {number} time */
  const tell = (text, time) => news.set(text, [...(news.get(text) ?? []), time]);
  const places = new Map(items.map(({ round }, place) => [round, place]));
  for (const { round, reason } of dropped) tell(reason, items[places.get(round) ?? 0].time);

  const drafts = (tasks ?? []).map((task, number) => {
    const fresh = { ...newDraft(task, draft.queue), corrects: draft.corrects, flagged: draft.flagged };
    if (!draft.work) return fresh;
    const entries = task.items.map((item, index) => {
      const place = places.get(item.round) ?? 0;
      const mine = entriesOf(draft)[place];
      const { entry, change } = MERGES[stage](draft.sent?.[place], mine, items[place], item);
      if (change) tell(change, item.time);
      if (place === draft.at) fresh.at = index;
      fresh.seen[index] = draft.seen[place] && !change;
      return mine.flag === "content" ? { ...entry, flag: mine.flag } : entry;
    });
    const work = stage === "links" ? { steps: entries, accepted: acceptedIn(task, draft) } : entries;
    return { ...fresh, work, edited: draft.edited, seconds: number ? 0 : draft.seconds };
  });
  const changes = [...news].map(([text, times]) => `At ${stretches(times, interval)}: ${text}`);
  if (!changes.length) return { drafts, news: "" };
  if (draft.edited)
    changes.push(
      drafts.length ? "Your edits are kept where they still apply." : "Your edits could not count.",
    );
  return { drafts, news: `Your task for ${placeOf(draft.task)} was out of date. ${changes.join(" ")}` };
}

/**
 * Each takes the entry that was last sent, if any, the entry as it now is, and its item before and after.
 * @type {Record<Task["stage"], (sent: any, mine: any, was: Item, now: Item) => Merged<object>>}
 */
const MERGES = {
  boxes: mergeBoxes,
  links: mergeLinks,
  propose: mergeVote,
  verify: mergeVote,
  review: mergeDecision,
};

/** @param {Mark | undefined} _ @param {Mark} mine @param {Item} was @param {Item} now @returns {Merged<Mark>} */
function mergeVote(_, mine, was, now) {
  const moved = !sameBox(was.box, now.box);
  /** @param {number} id */
  const kept = (id) => !was.candidates?.includes(id) || now.candidates?.includes(id);
  const flag = moved && mine.flag === "bad_box" ? null : mine.flag;
  return {
    entry: { ...mine, yes: mine.yes.filter(kept), no: mine.no.filter(kept), flag },
    change: moved && "The box has been adjusted.",
  };
}

/** @param {Mark | undefined} sent @param {Mark} mine @param {Item} was @param {Item} now @returns {Merged<Mark>} */
function mergeDecision(sent, mine, was, now) {
  const [base, theirs] = [sent ?? blankMark(was), blankMark(now)];
  const added = mine.yes.filter((id) => !base.yes.includes(id));
  const groups = added.map((id) => vocabulary.labels.get(id)?.group).filter((group) => group?.limit === 1);
  /** @param {number} id */
  const stays = (id) =>
    (mine.yes.includes(id) || !base.yes.includes(id)) && !groups.includes(vocabulary.labels.get(id)?.group);
  const entry = {
    ...theirs,
    yes: [...new Set([...theirs.yes.filter(stays), ...added])],
    flag: mine.flag === base.flag ? theirs.flag : mine.flag,
    gold: mine.gold === base.gold ? theirs.gold : mine.gold,
  };
  const [before, after] = [base, theirs].map(({ yes, flag }) =>
    flag === "not_person"
      ? `not ${subject.a}`
      : yes
          .toSorted()
          .map((id) => vocabulary.name(id))
          .join(", ") || "no labels",
  );
  const unread =
    (now.reason && now.reason !== was.reason) || (!sent && now.votes?.length !== was.votes?.length);
  if (before !== after) return { entry, change: `It has been changed from “${before}” to “${after}”.` };
  if (unread) return { entry, change: now.reason || "Someone else has answered there." };
  return { entry, change: base.gold !== theirs.gold && "Its gold mark has been changed." };
}

/** @param {Frame | undefined} sent @param {Frame} mine @param {Item} was @param {Item} now @returns {Merged<Frame>} */
function mergeBoxes(sent, mine, was, now) {
  const [base, theirs] = [(sent ?? blankFrame(was)).boxes, blankFrame(now).boxes];
  // A box that someone else has touched stays as they left it.
  const boxes = theirs.flatMap((drawn) => {
    const original = base.find(({ box }) => sameBox(box, drawn.box));
    if (!original) return drawn;
    const edited = mine.boxes.find(({ id, box }) =>
      id === null ? sameBox(box, drawn.box) : id === original.id,
    );
    return edited ? { ...drawn, box: edited.box } : [];
  });
  const added = mine.boxes.filter(({ id, box }) => id === null && !base.some((old) => sameBox(old.box, box)));
  const missing = added.filter(({ box }) => boxes.every((other) => iou(other.box, box) < SAME_PERSON));
  const alike =
    base.length === theirs.length && theirs.every(({ box }) => base.some((old) => sameBox(old.box, box)));
  const disputed = now.boxes.some(
    ({ id, disputed }) => disputed && !was.boxes.find((old) => old.id === id)?.disputed,
  );
  return {
    entry: { boxes: [...boxes, ...missing], flag: null },
    change: !alike
      ? "The boxes have changed."
      : disputed
        ? "A box has been reported as bad."
        : now.reason !== was.reason && now.reason,
  };
}

/** @param {Step | undefined} sent @param {Step} mine @param {Item} was @param {Item} now @returns {Merged<Step>} */
function mergeLinks(sent, mine, was, now) {
  const base = (sent ?? blankStep(was)).links;
  const ids = boxIds(now);
  /** @param {Link[]} links @param {Link} link */
  const has = (links, { from, to }) => links.some((other) => other.from === from && other.to === to);
  const added = mine.links.filter(
    (link) => !has(base, link) && ids.includes(link.from) && ids.includes(link.to),
  );
  const kept = now.links.filter(
    (link) =>
      (has(mine.links, link) || !has(base, link)) &&
      added.every(({ from, to }) => from !== link.from && to !== link.to),
  );
  return {
    entry: { links: [...kept, ...added], flag: null },
    change: String(ids) !== String(boxIds(was)) && "The boxes have changed.",
  };
}

/** @param {Task} task @param {Draft} draft The accepted tracklets, cut down to the task's keyframes. */
function acceptedIn(task, draft) {
  const ids = task.items.flatMap(boxIds);
  return draft.work.accepted.map((/** @type {string} */ name) =>
    String(name.split(",").filter((id) => ids.includes(Number(id)))),
  );
}

/** @param {Item} item */
function boxIds({ before, boxes }) {
  return [...before.boxes, ...boxes].map(({ id }) => id);
}

/** @param {Box} a @param {Box} b */
function sameBox(a, b) {
  return String(a) === String(b);
}
