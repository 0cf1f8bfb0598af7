/** Plays a card's segment in a dialog, with its box. The arrow keys move along the page's cards. */
import { h } from "../workspace/dom.js";
import { follow } from "./follow.js";

const title = h("h2", { id: "player-title" });
const video = h("video", { controls: true, controlslist: "nofullscreen", loop: true, autoplay: true, playsinline: true });
const frame = h("div", { class: "footage" }, video);
const caption = h("p", { class: "quiet small", role: "status" });
const previous = h("button", { class: "small" }, "Previous ", h("kbd", "←"));
const next = h("button", { class: "small" }, "Next ", h("kbd", "→"));
const close = h("button", { class: "small", autofocus: true }, "Close ", h("kbd", "Esc"));
const heading = h("div", { class: "heading" }, title, previous, next, close);
const dialog = h("dialog", { class: "player", "aria-labelledby": title.id }, heading, frame, caption);

/** @type {HTMLElement | null} */
let playing = null;
let stopFollowing = () => {};

/** @param {HTMLElement} card */
function play(card) {
  playing = card;
  const overlay = /** @type {SVGSVGElement} */ (card.querySelector("svg")?.cloneNode(true));
  frame.querySelector("svg")?.remove();
  frame.append(overlay);
  title.textContent = String(card.dataset.title);
  caption.textContent = card.closest("li")?.dataset.caption ?? "";
  video.poster = card.querySelector("img")?.src ?? "";
  video.src = String(card.dataset.clip);
  stopFollowing();
  stopFollowing = follow(card, overlay, video);
  if (!dialog.open) dialog.showModal();
}

/** @param {number} offset */
function step(offset) {
  const cards = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("button.footage")]);
  const card = playing && cards[cards.indexOf(playing) + offset];
  if (card) play(card);
}

video.muted = true;
video.addEventListener("error", () => (caption.textContent = "This clip could not be loaded."));
previous.addEventListener("click", () => step(-1));
next.addEventListener("click", () => step(1));
close.addEventListener("click", () => dialog.close());
dialog.addEventListener("keydown", ({ key, target }) => {
  if (target !== video && (key === "ArrowLeft" || key === "ArrowRight")) step(key === "ArrowLeft" ? -1 : 1);
});
dialog.addEventListener("close", () => {
  stopFollowing();
  video.pause();
  playing?.focus();
});
document.addEventListener("click", ({ target }) => {
  const card = target instanceof Element && target.closest("button.footage");
  if (card instanceof HTMLElement) play(card);
});
document.body.append(dialog);
