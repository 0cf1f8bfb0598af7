/** @import {Child} from "./dom.js" */
import { h } from "./dom.js";
import { keycap } from "./keys.js";

/** Shows a modal dialog, which is removed when it closes. @param {string} title @param {Child[]} content */
export function openDialog(title, content) {
  const close = h("button", "Close ", keycap("Escape"));
  const dialog = h(
    "dialog",
    { "aria-label": title, closedby: "any" },
    h("div", { class: "bar" }, h("h2", title), close),
    content,
  );
  close.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
