/** @import {Bout, Movie, Outline} from "./types.js" */
import { Refusal, hasLostAccess } from "../workspace/api.js";
import { byId, h } from "../workspace/dom.js";
import { clamp } from "../workspace/geometry.js";
import { settings } from "../workspace/player.js";
import { vocabulary } from "../workspace/vocabulary.js";
import { clock, timeIn } from "../workspace/words.js";
import { Controls } from "./controls.js";
import { MoviePage } from "./page.js";

const [POLL_MS, SOONEST_POLL_MS] = [4000, 500];
// Browsers limit how often a page may change its address.
const ADDRESS_MS = { paused: 400, playing: 1500 };

/** @type {{movie: Movie, outline: Outline, prediction: number | null, edits: boolean, blind: boolean,
 *   assisted: boolean}} */
const given = JSON.parse(byId("player-data").textContent ?? "");
const query = new URLSearchParams(location.search);
const root = byId("player");
const editing = given.edits && import("./editing/main.js");
let addressTimer = 0;
/** @type {Bout | null} */
let offered = null;

settings.sound = true;
const page = new MoviePage(given.movie, given.outline, given.prediction);
const { player, picture, store } = page;
const named = vocabulary.refresh();
player.seek(timeIn(query.get("t") ?? "") ?? 0);
await named.catch(() => {}); // the top of the page says why it was refused
const controls = new Controls(page, given.blind);
root.replaceChildren(
  h("div", { class: "stage" }, picture.element, page.panel, page.toast),
  controls.element,
  page.lanes.element,
  controls.footer,
);
if (/^\d+$/.test(query.get("individual") ?? "")) page.select(Number(query.get("individual")));

addEventListener("keydown", (event) => {
  const target = /** @type {Element} */ (event.target);
  const types = target.matches("input:not([type=range]), textarea, select");
  const presses = ["Enter", " "].includes(event.key) && target.matches("button, a, summary");
  // A dialog that has closed keeps the focus until the next frame.
  const focused = (types || presses) && !target.closest("dialog:not([open])");
  if (!focused && !document.querySelector("dialog[open]") && page.press(event)) event.preventDefault();
});

// A clicked button must not take the focus, or Space would press it again.
addEventListener("mousedown", (event) => commandTarget(event) && event.preventDefault());

addEventListener("click", (event) => {
  const data = commandTarget(event)?.dataset;
  if (data?.do) page.run(data.do, data.argument ?? "");
});

page.addEventListener("draw", () => {
  addressTimer ||= setTimeout(writeAddress, player.playing ? ADDRESS_MS.playing : ADDRESS_MS.paused);
  offerClip();
  root.dataset.playing = String(player.playing);
});

pollLater();
// It may have been edited in another tab meanwhile.
document.addEventListener("visibilitychange", () => document.hidden || store.poll().catch(() => {}));

if (given.assisted) (await import("./assistant.js")).assist(page, given.edits);
if (editing) (await editing).edit(page);
else
  picture.element.addEventListener("click", (event) =>
    page.select(page.boxAt(picture.locate(event)) ?? null),
  );
page.redraw();

/** Puts the selected bout's times in the form that downloads a clip. */
async function offerClip() {
  const { bout } = page.selection;
  if (!bout || bout === offered) return;
  offered = bout;
  const { first, last } = await store.boutAround(bout.person, bout.label, bout.first);
  const { start, end } = store.outline;
  const times = { start: first - store.interval / 2, end: last + store.interval / 2 };
  for (const [name, time] of Object.entries(times)) {
    const input = document.querySelector(`#movie-downloads [name=${name}]`);
    if (input instanceof HTMLInputElement && bout === offered)
      input.value = clock(Math.round(clamp(time, start, end)));
  }
}

function writeAddress() {
  addressTimer = 0;
  const address = new URL(location.href);
  const { person } = page.selection;
  address.searchParams.set("t", String(player.time / 1000));
  if (person === null) address.searchParams.delete("individual");
  else address.searchParams.set("individual", String(person));
  if (address.href !== location.href) history.replaceState(null, "", address);
}

async function poll() {
  try {
    if (!document.hidden && !hasLostAccess()) await store.poll();
    const { start, end } = page.lanes.view;
    const labels = store
      .around(start, end, page.lanes.stride)
      .flatMap(({ boxes }) => boxes.flatMap((b) => b.labels));
    if (labels.some((label) => !vocabulary.labels.has(label)))
      await vocabulary.refresh().then(() => page.redraw());
  } catch (error) {
    // The top of the page says why. After any other error, the server may be restarting.
    if (error instanceof Refusal) player.pause();
  }
  pollLater();
}

/** A movie that has only just been added gets its first footage within seconds. */
function pollLater() {
  setTimeout(poll, player.hasFootage ? POLL_MS : clamp(performance.now() / 10, SOONEST_POLL_MS, POLL_MS));
}

/** @param {Event} event @returns {HTMLElement | null} */
function commandTarget({ target }) {
  return target instanceof Element ? target.closest("[data-do]") : null;
}
