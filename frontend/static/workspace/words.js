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
