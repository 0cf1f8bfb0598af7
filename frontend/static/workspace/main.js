import { Desk } from "./desk.js";
import { commandsAt, keyName, keymap } from "./keys.js";
import { say, showHeading, showMessage } from "./shell.js";
import { claimTab } from "./store.js";
import { checkDrafts } from "./supply.js";
import { vocabulary } from "./vocabulary.js";

const UPKEEP_MS = 60000;
const page = document.body.dataset;
const query = new URLSearchParams(location.search);
const review = page.review === "true";
const box = (review && Number(query.get("box"))) || undefined;
const back = query.get("back") ?? "";
const backIsLocal = back.startsWith("/") && new URL(back, location.href).origin === location.origin;
let active = false;

addEventListener("error", (event) => say(`Something went wrong: ${event.message}`));
addEventListener("unhandledrejection", (event) => say(`Something went wrong: ${event.reason}`));

const [stillWanted] = await Promise.all([checkDrafts(), vocabulary.refresh()]);
const desk = new Desk({ review, box }, backIsLocal ? back : String(page.home), stillWanted);
claimTab(() => {
  desk.close();
  showHeading(null, 0);
  showMessage("The workspace is open in another tab", "Your work has moved there.", "elsewhere");
});
desk.start();

addEventListener("keydown", (event) => {
  active = true;
  const focused = /** @type {Element} */ (event.target);
  // A dialog that has closed keeps the focus until the next frame.
  const target = focused.closest("dialog:not([open])") ? document.body : focused;
  const key = keyName(event);
  const pressesButton = ["Enter", "Space"].includes(key) && target.matches("button, a");
  if (pressesButton || target.matches("input") || document.querySelector("dialog[open]")) return;
  const bound = commandsAt(desk.job?.task.stage).filter((name) => keymap[name].keys.includes(key));
  // A held key must not run through keyframes that nobody has looked at.
  const allowed = event.repeat ? bound.filter((name) => keymap[name].repeats) : [...bound, "shortcut"];
  if (allowed.some((name) => desk.run(name, key)) || bound.length) event.preventDefault();
});

addEventListener("mousedown", (event) => {
  active = true;
  // A clicked button must not take the focus, or Enter and Space would press it again.
  if (commandTarget(event)) event.preventDefault();
});

addEventListener("click", (event) => {
  const data = commandTarget(event)?.dataset;
  if (data?.do) desk.run(data.do, data.argument ?? "");
});

addEventListener("pagehide", () => desk.close());
addEventListener("pageshow", (event) => event.persisted && location.reload());

setInterval(() => {
  if (!active || desk.closed) return;
  active = false;
  desk.supply.renew();
  vocabulary.refresh();
}, UPKEEP_MS);

/** @param {Event} event @returns {HTMLElement | null} */
function commandTarget({ target }) {
  return target instanceof Element ? target.closest("[data-do]") : null;
}
