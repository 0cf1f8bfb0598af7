// The shapes that the movie's page shares. Times are milliseconds of the movie.

/**
 * @typedef {{id: number, name: string, width: number, height: number, fps: number, interval: number,
 *   segment: number, part: number, wholeScene: boolean}} Movie
 * @typedef {{start: number, end: number}} Stretch The end is not included.
 * @typedef {{seen: number, changes: number | null, start: number, end: number, playable: number[],
 *   withheld: (Stretch & {status: "flagged" | "excluded"})[], names: Names}} Outline
 * @typedef {Record<string, string>} Names By person id.
 * @typedef {{person: number, label: number, first: number, last: number}} Bout From one keyframe to another.
 * @typedef {{time: number, person: number | null, bout?: Bout, edge?: "first" | "last"}} Hit
 * @typedef {{move: (time: number) => void, drop: (time: number) => void, cancel: () => void}} Drag
 */

/**
 * @typedef {object} Sighting One individual on one keyframe. In a summary it has no id, box or revision.
 * @property {number} id
 * @property {number} person
 * @property {number[]} box
 * @property {number} revision
 * @property {number[]} labels
 * @property {boolean} settled
 * @property {number[]} [model] Labels that a model gave.
 * @property {number} [doubt] The chance that those are wrong, by its own guess.
 */

/**
 * @typedef {{time: number, last?: number, revision: number, checked: boolean, cut: boolean, settled: boolean,
 *   boxes: Sighting[]}} Keyframe In a summary it stands for all up to `last`, which are alike.
 * @typedef {{first: number, last: number}} Reach From one keyframe to another.
 */
