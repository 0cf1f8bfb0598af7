// Asking a reviewer about the moment on screen, and hearing that there is a reply.

/** @import {Draft} from "./types.js" */
import { call, connection } from "./api.js";
import { openDialog } from "./dialogs.js";
import { byId, h, patch } from "./dom.js";
import { keycap } from "./keys.js";
import { BaseOutbox } from "./outbox.js";
import { say } from "./shell.js";
import { newKey } from "./store.js";
import { clock, count } from "./words.js";

/** @typedef {{draft: {key: string, ticket: string, round: number, text: string}, order: number, refusal?: string}} Unsent */

const LONGEST = 2000;
const LOOK_MS = 20000;
const QUIET_MS = 400;
let quietUntil = 0;
const link = byId("threads");
let unread = Number(link.dataset.unread);
// Someone who has never asked costs the server nothing.
let hasAsked = link.dataset.asked === "true";

/** @type {BaseOutbox<Unsent, unknown>} */
const outbox = new BaseOutbox(
  "thread",
  ({ draft }) => ["threads", draft],
  (_, receipt) => {
    if (receipt) hasAsked = true;
    render();
  },
);

/** @param {Draft} draft @param {() => void} leave Leaves the task for later. */
export function ask({ task, at, corrects }, leave) {
  const { round, time } = task.items[at];
  const key = newKey();
  const input = h("input", {
    type: "text",
    maxlength: LONGEST,
    required: true,
    pattern: ".*\\S.*",
    autofocus: true,
    autocomplete: "off",
  });
  const later = h("button", "Ask, and leave this task for later ", keycap("Shift+Enter"));
  const mayLeave = !task.practice && !corrects;
  const form = h(
    "form",
    { method: "dialog", class: "note" },
    h("label", `What would you like to know about ${clock(time)}?`, input),
    h("small", "Only reviewers see it, and it is no part of your answer."),
    h("button", { class: "primary" }, "Ask, and go on ", keycap("Enter")),
    mayLeave && later,
  );
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.shiftKey || !mayLeave) return;
    event.preventDefault();
    later.click();
  });
  form.addEventListener("submit", ({ submitter }) => {
    outbox.put({ draft: { key, ticket: task.ticket, round, text: input.value }, order: outbox.next });
    outbox.flush();
    render();
    if (submitter === later) leave();
    say(`Asked.${submitter === later ? " Undo brings the task back." : ""} Replies show at the top.`);
  });
  // The second of two quick presses must not go on to submit the task.
  openDialog("Ask a reviewer", [form]).addEventListener("keydown", (event) => {
    if (event.key === "Enter" && input.validity.valid) quietUntil = event.timeStamp + QUIET_MS;
  });
}

addEventListener(
  "keydown",
  (event) => {
    if (event.key !== "Enter" || event.timeStamp >= quietUntil) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  },
  { capture: true },
);

function render() {
  const unsent = connection.trouble ? outbox.unsent.length : 0;
  const news = unread ? `● ${count(unread, "new reply", "new replies")}` : "";
  patch(link, unsent ? `! ${count(unsent, "question")} unsent` : news);
  link.hidden = !link.textContent;
  const refusals = outbox.refused.map(({ draft, refusal }) => {
    const discard = h("button", "OK");
    discard.addEventListener("click", () => {
      outbox.remove(draft.key);
      render();
    });
    return h("p", `Your question “${draft.text}” was not taken. ${refusal} `, discard);
  });
  byId("refused-threads").replaceChildren(...refusals);
}

async function look() {
  if (!hasAsked || document.hidden) return;
  const found = await call("threads?unread=true&page_size=1").catch(() => null);
  if (!found) return;
  if (found.count > unread) say("A reviewer has replied to your question. The link is at the top.");
  unread = found.count;
  render();
}

setInterval(look, LOOK_MS);
document.addEventListener("visibilitychange", look);
connection.addEventListener("change", render);
outbox.flush();
render();
