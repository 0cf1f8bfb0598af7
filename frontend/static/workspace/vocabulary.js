/** @import {Group, Label, Task} from "./types.js" */
import { call, persist } from "./api.js";

/** @param {string} text Without capitals or accents, which nobody should have to type to find a label. */
const plain = (text) =>
  text
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "");

class Vocabulary {
  guide = "";
  /** @type {Group[]} */
  groups = [];
  /** @type {Map<number, Label & {group: Group}>} */
  labels = new Map();

  async refresh() {
    ({ guide: this.guide, groups: this.groups } = await persist(() => call("vocabulary")));
    this.labels = new Map(
      this.groups.flatMap((group) => group.labels.map((label) => [label.id, { ...label, group }])),
    );
  }

  /** @param {Task} task Whoever answers it counts as having been offered every label that there was by then. */
  async cover(task) {
    if (this.labels.size < task.vocabulary_size) await this.refresh();
  }

  get offered() {
    return [...this.labels.values()].filter((label) => !label.retired);
  }

  /** @param {number} id */
  name(id) {
    return this.labels.get(id)?.name ?? `Label ${id}`;
  }

  /** @param {number} id What to put after its name. */
  remark(id) {
    return this.labels.get(id)?.retired ? " (retired)" : "";
  }

  /** @param {number} id The name without its closing remark in brackets, unless that tells two labels apart. */
  shortName(id) {
    const name = this.name(id);
    const short = name.replace(/(?<=.) \(.*\)$/, "");
    const alike = [...this.labels.values()].filter((label) => `${label.name} (`.startsWith(`${short} (`));
    return alike.length > 1 ? name : short;
  }

  /** @param {Iterable<number>} ids The distinct ones, in the vocabulary's order. */
  ordered(ids) {
    const wanted = new Set(ids);
    return [...this.labels.keys()].filter((id) => wanted.has(id));
  }

  /** @param {string} text Names that start with it, then those with a word that does, then any that hold it. */
  find(text) {
    const query = plain(text.trim());
    /** @param {string} name */
    const rank = (name) =>
      name.startsWith(query) ? 0 : name.split(/[ /(]/).some((word) => word.startsWith(query)) ? 1 : 2;
    return this.offered
      .filter((label) => plain(label.name).includes(query))
      .sort((a, b) => rank(plain(a.name)) - rank(plain(b.name)));
  }
}

export const vocabulary = new Vocabulary();
