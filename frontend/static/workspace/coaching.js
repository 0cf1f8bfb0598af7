// What a newcomer is told: how a kind of task works, and the right answer to each practice question.

/** @import {Answer, Feedback, Stage, Submission, Task} from "./types.js" */
import { exampleClip } from "./actions/dialogs.js";
import { INSTRUCTIONS, openDialog } from "./dialogs.js";
import { byId, h, patch } from "./dom.js";
import { keyOf } from "./keys.js";
import * as store from "./store.js";
import { vocabulary } from "./vocabulary.js";
import { FLAG_NAMES } from "./words.js";

const banner = h("div", { id: "coaching" });
byId("screen").before(banner);

/** @param {Task | undefined} task The one on screen. */
export function explain(task) {
  if (!task) return patch(banner);
  const { practice, stage } = task;
  patch(
    banner,
    practice &&
      h(
        "p",
        h("strong", `Practice: question ${practice.number} of ${practice.length}`),
        practice.attempt > 1 && h("strong", `, try ${practice.attempt}`),
        `. Get ${practice.needed} right to start work. The right answer follows each.`,
      ),
    !store.read(`explained:${stage}`) && h("p", INSTRUCTIONS[stage]),
  );
}

/** @param {Stage} stage They have done one, so the next needs no explaining. */
export function noteDone(stage) {
  store.write(`explained:${stage}`, true);
}

/** It is stored until it has been read, so that a reload loses none. @param {Submission} submission @param {Feedback} feedback */
export function keepFeedback({ draft, answers }, feedback) {
  store.write("feedback", { task: draft.task, answer: answers[0], feedback });
}

export function showFeedback() {
  /** @type {{task: Task, answer: Answer, feedback: Feedback} | null} */
  const kept = store.read("feedback");
  if (!kept) return;
  const { task, answer, feedback } = kept;
  const onward = { "": "Next question", passed: "Start work", failed: "Try again" }[feedback.outcome];
  const go = h("button", { class: "primary", autofocus: true }, `${onward} `, keyOf("go"));
  const dialog = openDialog(feedback.right ? "✓ Right" : "✗ Not right", [
    h(
      "div",
      { class: "feedback" },
      h("div", { class: "examples" }, exampleClip({ clip: task.clip.url, box: task.items[0].box })),
      h("section", { tabindex: 0, "aria-label": "The right answer" }, comparison(answer, feedback)),
      h("p", progress(feedback)),
      go,
    ),
  ]);
  // The key that submitted the answer may still be held.
  go.addEventListener("keydown", (event) => event.repeat && event.preventDefault());
  go.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => store.erase("feedback"));
}

/** @param {Answer} answer @param {Feedback} feedback */
function comparison({ yes = [], flag }, { labels, right }) {
  const given = flag ? [] : yes;
  /** @param {number} id @param {string} verdict @param {boolean} good */
  const row = (id, verdict, good) =>
    h(
      "li",
      h("strong", vocabulary.name(id)),
      h("span", { class: good ? "good" : "bad" }, ` ${verdict}`),
      h("p", vocabulary.labels.get(id)?.definition),
    );
  // In a right answer, what differs is a label that one of the two could not choose.
  const wrong = right ? [] : given.filter((id) => !labels.includes(id));
  const rows = labels.map((id) =>
    given.includes(id) ? row(id, "✓ you had it", true) : row(id, right ? "" : "✗ you missed it", right),
  );
  return [
    h("h3", "The right answer"),
    rows.length ? h("ul", rows) : h("p", "None of the labels."),
    flag && h("p", { class: "bad" }, `✗ You said “${FLAG_NAMES[flag]}”, but the reviewer labelled it.`),
    wrong.length > 0 && h("h3", "You also gave"),
    wrong.length > 0 &&
      h(
        "ul",
        wrong.map((id) => row(id, "✗ not here", false)),
      ),
  ];
}

/** @param {Feedback} feedback */
function progress({ outcome, score, answered, length, needed }) {
  if (outcome === "passed")
    return `You passed, with ${score} of ${length} right. From now on your work counts.`;
  if (outcome === "failed")
    return `Not passed yet: ${score} of ${length} right, and you need ${needed}. Look at the guide, and try again.`;
  return `${score} of ${answered} right so far. You need ${needed} of ${length}.`;
}
