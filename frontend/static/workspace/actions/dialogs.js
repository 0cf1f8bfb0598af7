/** @import {Example} from "../types.js" */
import { openDialog } from "../dialogs.js";
import { h } from "../dom.js";
import { keyOf } from "../keys.js";
import { Picture, placed } from "../picture.js";
import { wholeScene } from "../scene.js";
import { subject } from "../subject.js";
import { vocabulary } from "../vocabulary.js";

const LONGEST_NOTE = 200;

/** @param {(note: string) => void} onNote Not called if the dialog is dismissed. */
export function askNote(onNote) {
  const input = h("input", { type: "text", maxlength: LONGEST_NOTE, autofocus: true, autocomplete: "off" });
  const form = h(
    "form",
    { method: "dialog", class: "note" },
    h("label", `What is ${wholeScene ? "happening" : `this ${subject.one} doing`} that has no label?`, input),
    h("button", { class: "primary" }, "Add ", keyOf("go")),
  );
  form.addEventListener("submit", () => onNote(input.value.trim()));
  openDialog("Other action", [form]);
}

/** The project's guide, and the labels' definitions and example clips. @param {number} [id] The label to open at. */
export function showGuide(id) {
  const list = h(
    "select",
    { size: 16, autofocus: true, "aria-label": "Label" },
    vocabulary.guide && h("option", { value: "guide" }, "Project guide"),
    vocabulary.groups.map((group) =>
      h(
        "optgroup",
        { label: group.name },
        group.labels.map((label) => !label.retired && h("option", { value: label.id }, label.name)),
      ),
    ),
  );
  const entry = h("section", { "aria-live": "polite", tabindex: 0, "aria-label": "Instructions" });
  const show = () => {
    const label = vocabulary.labels.get(Number(list.value));
    const about = label && [
      h("h3", label.name),
      h("p", label.definition || "No definition yet. An admin can write one on the Vocabulary page."),
      h("div", { class: "examples" }, label.examples.map(exampleClip)),
    ];
    const guide = vocabulary.guide && [h("h3", "Project guide"), h("p", vocabulary.guide)];
    entry.replaceChildren(...(about || []), ...(guide || []));
    entry.scrollTop = 0;
  };
  list.value = String(id);
  if (list.selectedIndex < 0) list.selectedIndex = 0;
  list.addEventListener("change", show);
  show();
  openDialog("Guide and definitions", [h("div", { class: "guide" }, list, entry)]);
}

/** @param {Pick<Example, "clip" | "box">} example */
export function exampleClip({ clip, box }) {
  const video = Object.assign(h("video", { src: clip, "aria-label": "An example" }), {
    muted: true,
    loop: true,
    autoplay: true,
  });
  const picture = new Picture({ width: 16, height: 9 });
  video.addEventListener("loadedmetadata", () =>
    picture.shape({ width: video.videoWidth, height: video.videoHeight }),
  );
  picture.show(video);
  if (!wholeScene) picture.overlay.append(h("div", { class: "box subject", style: placed(box) }));
  return picture.element;
}
