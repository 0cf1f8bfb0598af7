// The shapes that the modules share. Those that the server sends are described at /api/docs/.

/**
 * @typedef {number[]} Box x1, y1, x2, y2, normalised to the upright picture
 * @typedef {"boxes" | "links" | "propose" | "verify" | "review"} Stage
 * @typedef {"content" | "bad_box" | "not_person"} Flag
 * @typedef {{id: number, box: Box, disputed?: boolean, filled?: boolean}} Person
 * @typedef {{kind: string, stop: boolean, guess?: Box | null}} Doubt
 * @typedef {{from: number, to: number, score?: number | null}} Link
 * @typedef {{name: string, stage: string, yes: number[], no: number[], flag: Flag | null, note: string}} Vote
 * @typedef {{yes: number[], no: number[]}} Carried
 * @typedef {{clip: string, clip_start: number, time: number, box: Box}} Example
 * @typedef {{id: number, name: string, colour: string, shortcut: string, definition: string, retired: boolean,
 *   examples: Example[]}} Label
 * @typedef {{name: string, required: boolean, limit: number, labels: Label[]}} Group
 * @typedef {{round: number, flag?: Flag, yes?: number[], no?: number[], [field: string]: unknown}} Answer
 */

/**
 * @typedef {object} Item One keyframe of a task. Each stage has only its own fields.
 * @property {number} round
 * @property {number} time
 * @property {string} still
 * @property {Box} box
 * @property {Person[]} boxes
 * @property {{time: number, still: string, boxes: Person[]}} before
 * @property {Link[]} links
 * @property {number[]} [candidates]
 * @property {number[]} [truth]
 * @property {boolean} [removed]
 * @property {boolean} [gold]
 * @property {Vote[]} [votes]
 * @property {string} [reason]
 * @property {Doubt[]} [doubts]
 * @property {boolean} [unproposed]
 */

/**
 * @typedef {object} Task
 * @property {string} id
 * @property {string} ticket
 * @property {Stage} stage
 * @property {{id: number, name: string, width: number, height: number, fps: number}} movie
 * @property {number} interval
 * @property {number} segment
 * @property {{url: string, start: number, end: number}} clip
 * @property {number | null} person
 * @property {string | null} [individual]
 * @property {boolean} carry_over
 * @property {Carried | null} carried
 * @property {boolean} may_add
 * @property {boolean} [sheets]
 * @property {number} vocabulary_size
 * @property {{time: number, box: Box}[]} [track]
 * @property {Item[]} items
 * @property {{attempt: number, number: number, length: number, needed: number}} [practice]
 */

/**
 * @typedef {object} Draft A task and the work done on it: all that is needed to resume.
 * @property {string} key The idempotency key, fixed from the start so that two tabs cannot double an answer.
 * @property {string | null} corrects
 * @property {string} queue
 * @property {Task} task
 * @property {any} work Each screen's own record of the answers; null until the task is first shown.
 * @property {boolean[]} seen
 * @property {number} at The current item.
 * @property {number} seconds
 * @property {boolean} edited
 * @property {number} savedAt
 * @property {(object | null)[]} [sent] In a correction: the work on each keyframe as it was last sent.
 * @property {number[]} [flagged] In a correction: the rounds that were sent as blocked or inappropriate.
 * @property {string[]} [news] What has changed under it, shown until it is dismissed or submitted.
 * @property {number[]} [rounds] The only ones that are left to do, after a submission that was partly outdated.
 */

/**
 * @typedef {{draft: Draft, answers: Answer[], order: number, refusal?: string}} Submission
 * @typedef {{right: boolean, labels: number[], answered: number, score: number, length: number, needed: number,
 *   outcome: "" | "passed" | "failed"}} Feedback
 * @typedef {{message: string, outdated?: number[], practice?: Feedback}} Receipt
 * @typedef {{dropped: {round: number, reason: string}[], tasks: Task[] | null}} Refreshed
 * @typedef {Record<string, (argument: string) => unknown>} Commands A command returns false to pass its key on.
 * @typedef {{element: HTMLElement, commands: Commands, render: () => void, answers: () => Answer[],
 *   close: () => void}} Screen
 */
