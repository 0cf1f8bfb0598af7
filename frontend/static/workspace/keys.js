/** @import {Attributes, Child} from "./dom.js" */
/** @import {Stage} from "./types.js" */
import { h } from "./dom.js";
import { wholeScene } from "./scene.js";
import { subject } from "./subject.js";

/** @type {Record<string, {keys: string[], does: string, topic: string, stages?: Stage[], repeats?: boolean}>} */
export const keymap = await (await fetch(new URL("keymap.json", import.meta.url))).json();
if (wholeScene) for (const name of ["zoom", "badBox", "notPerson"]) delete keymap[name];
const nouns = new Map(Object.entries({ "a person": subject.a, person: subject.one, people: subject.many }));
for (const binding of Object.values(keymap))
  binding.does = binding.does.replace(/\b(a person|person|people)\b/g, (word) => nouns.get(word) ?? word);

/** @type {Record<string, string>} */
const SYMBOLS = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
  Delete: "Del",
  Control: "Ctrl",
};

/** @param {KeyboardEvent} event The key as the keymap spells it. */
export function keyName(event) {
  // On a layout with another alphabet, a letter is known by where it is.
  const typed = /^[^ -~]$/.test(event.key) ? (event.code.match(/^Key(.)$/)?.[1] ?? event.key) : event.key;
  const key = typed === " " ? "Space" : typed.length === 1 ? typed.toLowerCase() : typed;
  // Many layouts need Shift for digits and punctuation, so it counts only with letters and named keys.
  const shift = event.shiftKey && /^[a-z]/i.test(key);
  return `${event.ctrlKey || event.metaKey ? "Control+" : ""}${event.altKey ? "Alt+" : ""}${shift ? "Shift+" : ""}${key}`;
}

/** @param {Stage | undefined} stage */
export function commandsAt(stage) {
  return Object.keys(keymap).filter((name) => keymap[name].stages?.some((each) => each === stage) ?? true);
}

/** @param {string} key */
export function keycap(key) {
  const text = key.replace(
    /\w+/g,
    (part) => SYMBOLS[part] ?? (part.length === 1 ? part.toUpperCase() : part),
  );
  return h("kbd", text);
}

/** @param {string} command */
export function keyOf(command) {
  return keycap(keymap[command].keys[0]);
}

/**
 * A button that runs a command, and shows its key.
 * @param {string} command @param {string} text @param {Attributes} attributes
 */
export function button(command, text, attributes = {}) {
  const binding = keymap[command];
  return h(
    "button",
    { "data-do": command, title: binding?.does, ...attributes },
    text,
    " ",
    binding && keyOf(command),
  );
}

/** Commands that go together, such as back and forward, shown by their keys. @param {Child} text @param {string[]} commands */
export function cluster(text, ...commands) {
  return h(
    "span",
    { class: "cluster" },
    text,
    commands.map((command) => button(command, "", { "aria-label": keymap[command].does })),
  );
}
