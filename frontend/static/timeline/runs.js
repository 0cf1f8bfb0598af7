// Turns keyframes into what the timeline draws: runs of time in view, bouts in rows, and lanes.

/** @import {Bout, Keyframe} from "./types.js" */
import { labelsOf } from "./overlay.js";

/**
 * @typedef {{first: number, last: number, settled: boolean}} Run
 * @typedef {Bout & {row: number, model: boolean, doubt?: number, count?: number}} PlacedBout
 *   `doubt` is its highest. With a `count`, it stands for that many that are too close to draw apart.
 * @typedef {{person: number, seen: Run[], bouts: PlacedBout[]}} Track
 */

// With more lanes than this, unnamed individuals who are never in view together share one.
const MOST_LANES = 24;

/** Gives each of an individual's labels a row, and keeps it there unless it meets another label in that row. */
export class Rows {
  /** @type {Map<number, Map<number, {row: number, met: Set<number>}>>} By person, then label. */
  #people = new Map();

  /** @param {number} person @param {number[]} labels That are on at the same time. */
  meet(person, labels) {
    const known = this.#people.get(person) ?? new Map();
    this.#people.set(person, known);
    for (const label of labels) if (!known.has(label)) known.set(label, { row: 0, met: new Set([label]) });
    for (const label of labels.toReversed()) {
      const own = known.get(label);
      if (labels.every((other) => own.met.has(other))) continue;
      for (const other of labels) own.met.add(other);
      const taken = [...known]
        .filter(([other]) => other !== label && own.met.has(other))
        .map(([, e]) => e.row);
      if (taken.includes(own.row)) for (own.row = 0; taken.includes(own.row);) own.row++;
    }
  }

  /** @param {number} person @param {number} label */
  of(person, label) {
    return this.#people.get(person)?.get(label)?.row ?? 0;
  }
}

/** @param {Run[]} runs @param {Run} next @param {number} step */
export function extend(runs, next, step) {
  const run = runs.at(-1);
  if (run && run.settled === next.settled && next.first - run.last <= step) run.last = next.last;
  else runs.push(next);
}

/** @param {Keyframe[]} keyframes In order. @param {number} step From one to the next. @param {Rows} rows */
export function tracksOf(keyframes, step, rows) {
  /** @type {Map<number, Track & {open: Map<number, PlacedBout>}>} */
  const tracks = new Map();
  for (const { time, last = time, boxes } of keyframes) {
    for (const sighting of boxes) {
      const { person, settled } = sighting;
      const { labels, model, doubt } = labelsOf(sighting);
      let track = tracks.get(person);
      if (!track) tracks.set(person, (track = { person, seen: [], bouts: [], open: new Map() }));
      const before = track.seen.at(-1)?.last;
      extend(track.seen, { first: time, last, settled }, step);
      let begun = false;
      for (const label of labels) {
        const bout = track.open.get(label);
        if (bout && bout.model === model && bout.last === before && time - before <= step) {
          bout.last = last;
          if (doubt !== undefined) bout.doubt = Math.max(bout.doubt ?? 0, doubt);
          continue;
        }
        const fresh = { person, label, first: time, last, row: 0, model, doubt };
        track.open.set(label, fresh);
        track.bouts.push(fresh);
        begun = true;
      }
      if (begun) rows.meet(person, labels);
    }
  }
  for (const { bouts } of tracks.values())
    for (const bout of bouts) bout.row = rows.of(bout.person, bout.label);
  return [...tracks.values()];
}

/** Takes together the bouts of a label that could not be seen apart, so that the screen limits how many are drawn.
 * @param {PlacedBout[]} bouts In order. @param {number} least The time that two or three pixels stand for. */
export function clustered(bouts, least) {
  /** @type {Map<string, PlacedBout>} */
  const latest = new Map();
  return bouts.flatMap((bout) => {
    const key = `${bout.label} ${bout.model}`;
    const cluster = latest.get(key);
    if (cluster && bout.last - cluster.first < least) {
      Object.assign(cluster, { last: bout.last, count: (cluster.count ?? 1) + 1, doubt: undefined });
      return [];
    }
    const drawn = { ...bout };
    latest.set(key, drawn);
    return [drawn];
  });
}

/** Named individuals come first, and those whom an editor has yet to save last.
 * @param {Track[]} tracks @param {Record<string, string>} names */
export function lanesOf(tracks, names) {
  const saved = tracks.filter(({ person }) => person >= 0);
  const unsaved = tracks.filter(({ person }) => person < 0).map((track) => [track]);
  const named = saved.filter(({ person }) => names[person]);
  const unnamed = saved.filter(({ person }) => !names[person]).sort((a, b) => a.person - b.person);
  named.sort((a, b) => names[a.person].localeCompare(names[b.person], undefined, { numeric: true }));
  if (tracks.length <= MOST_LANES) return [...named, ...unnamed].map((track) => [track]).concat(unsaved);
  /** @type {{tracks: Track[], last: number}[]} */
  const shared = [];
  for (const track of unnamed.sort((a, b) => a.seen[0].first - b.seen[0].first)) {
    let lane = shared.find(({ last }) => last < track.seen[0].first);
    if (!lane) shared.push((lane = { tracks: [], last: 0 }));
    lane.tracks.push(track);
    lane.last = track.seen[track.seen.length - 1].last;
  }
  return [...named.map((track) => [track]), ...shared.map((lane) => lane.tracks), ...unsaved];
}
