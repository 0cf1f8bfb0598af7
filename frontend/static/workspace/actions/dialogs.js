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

/** Definitions and example clips. @param {number | undefined} id The label to open at. */
export function showGuide(id) {
  const list = h(
    "select",
    { size: 16, autofocus: true, "aria-label": "Label" },
    vocabulary.groups.map((group) =>
      h(
        "optgroup",
        { label: group.name },
        group.labels.map((label) => !label.retired && h("option", { value: label.id }, label.name)),
      ),
    ),
  );
  const entry = h("section", { "aria-live": "polite" });
  const show = () => {
    const label = vocabulary.labels.get(Number(list.value));
    if (!label) return;
    entry.replaceChildren(
      h("h3", label.name),
      h("p", label.definition || "No definition yet. An admin can add one to the vocabulary."),
      h("div", { class: "examples" }, label.examples.map(exampleClip)),
    );
  };
  list.value = String(id ?? vocabulary.offered[0]?.id);
  list.addEventListener("change", show);
  show();
  openDialog("Definitions", [h("div", { class: "guide" }, list, entry)]);
}

/** @param {Example} example */
function exampleClip({ clip, box }) {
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
