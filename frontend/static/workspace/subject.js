const { one = "person", many = "people", a = "a person", nobody = "nobody" } = JSON.parse(
  document.body.dataset.subject || "{}",
);

/** The project's own noun: "cow", "cows", "a cow" and "no cow". */
export const subject = { one, many, a, nobody };

/** @param {string} text */
export function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
