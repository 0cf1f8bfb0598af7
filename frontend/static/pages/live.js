// Keeps each element that has an id and data-live in step with the server, for as long as it has both.

import { patch } from "../workspace/dom.js";
import { fetchPage, renewTokens } from "./access.js";

const SOONEST_MS = 2000;
const LATEST_MS = 20_000;

let pause = SOONEST_MS;
let timer = setTimeout(refresh, pause);
let turn = 0;
let lastCost = 0;

export async function refresh() {
  clearTimeout(timer);
  const regions = document.querySelectorAll("[data-live]");
  if (document.hidden || !regions.length) return;
  const mine = ++turn;
  const began = performance.now();
  const { page, loss } = await fetchPage();
  if (mine !== turn || loss) return; // after a loss it looks again only when someone comes back to the tab
  if (page) renewTokens(page);
  let changed = false;
  for (const region of regions) {
    const fresh = page?.getElementById(region.id);
    if (!fresh) continue;
    changed ||= fresh.textContent !== region.textContent;
    region.toggleAttribute("data-live", fresh.hasAttribute("data-live"));
    patch(region, [...fresh.childNodes]);
  }
  // A page on which nothing happens, or which is costly to make twice running, is asked for less often.
  const cost = performance.now() - began;
  pause = changed ? SOONEST_MS : Math.min(pause * 1.2, LATEST_MS);
  timer = setTimeout(refresh, Math.max(pause, 10 * Math.min(cost, lastCost)));
  lastCost = cost;
}

document.addEventListener("visibilitychange", refresh);
addEventListener("focus", () => document.getElementById("loss") && refresh());
