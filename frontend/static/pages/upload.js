// The "Add videos" card: takes dropped or chosen files, and sends them one after another.

import { byId, h } from "../workspace/dom.js";
import { refresh } from "./live.js";
import { Refusal, Transfer } from "./transfer.js";

const card = byId("upload");
const list = byId("uploads");
const api = card.dataset.api ?? "";
const videoName = new RegExp(`^[^.].*${card.dataset.videos}$`, "i");
const tally = { "to go": 0, added: 0, "already here": 0, refused: 0, "passed over": 0 };
const MOST_NAMED = 10; // of one kind of file that is passed over: a folder may hold thousands of pictures
let queue = Promise.resolve();

/** @param {File[]} files @param {string[]} others The paths of what else was in their folders. */
function add(files, others = []) {
  passOver(others);
  const placement = Object.fromEntries(new FormData(/** @type {HTMLFormElement} */ (byId("placement"))));
  for (const file of files) {
    const send = addRow(file);
    tally["to go"]++;
    queue = queue.then(async () => {
      const outcome = await send(placement);
      if (outcome) tally[outcome]++;
      tally["to go"]--;
      summarise();
      if (outcome === "added") refresh();
    });
  }
  summarise();
  card.scrollIntoView({ block: "nearest" });
  if (!files.length) byId("upload-summary").textContent = "There are no video files in that folder.";
}

/** Names them, in a row for each kind. @param {string[]} paths */
function passOver(paths) {
  /** @type {Map<string, string[]>} */
  const kinds = new Map();
  for (const path of paths.sort()) {
    const suffix = path.match(/\.[^./]+$/)?.[0].toLowerCase();
    const kind = suffix ? `${suffix} is not a video’s suffix` : "no suffix";
    const why = path.includes("/.") ? "hidden" : `${kind}. A file chosen by itself is tried all the same`;
    if (!kinds.get(why)?.push(path)) kinds.set(why, [path]);
  }
  for (const [why, alike] of kinds) {
    const more = alike.length > MOST_NAMED ? ` and ${alike.length - MOST_NAMED} more` : "";
    const names = h("span", alike.slice(0, MOST_NAMED).join(", ") + more);
    list.append(h("li", { class: "warning" }, names, h("p", { class: "hint" }, `Passed over: ${why}.`)));
    list.tabIndex = 0; // it scrolls
  }
  tally["passed over"] += paths.length;
}

function summarise() {
  const counts = Object.entries(tally).filter(([, count]) => count);
  byId("upload-summary").textContent = counts.map(([name, count]) => `${count} ${name}`).join(", ");
}

/** Shows a waiting file, and returns the function that sends it. @param {File} file */
function addRow(file) {
  const bar = h("progress", { max: file.size || 1, value: 0, "aria-label": file.name });
  const note = h("p", { class: "hint" }, "Waiting its turn");
  const cancel = h("button", { type: "button", class: "small" }, "Cancel");
  const row = h("li", h("span", file.name), cancel, bar, note);
  list.append(row);
  list.tabIndex = 0; // it scrolls

  const transfer = new Transfer(api, (state, sentBytes = bar.value) => {
    list.querySelector(`[data-upload="${transfer.id}"]`)?.remove();
    bar.value = sentBytes;
    cancel.hidden = state === "checking";
    note.textContent = {
      sending: `${Math.floor((100 * sentBytes) / file.size)}% sent`,
      waiting: "The connection dropped. Trying again…",
      signedOut: "Waiting for you to sign in again…",
      checking: "Checking the file…",
    }[state];
  });
  cancel.onclick = () => {
    row.remove();
    transfer.discard();
  };

  /** @param {string} tone @param {Node | string} message */
  function end(tone, message) {
    row.className = tone;
    note.replaceChildren(message);
    bar.remove();
    cancel.remove();
  }

  return async (/** @type {Record<string, unknown>} */ placement) => {
    try {
      const movie = await transfer.send(file, placement);
      const split = document.querySelector(`#split [value=${movie.split}]`)?.textContent?.toLowerCase();
      end("success", h("a", { href: `movies/${movie.id}/` }, `Added to the ${split} split`));
      return "added";
    } catch (error) {
      if (!row.isConnected) return null;
      const repeat = error instanceof Refusal && error.status === 409;
      end(repeat ? "warning" : "error", error instanceof Refusal ? error.message : "This file cannot be read.");
      return repeat ? "already here" : "refused";
    }
  };
}

/**
 * A file dropped by itself is tried whatever its name; in a folder, only videos are.
 * @param {FileSystemEntry} entry
 * @param {string[]} others Gets the paths of the rest.
 * @returns {Promise<File[]>}
 */
async function filesIn(entry, others) {
  if (entry.isFile) {
    return [await new Promise((found, failed) => /** @type {FileSystemFileEntry} */ (entry).file(found, failed))];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const files = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((found, failed) => reader.readEntries(found, failed));
    if (!batch.length) return files.sort(byName);
    for (const inner of batch) {
      const wanted = inner.isFile ? videoName.test(inner.name) : !inner.name.startsWith(".");
      if (wanted) files.push(...(await filesIn(inner, others)));
      else others.push(inner.fullPath.slice(1));
    }
  }
}

/** @param {File} a @param {File} b */
function byName(a, b) {
  return a.name.localeCompare(b.name, undefined, { numeric: true });
}

for (const input of card.querySelectorAll("input")) {
  if (input.type !== "file") continue;
  const take = () => {
    const files = [...(input.files ?? [])];
    const isVideo = (/** @type {File} */ file) => videoName.test(file.name) && !file.webkitRelativePath.includes("/.");
    const others = files.filter((file) => !isVideo(file)).map((file) => file.webkitRelativePath);
    if (input.webkitdirectory) add(files.filter(isVideo).sort(byName), others);
    else add(files);
    input.value = "";
  };
  input.addEventListener("change", take);
  if (input.files?.length) take(); // chosen before this script arrived
}

// The whole page takes drops: a near miss would otherwise open the video and end the uploads.
document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  card.classList.add("dragging");
});
document.addEventListener("dragleave", () => card.classList.remove("dragging"));
document.addEventListener("drop", async (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  card.classList.remove("dragging");
  /** @type {string[]} */
  const others = [];
  const found = [...event.dataTransfer.items].map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry ? filesIn(entry, others) : (item.getAsFile() ?? []);
  });
  add((await Promise.all(found)).flat(), others);
});

for (const row of list.querySelectorAll("li")) {
  row.querySelector("button")?.addEventListener("click", async () => {
    await Object.assign(new Transfer(api), { id: row.dataset.upload }).discard();
    row.remove();
  });
}

addEventListener("beforeunload", (event) => tally["to go"] && event.preventDefault());
