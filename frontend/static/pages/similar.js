/** The sheet of Find more like this: loops the clips in sight, and sends verdicts one after another. */
import { byId, h } from "../workspace/dom.js";
import { commandsFor } from "../workspace/keys.js";
import { follow } from "./follow.js";

const RETRY_MS = 2000;

const sheet = byId("sheet");
const cards = () => [...sheet.querySelectorAll("li")];
let paused = matchMedia("(prefers-reduced-motion: reduce)").matches;
let line = Promise.resolve();
let unsent = 0;
/** @type {HTMLElement[]} Those given a verdict here, the latest last. */
const judged = [];
/** @type {Map<Element, () => void>} */
const stops = new Map();

const inSight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    stops.get(target)?.();
    stops.delete(target);
    if (isIntersecting) stops.set(target, loop(/** @type {HTMLElement} */ (target)));
  }
});

/** @param {HTMLElement} footage @returns {() => void} Stops it. */
function loop(footage) {
  const video = h("video", { src: footage.dataset.clip, loop: true, playsinline: true, autoplay: !paused });
  video.muted = true;
  const overlay = /** @type {SVGSVGElement} */ (footage.querySelector("svg"));
  overlay.before(video);
  const stop = follow(footage, overlay, video);
  return () => {
    stop();
    video.remove();
  };
}

function pause() {
  paused = !paused;
  for (const video of sheet.querySelectorAll("video"))
    if (paused) video.pause();
    else video.play().catch(() => {});
}

/** @param {HTMLElement} card @param {string} verdict @param {string} words */
function show(card, verdict, words) {
  card.dataset.verdict = verdict;
  for (const button of card.querySelectorAll("[aria-pressed]"))
    button.ariaPressed = String(button.getAttribute("value") === verdict);
  card.querySelector("[role=status]")?.replaceChildren(words);
}

/** @param {HTMLElement} card @param {string} verdict */
function judge(card, verdict) {
  if (verdict) judged.push(card);
  show(card, verdict, "Saving…");
  unsent++;
  line = line.then(() => send(card, verdict)).finally(() => unsent--);
}

/** Sending one twice is harmless, so it is tried until the server answers.
 * @param {HTMLElement} card @param {string} verdict */
async function send(card, verdict) {
  const { box = "", kept = "" } = card.dataset;
  const csrfmiddlewaretoken = sheet.querySelector("input")?.value ?? "";
  const body = new URLSearchParams({ box, verdict, csrfmiddlewaretoken });
  for (const label of kept.split(" ").filter(Boolean)) body.append("kept", label);
  for (;;) {
    const response = await fetch(location.href, { method: "POST", body }).catch(() => null);
    if (response?.ok && !response.redirected) {
      const reply = await response.json();
      const saved = reply.verdict ? `Saved as ${reply.verdict}.` : "No verdict.";
      return show(card, reply.verdict, reply.message ? `Not saved. ${reply.message}` : saved);
    }
    if (response && response.status < 500) return show(card, "", "Not saved. Reload the page, and try again.");
    show(card, verdict, "Not saved yet: the server cannot be reached.");
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

function begin() {
  for (const footage of sheet.querySelectorAll("button.footage")) inSight.observe(footage);
  cards()
    .find((card) => !card.dataset.verdict)
    ?.focus({ preventScroll: true });
}

addEventListener("keydown", (event) => {
  const all = cards();
  const card = all.find((each) => each.contains(document.activeElement));
  const step = (/** @type {number} */ by) => all[card ? all.indexOf(card) + by : 0]?.focus();
  const answer = (/** @type {string} */ verdict) => {
    if (card) judge(card, verdict);
    step(1);
  };
  /** @type {Record<string, () => void>} */
  const commands = {
    back: () => step(-1),
    forward: () => step(1),
    yes: () => answer("accepted"),
    no: () => answer("rejected"),
    pause,
    undo: () => {
      const last = card?.dataset.verdict ? card : judged.findLast((each) => each.dataset.verdict);
      if (last) judge(last, "");
      last?.focus();
    },
  };
  const name = commandsFor(event, "similar").due.find((each) => each in commands);
  if (!name || !all.length) return;
  commands[name]();
  event.preventDefault();
});
sheet.addEventListener("click", ({ target }) => {
  const button = /** @type {Element} */ (target).closest("button");
  const card = button?.closest("li");
  if (card && button?.hasAttribute("value")) judge(card, button.value);
  else if (card) pause();
});
addEventListener("beforeunload", (event) => unsent && event.preventDefault());
// After Back, a browser may show the page as it was before its verdicts.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
// A worker's sheet arrives later.
if (sheet.hasAttribute("data-live")) new MutationObserver(begin).observe(sheet, { childList: true });
begin();
