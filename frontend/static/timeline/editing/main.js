/** @import {MoviePage} from "../page.js" */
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
    undo,
    redo: () => edits.reverse("undone"),
    remove,
    deselect,
    search: find,
    go: () => bouts.accept(),
    mark: forBouts(() => bouts.mark()),
    finish: settle,
    nextBout: forBouts(() => bouts.selectNext()),
    boutStart: () => bouts.trim("first"),
    boutEnd: () => bouts.trim("last"),
    splitBout: forBouts(() => bouts.split()),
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
  page.bind({
    nextBox: () => boxes.cycle(1),
    previousBox: () => boxes.cycle(-1),
    newBox: () => boxes.add(),
    move: (key) => boxes.nudge(key),
    resize: (key) => boxes.nudge(key),
    removeOnward: () => boxes.remove(true),
    carry: () => boxes.carry(false),
    carryOnward: () => boxes.carry(true),
    joinIndividual: afterBouts(() => individuals.join()),
    splitIndividual: afterBouts(() => individuals.split()),
    nameIndividual: afterBouts(() => individuals.name()),
  });
}
