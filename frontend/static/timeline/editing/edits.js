/** @import {Keyframe, Reach} from "../types.js" */
/** @import {MoviePage} from "../page.js" */
/** @import {Change, Snapshot} from "./changes.js" */
import { connection } from "../../workspace/api.js";
import { BaseOutbox } from "../../workspace/outbox.js";
import { newKey } from "../../workspace/store.js";
import { clock } from "../../workspace/words.js";
import { peopleOf, reachesOf, show, showName, snapshot } from "./changes.js";

const MOST_UNDOS = 200;
// In keyframes: how much is read at once for a long edit, and how far from the playhead an undo shows at once.
const STRETCH = 300;
// This page knows of its own edits, but not of those that the same user makes in another tab.
const TAB = newKey();

/**
 * @typedef {{key: string, movie: number, what: string, seen: number, changes?: Change[], undo?: string,
 *   tab?: string, shown?: (Change | Snapshot)[]}} Draft
 * @typedef {{draft: Draft, order: number, refusal?: string}} Item
 * @typedef {{counted: boolean, message: string, person: number | null}} Receipt
 * @typedef {{key: string, what: string, time: number, changes?: Change[], before?: Snapshot}} Done
 *   `key` is that of the latest request to do or to undo it.
 * @typedef {Reach & {change: (keyframe: Keyframe) => void}} Preview
 */

/** This page's edits: shown at once, kept in the outbox until they are saved, undone and redone. */
export class Edits extends EventTarget {
  /** @type {BaseOutbox<Item, Receipt>} Every movie's, so that any movie's page sends what another left. */
  outbox = new BaseOutbox("edit", request, (item, receipt) => this.#landed(item, receipt));
  /** @type {string[]} Why edits did not count. */
  news = [];
  /** @type {{done: Done[], undone: Done[]}} */
  history;
  /** @type {Draft[]} Shown on top of what the server has given. */
  #pending;
  /** @type {Map<object, Preview>} Not yet edits, such as a drag. */
  #previews = new Map();
  /** @type {Map<number, number>} */
  #made = new Map();
  #hide = () => {};
  #line = Promise.resolve();
  #inLine = 0;

  /** @param {MoviePage} page */
  constructor(page) {
    super();
    this.page = page;
    this.historyName = `tercet:${document.body.dataset.user}:edits:${page.movie.id}`;
    this.history = JSON.parse(sessionStorage.getItem(this.historyName) ?? '{"done": [], "undone": []}');
    this.#pending = this.outbox.unsent
      .map(({ draft }) => draft)
      .filter(({ movie }) => movie === page.movie.id);
    connection.addEventListener("change", () => this.dispatchEvent(new Event("change")));
  }

  get sent() {
    return !this.#inLine && !this.outbox.unsent.length;
  }

  /** Whether the page also shows what the server has made of them. */
  get saved() {
    return !this.#inLine && !this.#pending.length;
  }

  start() {
    this.#changed();
    this.outbox.flush();
  }

  /** @param {number} person */
  id = (person) => this.#made.get(person) ?? person;

  /** @param {string} what Such as "the new box". @param {Change[]} changes */
  make(what, changes) {
    if (!changes.length) return;
    const { store, player, movie, sources } = this.page;
    // Labels given beside a prediction's lanes are not blind, so they may not answer a check.
    if (sources.some((source) => source.model))
      for (const change of changes) if (change.do === "label") change.model_in_view = true;
    const reach = STRETCH * movie.interval;
    const before = snapshot(changes, store.between(player.time - reach, player.time + reach), store.names);
    const time = changes[0].first ?? player.time;
    const done = { key: newKey(), what, time, changes, before };
    this.history = { done: [...this.history.done.slice(-MOST_UNDOS), done], undone: [] };
    this.#send({ key: done.key, what: `${what} at ${clock(time)}`, changes });
  }

  /** @param {"done" | "undone"} from Undoes the last that was done, or redoes the last that was undone. */
  reverse(from) {
    return this.inTurn(() => {
      const { page } = this;
      const entry = this.history[from].pop();
      if (!entry) return page.say(`There is nothing to ${from === "done" ? "undo" : "redo"}.`);
      const [undo, shown] = [entry.key, from === "done" ? entry.before && [entry.before] : entry.changes];
      const what = `${entry.what} at ${clock(entry.time)}`;
      entry.key = newKey();
      this.history[from === "done" ? "undone" : "done"].push(entry);
      this.#send({ key: entry.key, what: `${from === "done" ? "undoing" : "redoing"} ${what}`, undo, shown });
      page.say(`${from === "done" ? "Undid" : "Redid"} ${what}.`);
    });
  }

  /** A long edit must first read its keyframes, and later ones wait for it. @param {() => unknown} work */
  inTurn(work) {
    if (!this.#inLine++) this.dispatchEvent(new Event("change"));
    const turn = this.#line.then(async () => void (await work()));
    this.#line = turn
      .catch((error) => this.page.say(error.message))
      .finally(() => --this.#inLine || this.dispatchEvent(new Event("change")));
  }

  /** The open keyframes, with the edits on them. @param {number} first @param {number} last */
  async read(first, last) {
    const { store, movie } = this.page;
    const keyframes = [];
    for (let from = first; from <= last; from += STRETCH * movie.interval) {
      const to = Math.min(from + STRETCH * movie.interval - 1, last);
      while (!store.need(from, to, 1, 0)) await store.load(from, to);
      keyframes.push(...store.between(from, to));
    }
    return keyframes;
  }

  /** @param {object} owner @param {Preview} [preview] Without it, the owner's ends. */
  preview(owner, preview) {
    if (preview) this.#previews.set(owner, preview);
    else this.#previews.delete(owner);
    this.#show();
  }

  /** @param {string} key Of an edit that the server refused. @param {boolean} again Or else it is dropped. */
  retry(key, again) {
    const item = this.outbox.refused.find(({ draft }) => draft.key === key);
    if (item && again) this.outbox.put({ draft: item.draft, order: this.outbox.next });
    else this.outbox.remove(key);
    this.start();
  }

  /** @param {Omit<Draft, "movie" | "seen">} fields */
  #send(fields) {
    const draft = { ...fields, movie: this.page.movie.id, seen: this.page.store.seen, tab: TAB };
    this.outbox.put({ draft, order: this.outbox.next });
    this.#pending.push(draft);
    this.start();
  }

  /** @param {Item} item @param {Receipt} [receipt] */
  async #landed({ draft }, receipt) {
    const { store, selection } = this.page;
    if (receipt?.person != null) {
      const alias = Number(draft.changes?.flatMap(peopleOf).findLast((person) => person < 0));
      this.#made.set(alias, receipt.person);
      if (selection.person === alias) this.page.select(receipt.person);
    } else if (!receipt?.counted) {
      if (receipt) this.news.push(`Not saved: ${draft.what}. ${receipt.message}`);
      const others = (/** @type {{key: string}} */ { key }) => key !== draft.key;
      this.history = { done: this.history.done.filter(others), undone: this.history.undone.filter(others) };
      this.#pending = this.#pending.filter(others);
    }
    this.#changed();
    if (this.outbox.unsent.length) return;
    // Another tab may have sent some of them.
    const sent = new Set(this.#pending);
    await store.refresh().catch(() => {});
    this.#pending = this.#pending.filter((each) => !sent.has(each));
    this.#changed();
  }

  #changed() {
    // After a reload they can still be undone, though that shows only once the server has done it.
    const brief = (/** @type {Done[]} */ list) => list.map(({ key, what, time }) => ({ key, what, time }));
    const { done, undone } = this.history;
    sessionStorage.setItem(this.historyName, JSON.stringify({ done: brief(done), undone: brief(undone) }));
    this.#show();
    this.dispatchEvent(new Event("change"));
  }

  #show() {
    const changes = this.#pending.flatMap((draft) => draft.changes ?? draft.shown ?? []);
    this.#hide();
    this.page.redraw();
    if (!changes.length && !this.#previews.size) return;
    this.#hide = this.page.store.overlay(
      (keyframe) => {
        for (const change of changes) show(change, keyframe, this.id);
        for (const preview of this.#previews.values()) preview.change(keyframe);
      },
      [...changes.flatMap(reachesOf), ...this.#previews.values()],
      (names) => {
        for (const change of changes) showName(change, names, this.id);
        const people = changes.flatMap((change) => (change.do === "restore" ? [] : peopleOf(change)));
        for (const person of people) if (this.id(person) < 0) names[person] ||= "New";
      },
    );
  }
}

/** @param {Item} item @returns {[string, object]} */
function request({ draft: { key, movie, seen, tab, changes, undo } }) {
  return [`movies/${movie}/edits`, { key, seen, tab, changes, undo }];
}
