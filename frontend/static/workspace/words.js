/** @import {Task} from "./types.js" */
import { subject } from "./subject.js";

export const FLAG_NAMES = {
  bad_box: "Bad box",
  not_person: `Not ${subject.a}`,
  content: "Blocked or inappropriate",
};

/** @param {number} number @param {string} one @param {string} many */
export function count(number, one, many = `${one}s`) {
  return `${number} ${number === 1 ? one : many}`;
}

/** @param {number} milliseconds A time in the movie, as 15:02, 0:01.5 or 1:02:03, or if `exact` 0:01.500. */
export function clock(milliseconds, exact = false) {
  const [hours, minutes] = [Math.floor(milliseconds / 3600000), Math.floor(milliseconds / 60000) % 60];
  const seconds = (milliseconds % 60000) / 1000;
  const lead = hours ? `${hours}:${minutes < 10 ? "0" : ""}${minutes}` : minutes;
  return `${lead}:${seconds < 10 ? "0" : ""}${exact ? seconds.toFixed(3) : seconds}`;
}

/** @param {string} text Such as 25, 0:25 or 1:02:03.5. @returns {number | undefined} Milliseconds. */
export function timeIn(text) {
  const time = text.trim().replace(",", ".");
  if (!/^(\d+(:[0-5]?\d){0,2}(\.\d*)?|\.\d+)$/.test(time)) return undefined;
  return Math.round(1000 * time.split(":").reduce((sum, part) => sum * 60 + Number(part), 0));
}

/** @param {number[]} times In order. @param {number} interval Such as "0:01–0:03, 0:07". */
export function stretches(times, interval) {
  const starts = times.filter((time) => !times.includes(time - interval));
  const ends = times.filter((time) => !times.includes(time + interval));
  return starts
    .map((start, index) => [...new Set([start, ends[index]])].map((time) => clock(time)).join("–"))
    .join(", ");
}

/** @param {Task} task */
export function place({ movie, items, interval }) {
  const times = items.map(({ time }) => time);
  return `${movie.name}, ${stretches(times, interval)}`;
}
