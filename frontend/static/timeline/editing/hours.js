/** @import {MoviePage} from "../page.js" */
import { notifyWith } from "../../workspace/api.js";

// As in the workspace, a longer gap between actions is a break.
const LONGEST_PAUSE_MS = 60000;
const REPORT_MS = 60000;

/** Adds the time between the user's actions on this page to their hours. @param {MoviePage} page */
export function countHours(page) {
  /** @type {number | null} */
  let last = null;
  let worked = 0;
  const report = () => {
    const seconds = Math.floor(worked / 1000);
    worked -= seconds * 1000;
    if (seconds) notifyWith("hours/timeline", { seconds });
  };
  const note = () => {
    const now = performance.now();
    worked += Math.min(now - (last ?? now), LONGEST_PAUSE_MS);
    last = now;
    if (worked >= REPORT_MS) report();
  };
  // Time in another tab or window is not this page's, and the workspace may be counting it.
  const leave = () => {
    if (last !== null) note();
    last = null;
    report();
  };
  for (const action of ["keydown", "pointerdown", "wheel"]) addEventListener(action, note, { capture: true });
  page.addEventListener("draw", () => last !== null && page.player.playing && note());
  addEventListener("blur", leave);
  addEventListener("pagehide", leave);
}
