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

// A button with data-tick="all" or "none" sets every checkbox in its fieldset.
for (const button of document.querySelectorAll("[data-tick]")) {
  button.addEventListener("click", () => {
    for (const checkbox of button.closest("fieldset")?.querySelectorAll("input") ?? []) {
      checkbox.checked = button.getAttribute("data-tick") === "all";
    }
  });
}

// Refuses a file that is too large before any of it is sent, and says that a large one is on its way.
for (const input of document.querySelectorAll("input")) {
  const { mostBytes, tooLarge } = input.dataset;
  if (!mostBytes || !tooLarge) continue;
  input.addEventListener("change", () => {
    const bytes = [...(input.files ?? [])].reduce((sum, file) => sum + file.size, 0);
    input.setCustomValidity(bytes > Number(mostBytes) ? tooLarge : "");
    input.reportValidity();
  });
  const sending = input.form?.querySelector("[role=status]");
  input.form?.addEventListener("submit", () => sending?.replaceChildren("Uploading…"));
  addEventListener("pageshow", () => sending?.replaceChildren());
}
