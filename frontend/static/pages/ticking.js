// A button with data-tick="all" or "none" sets every checkbox in its fieldset.

for (const button of document.querySelectorAll("[data-tick]")) {
  button.addEventListener("click", () => {
    for (const checkbox of button.closest("fieldset")?.querySelectorAll("input") ?? []) {
      checkbox.checked = button.getAttribute("data-tick") === "all";
    }
  });
}
