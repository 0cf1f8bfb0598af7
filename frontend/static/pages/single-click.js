// The second click of a double click sends no form. It may have landed on the next page, on a button that
// nobody has read yet. The server deals with the same form coming twice.

document.addEventListener("click", (event) => {
  const button = event.target instanceof Element && event.target.closest("button, input");
  if (!(button instanceof HTMLButtonElement || button instanceof HTMLInputElement)) return;
  if (event.detail > 1 && button.type === "submit" && button.form?.method === "post") event.preventDefault();
});
