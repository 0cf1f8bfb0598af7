/** @import {Task} from "./types.js" */

export const FLAG_NAMES = {
  bad_box: "Bad box",
  not_person: "Not a person",
  content: "Blocked or inappropriate",
};

/** @param {number} number @param {string} one @param {string} many */
export function count(number, one, many = `${one}s`) {
  return `${number} ${number === 1 ? one : many}`;
}

/** @param {number} milliseconds A time in the movie, as 15:02 or 0:01.5. */
export function clock(milliseconds) {
  const seconds = (milliseconds % 60000) / 1000;
  return `${Math.floor(milliseconds / 60000)}:${seconds < 10 ? "0" : ""}${seconds}`;
}

/** @param {number[]} times In order. @param {number} interval Such as "0:01–0:03, 0:07". */
export function stretches(times, interval) {
  const starts = times.filter((time) => !times.includes(time - interval));
  const ends = times.filter((time) => !times.includes(time + interval));
  return starts.map((start, index) => [...new Set([start, ends[index]])].map(clock).join("–")).join(", ");
}

/** @param {Task} task */
export function place({ movie, items, interval }) {
  const times = items.map(({ time }) => time);
  return `${movie.name}, ${stretches(times, interval)}`;
}
