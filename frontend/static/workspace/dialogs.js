/** @import {Child} from "./dom.js" */
/** @import {ScreenName} from "./keys.js" */
/** @import {Stage} from "./types.js" */
import { h } from "./dom.js";
import { commandsOn, keycap, keymap, meaning } from "./keys.js";
import { wholeScene } from "./scene.js";
import { subject } from "./subject.js";

const ALONG_A_RUN =
  "A change holds from the current keyframe onward, so mark only where something starts or stops.";
export const INSTRUCTIONS = {
  boxes: `Every ${subject.one} in view needs one box, tight around the part that can be seen. Enter accepts a sheet of stills. The next sheets turn by themselves, and stop at each still that is in doubt; Enter then accepts all that went by. Click a still to change its boxes.`,
  links: `Each strip should show one ${subject.one}. Doubtful places come first, marked “?”. Where the ${subject.one} changes, say no to split the strip, or pick the right box by its number or with a click.`,
  propose: `Say what ${wholeScene ? "is happening" : `the ${subject.one} in the box is doing`}, with each label’s key or a click. ${ALONG_A_RUN}`,
  verify: `Say yes or no to each label${wholeScene ? "" : ` for the ${subject.one} in the box`}. A label’s own key changes your answer to it. ${ALONG_A_RUN}`,
  review: `The votes are beside the clip. The labels that you leave chosen become the ground truth. ${ALONG_A_RUN}`,
};
const BOXES_BY_MOUSE =
  "Drag to draw a box, with Shift to start on another; it is followed through the run. Drag a box to move it, or click it and drag its edges. The wheel zooms, and the right button drags the picture.";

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

/** @param {Stage | undefined} stage */
export function showHelp(stage) {
  const advice = stage && INSTRUCTIONS[stage];
  showKeys(commandsOn(stage), stage, stage === "boxes" ? `${advice} ${BOXES_BY_MOUSE}` : advice);
}

/** @param {string[]} commands @param {ScreenName | undefined} screen @param {string | undefined} advice */
export function showKeys(commands, screen, advice) {
  const bindings = commands.map((name) => ({ ...keymap[name], does: meaning(name, screen) }));
  const topics = [...new Set(bindings.map(({ topic }) => topic))].map((topic) => {
    const rows = bindings.filter((binding) => binding.topic === topic);
    return h(
      "section",
      h("h3", topic),
      h(
        "dl",
        rows.flatMap(({ keys, does }) => [
          h("dt", keys.length > 2 ? [keycap(keys[0]), "…"] : keycap(keys[0])),
          h("dd", does),
        ]),
      ),
    );
  });
  openDialog("Help", [advice && h("p", advice), h("div", { class: "help" }, topics)]);
}
