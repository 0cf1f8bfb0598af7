// Every screen takes its keys from keymap.json, where a key belongs to one command and so has one meaning.

/** @import {Attributes, Child} from "./dom.js" */
/** @import {Stage} from "./types.js" */
import { h } from "./dom.js";
import { wholeScene } from "./scene.js";
import { subject } from "./subject.js";

/**
 * @typedef {Stage | "timeline" | "similar"} ScreenName
 * @typedef {object} Binding
 * @property {string[]} keys
 * @property {string} does
 * @property {string} topic
 * @property {ScreenName[]} [screens] Without it, every screen that has the command.
 * @property {Partial<Record<ScreenName, string>>} [on] What it comes to on a screen, where that needs saying.
 * @property {true | ScreenName[]} [repeats] Whether, or where, it runs again while its key is held.
 */

/** @type {Record<string, Binding>} */
export const keymap = await (await fetch(new URL("keymap.json", import.meta.url))).json();
const ABOUT_A_BOX = ["zoom", "badBox", "removeOnward"];
/** @type {Record<string, string>} */
const nouns = { "a person": subject.a, person: subject.one, people: subject.many, someone: subject.someone };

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
function keyName(event) {
  // On a layout with another alphabet, a letter is known by where it is.
  const typed = /^[^ -~]$/.test(event.key) ? (event.code.match(/^Key(.)$/)?.[1] ?? event.key) : event.key;
  const key = typed === " " ? "Space" : typed.length === 1 ? typed.toLowerCase() : typed;
  // Many layouts need Shift for digits and punctuation, so it counts only with letters and named keys.
  const shift = event.shiftKey && /^[a-z]/i.test(key);
  return `${event.ctrlKey || event.metaKey ? "Control+" : ""}${event.altKey ? "Alt+" : ""}${shift ? "Shift+" : ""}${key}`;
}

/** @param {ScreenName | undefined} screen */
export function commandsOn(screen) {
  return Object.keys(keymap)
    .filter((name) => keymap[name].screens?.some((each) => each === screen) ?? true)
    .filter((name) => !wholeScene || screen === "timeline" || !ABOUT_A_BOX.includes(name));
}

/**
 * The commands that a key is bound to, and those of them to try in turn.
 * @param {KeyboardEvent} event @param {ScreenName | undefined} screen
 */
export function commandsFor(event, screen) {
  const key = keyName(event);
  const bound = commandsOn(screen).filter((name) => keymap[name].keys.includes(key));
  // A held key must not run through keyframes that nobody has looked at.
  const due = bound.filter((name) => {
    const { repeats } = keymap[name];
    return !event.repeat || repeats === true || repeats?.some((each) => each === screen);
  });
  return { key, bound, due };
}

/** What a command does, in the project's own nouns. @param {string} command @param {ScreenName} [screen] */
export function meaning(command, screen) {
  const { does, on } = keymap[command];
  const words = (screen && on?.[screen]) ?? does;
  return words.replace(/\b(a person|person|people|someone)\b/g, (word) => nouns[word]);
}

/** For a sentence. @param {string} command */
export function keyText(command) {
  return keyOf(command).textContent;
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
  const hasKey = command in keymap;
  const title = hasKey && meaning(command, document.getElementById("player") ? "timeline" : undefined);
  return h("button", { "data-do": command, title, ...attributes }, text, " ", hasKey && keyOf(command));
}

/** Commands that go together, such as back and forward, shown by their keys. @param {Child} text @param {string[]} commands */
export function cluster(text, ...commands) {
  return h(
    "span",
    { class: "cluster" },
    text,
    commands.map((command) => button(command, "", { "aria-label": meaning(command) })),
  );
}
