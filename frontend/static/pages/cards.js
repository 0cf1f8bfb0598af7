/** Plays a card's segment in a dialog, with its box. The arrow keys move along the page's cards. */
import { h } from "../workspace/dom.js";
import { boxAt } from "../workspace/geometry.js";

const NEAR_KEYFRAME_MS = 200;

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
let animation = 0;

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
  cancelAnimationFrame(animation);
  follow(card, overlay);
  if (!dialog.open) dialog.showModal();
}

/** The box is solid at its keyframe, and dashed where it is only estimated. @param {HTMLElement} card @param {SVGSVGElement} overlay */
function follow(card, overlay) {
  const rectangle = overlay.querySelector("rect");
  if (!rectangle) return;
  const track = JSON.parse(String(card.dataset.track));
  const { width, height } = overlay.viewBox.baseVal;
  const draw = () => {
    const keyframe = Number(card.dataset.time);
    const time = video.played.length ? Number(card.dataset.start) + video.currentTime * 1000 : keyframe;
    const [x1, y1, x2, y2] = boxAt(track, time);
    const sides = { x: x1 * width, y: y1 * height, width: (x2 - x1) * width, height: (y2 - y1) * height };
    for (const [side, pixels] of Object.entries(sides)) rectangle.setAttribute(side, String(pixels));
    rectangle.classList.toggle("between", Math.abs(time - keyframe) > NEAR_KEYFRAME_MS);
    animation = requestAnimationFrame(draw);
  };
  draw();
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
  cancelAnimationFrame(animation);
  video.pause();
  playing?.focus();
});
document.addEventListener("click", ({ target }) => {
  const card = target instanceof Element && target.closest("button.footage");
  if (card instanceof HTMLElement) play(card);
});
document.body.append(dialog);
