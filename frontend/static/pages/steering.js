// The list of movies is patched in place, so when a new movie moves the rows down, the ticks must move too.

import { byId } from "../workspace/dom.js";

const list = byId("movies");
const boxes = () => [...list.querySelectorAll("input")];
/** @type {string[] | undefined} */
let ticked;

list.addEventListener("change", () => (ticked = boxes().flatMap((box) => (box.checked ? [box.value] : []))));
new MutationObserver(() => {
  for (const box of boxes()) box.checked = ticked?.includes(box.value) ?? box.checked;
}).observe(list, { subtree: true, childList: true, attributeFilter: ["value"] });
