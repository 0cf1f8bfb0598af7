// A button with data-copy="ID" copies the value of that input.

document.addEventListener("click", async ({ target }) => {
  if (!(target instanceof HTMLElement) || !target.dataset.copy) return;
  const input = /** @type {HTMLInputElement} */ (document.getElementById(target.dataset.copy));
  input.select();
  // Browsers offer the clipboard only to HTTPS and localhost, and many labs have neither.
  if (navigator.clipboard) await navigator.clipboard.writeText(input.value);
  else document.execCommand("copy");
  target.textContent = "Copied";
});
