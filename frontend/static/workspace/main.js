import { call } from "./api.js";
import { Desk } from "./desk.js";
import { commandsFor } from "./keys.js";
import { allowSound } from "./player.js";
import { say } from "./shell.js";
import { claimTab } from "./store.js";
import { vocabulary } from "./vocabulary.js";

const UPKEEP_MS = 60000;
// These leave what is on screen behind, so the second half of a double click must not run them again.
const ONWARD = ["go", "finish", "skip"];
const DOUBLE_CLICK_MS = 500;
const page = document.body.dataset;
const query = new URLSearchParams(location.search);
const review = page.review === "true";
const box = (review && Number(query.get("box"))) || undefined;
const movie = Number(page.movie) || undefined;
const back = query.get("back") ?? "";
const backIsLocal = back.startsWith("/") && new URL(back, location.href).origin === location.origin;
let active = false;
let lastClick = -Infinity;

addEventListener("error", (event) => say(`Something went wrong: ${event.message}`));
addEventListener("unhandledrejection", (event) => say(`Something went wrong: ${event.reason}`));

await vocabulary.refresh();
const desk = new Desk({ review, box, movie }, backIsLocal ? back : String(page.home));
claimTab(() => desk.close("The workspace is open in another tab", "Your work has moved there.", "elsewhere"));
desk.start();

addEventListener("keydown", (event) => {
  active = true;
  const focused = /** @type {Element} */ (event.target);
  // A dialog that has closed keeps the focus until the next frame.
  const target = focused.closest("dialog:not([open])") ? document.body : focused;
  const { key, bound, due } = commandsFor(event, desk.assignment?.task.stage);
  const pressesButton = ["Enter", "Space"].includes(key) && target.matches("button, a");
  if (pressesButton || target.matches("input") || document.querySelector("dialog[open]")) return;
  const allowed = event.repeat ? due : [...due, "shortcut"];
  if (allowed.some((name) => desk.run(name, key)) || bound.length) event.preventDefault();
  allowSound(desk.inHand);
});

addEventListener("mousedown", (event) => {
  active = true;
  // A clicked button must not take the focus, or Enter and Space would press it again.
  if (commandTarget(event)) event.preventDefault();
});

addEventListener("click", (event) => {
  const data = commandTarget(event)?.dataset;
  const doubled = event.detail > 1 && event.timeStamp - lastClick < DOUBLE_CLICK_MS;
  if (!data?.do || (doubled && ONWARD.includes(data.do))) return;
  lastClick = event.timeStamp;
  desk.run(data.do, data.argument ?? "");
  allowSound(desk.inHand);
});

addEventListener("pagehide", () => desk.close());
addEventListener("pageshow", (event) => event.persisted && location.reload());

setInterval(() => {
  if (!active || desk.closed) return;
  active = false;
  desk.supply.renew();
  vocabulary.refresh();
  sayWhenToStop();
}, UPKEEP_MS);
sayWhenToStop();

/** The assistant's questions never run out, so an admin who labels is told when the target is reached. */
async function sayWhenToStop() {
  const link = document.getElementById("good-enough");
  const report = link && (await call("assistant").catch(() => null));
  if (report) link.hidden = Boolean(report.acceptance) || !(report.agreement?.value >= report.target);
}

/** @param {Event} event @returns {HTMLElement | null} */
function commandTarget({ target }) {
  return target instanceof Element ? target.closest("[data-do]") : null;
}
