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
