/** @import {Binding} from "../types.js" */
/** @import {MoviePage} from "../page.js" */
import { keymap } from "../../workspace/keys.js";
import { subject } from "../../workspace/subject.js";
import { vocabulary } from "../../workspace/vocabulary.js";
import { BoutEditor } from "./bouts.js";
import { BoxEditor } from "./boxes.js";
import { Edits } from "./edits.js";
import { countHours } from "./hours.js";
import { IndividualEditor } from "./individuals.js";
import { EditPanel } from "./panel.js";
import { offerToSettle } from "./settling.js";

/** Lets an admin or a reviewer edit on the movie's page. @param {MoviePage} page */
export function edit(page) {
  countHours(page);
  const edits = new Edits(page);
  const bouts = new BoutEditor(page, edits);
  const boxes = page.movie.wholeScene ? undefined : new BoxEditor(page, edits);
  const individuals = boxes && new IndividualEditor(page, edits);
  const { search } = new EditPanel(page, edits, { bouts, boxes, individuals });

  const undo = () => {
    const started = bouts.open.at(-1);
    if (started) bouts.cancel(started);
    else edits.reverse("done");
  };
  const find = () => {
    page.player.pause();
    search.focus();
  };
  const remove = () => (boxes?.inHand ? boxes.remove(false) : bouts.remove());
  const deselect = () => {
    boxes?.release();
    bouts.stretch = null;
    page.select(page.selection.person);
  };
  /** Delete is then for the bout, and no longer for the box. @param {() => unknown} run */
  const forBouts = (run) => () => {
    boxes?.release();
    run();
  };
  const settle = () => {
    bouts.endAll();
    offerToSettle(page, edits);
  };
  page.bind({
    ...under("Editing", {
      undo: [keymap.undo.keys, "Undo", undo],
      redo: [["Control+y", "Control+Shift+z"], "Redo", () => edits.reverse("undone")],
      remove: [keymap.remove.keys, "Delete the selected box or bout", remove],
      deselect: [keymap.deselect.keys, "Let go of the box or bout", deselect],
    }),
    ...under("Bouts", {
      search: [keymap.search.keys, keymap.search.does, find],
      accept: [keymap.go.keys, "End all open bouts, or settle the stretch", () => bouts.accept()],
      mark: [
        ["Shift+b"],
        "Mark a stretch from here, to label, clear or settle",
        forBouts(() => bouts.mark()),
      ],
      settle: [["Shift+Enter"], "Settle the rest of the movie as it is shown", settle],
      nextBout: [["b"], "Select a bout at the playhead, or the next", forBouts(() => bouts.selectNext())],
      boutStart: [["["], "Start the bout on this keyframe", () => bouts.trim("first")],
      boutEnd: [["]"], "End the bout on this keyframe", () => bouts.trim("last")],
      splitBout: [["h"], "Split the bout here, to change its second part", forBouts(() => bouts.split())],
    }),
  });
  if (boxes && individuals) bindPeople(page, bouts, boxes, individuals);

  page.onKey = (key, { repeat }) => {
    const label = vocabulary.offered.find(({ shortcut }) => shortcut === key);
    if (label && !repeat) bouts.toggle(label.id);
    return Boolean(label);
  };
  page.lanes.onPress = (hit, event) => {
    boxes?.release();
    return bouts.press(hit, event);
  };
  // The outbox keeps them, but sends nothing until a movie's page is opened again.
  addEventListener("beforeunload", (event) => {
    bouts.endAll();
    if (!edits.sent) event.preventDefault();
  });
  edits.start();
}

/** @param {MoviePage} page @param {BoutEditor} bouts @param {BoxEditor} boxes
 * @param {IndividualEditor} individuals */
function bindPeople(page, bouts, boxes, individuals) {
  /** An open bout is for a person id, which is about to change. @param {() => unknown} run */
  const afterBouts = (run) => () => {
    bouts.endAll();
    run();
  };
  /** @param {string} name @param {Binding["run"]} run @param {string} [does] Where it differs from the workspace. */
  const shared = (name, run, does = keymap[name].does) => ({ [name]: { ...keymap[name], does, run } });
  page.bind({
    ...shared("nextBox", () => boxes.cycle(1)),
    ...shared("previousBox", () => boxes.cycle(-1)),
    ...shared("newBox", () => boxes.add()),
    ...shared("move", (key) => boxes.nudge(key)),
    ...shared("resize", (key) => boxes.nudge(key)),
    ...shared("removeOnward", () => boxes.remove(true), "Delete it from the next 30 keyframes too"),
    ...shared("carry", () => boxes.carry(false), "Carry the box and its labels to the next keyframe"),
    ...shared("carryOnward", () => boxes.carry(true), "Follow them through the next 30 keyframes"),
    ...under("Individuals", {
      joinIndividual: [
        ["Shift+j"],
        `Join them to ${subject.someone} seen at another time`,
        afterBouts(() => individuals.join()),
      ],
      splitIndividual: [
        ["Shift+k"],
        `Split: from here on, it is ${subject.another}`,
        afterBouts(() => individuals.split()),
      ],
      nameIndividual: [["Shift+n"], "Name or rename them", afterBouts(() => individuals.name())],
    }),
  });
}

/** @param {string} topic @param {Record<string, [string[], string, Binding["run"]]>} rows Keys, words and action. */
function under(topic, rows) {
  return Object.fromEntries(
    Object.entries(rows).map(([name, [keys, does, run]]) => [name, { keys, does, topic, run }]),
  );
}
