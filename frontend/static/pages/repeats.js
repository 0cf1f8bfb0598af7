// The browser's part in acting on a form once. The server's is in tercet/middleware/repeats.py.

import { h } from "../workspace/dom.js";

// The second click of a double click may land on the next page, on a button that nobody has read yet.
document.addEventListener("click", (event) => {
  const button = event.target instanceof Element && event.target.closest("button, input");
  if (!(button instanceof HTMLButtonElement || button instanceof HTMLInputElement)) return;
  if (event.detail > 1 && button.type === "submit" && button.form?.method === "post") event.preventDefault();
});

// The server knows a repeat by its page's token. Back may fetch the page again, with the same answers filled
// in but a new token, so the one that was first sent goes along.
const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
const first = h("input", { type: "hidden", name: "first_token" });
if (arrival?.type === "back_forward") first.value = history.state?.firstToken ?? "";
else if (history.state) history.replaceState(null, "");

document.addEventListener("submit", ({ target: form }) => {
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  first.value ||= form.csrfmiddlewaretoken.value;
  history.replaceState({ firstToken: first.value }, "");
  form.querySelector("[name=first_token]")?.remove();
  form.append(first.cloneNode());
});

// Back may also bring a page out of memory. One that edits stored values would then show those from before saving.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted && first.value && document.querySelector("[name^=initial-]")) location.reload();
});
