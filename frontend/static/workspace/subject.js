const PEOPLE = { one: "person", many: "people", a: "a person", nobody: "nobody" };
const noun = /** @type {typeof PEOPLE} */ (JSON.parse(document.body.dataset.subject ?? "null")) ?? PEOPLE;
const isPerson = noun.one === PEOPLE.one;

/** The project's own noun: "cow", "cows", "a cow", "no cow", "a cow" again and "another cow". */
export const subject = {
  ...noun,
  someone: isPerson ? "someone" : noun.a,
  another: isPerson ? "someone else" : `another ${noun.one}`,
};

/** @param {string} text */
export function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
