// The drafts in which work that was submitted is taken up again.

/** @import {Draft, Submission} from "./types.js" */
import { entriesOf } from "./job.js";
import * as store from "./store.js";

/** @returns {Submission | null} */
export function lastSubmission() {
  return store.read("last");
}

/** @param {string} key A refused submission's, which has been discarded or opened to be fixed. */
export function forgetSubmission(key) {
  if (lastSubmission()?.draft.key === key) store.erase("last");
}

/** @param {Submission} submission @returns {Draft} */
export function correctionOf({ draft, answers }) {
  const { items } = draft.task;
  const entries = entriesOf(draft);
  return {
    ...draft,
    corrects: draft.key,
    seconds: 0,
    edited: false,
    sent: items.map(({ round }, index) =>
      answers.some((answer) => answer.round === round)
        ? structuredClone(entries[index])
        : (draft.sent?.[index] ?? null),
    ),
    flagged: items.filter((_, index) => entries[index].flag === "content").map(({ round }) => round),
  };
}

/** @param {Draft} draft @param {number[]} rounds Those that had changed by the time it arrived. @returns {Draft} */
export function remainderOf(draft, rounds) {
  return { ...draft, key: store.newKey(), rounds, edited: true, seconds: 0 };
}
