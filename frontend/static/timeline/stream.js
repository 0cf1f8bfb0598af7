/** @import {Movie, Outline, Stretch} from "./types.js" */
import { Refusal, download } from "../workspace/api.js";

const PIECE_MS = 2000; // roughly: short, so that a seek has little to fetch
const KEPT_MS = 30_000; // on each side of the playhead
// A packet of sound can begin this long before the piece that it opens.
const SOUND_LEAD_MS = 40;
const UNPLAYABLE = "This browser cannot play the movie.";

/** @typedef {Stretch & {frames: number[]}} Piece `frames` holds when each begins, and the last ends. */

/**
 * Feeds a video element the pieces around the playhead, so that they play as one movie. The element holds one
 * unbroken stretch of footage at a time, and so it ends where flagged footage begins.
 */
export class Stream {
  /** @type {Stretch[]} What may be shown, in order. */
  stretches = [];
  failure = "";
  #source = new MediaSource();
  /** @type {SourceBuffer | undefined} */
  #buffer;
  /** @type {Piece[]} */
  #held = [];
  /** @type {Stretch[]} Most urgent first. */
  #wanted = [];
  #origin = 0;
  #working = false;
  /** @type {{piece: Stretch, stop: AbortController} | undefined} */
  #coming;

  /** @param {HTMLVideoElement} video @param {Movie} movie @param {() => void} onChange */
  constructor(video, movie, onChange) {
    this.movie = movie;
    this.onChange = onChange;
    this.video = video;
    video.addEventListener("error", () => this.#fail(UNPLAYABLE));
    this.reload();
  }

  /** Empties the element, and starts its decoder afresh. */
  reload() {
    this.#coming?.stop.abort("reloaded");
    this.failure = "";
    this.#source = new MediaSource();
    this.#source.addEventListener("sourceopen", () => this.#work());
    this.#buffer = undefined;
    this.#held = [];
    URL.revokeObjectURL(this.video.src);
    this.video.src = URL.createObjectURL(this.#source);
  }

  /** @param {Outline} outline @returns {boolean} Whether it has reloaded, as some footage is now withheld. */
  follow({ playable: [from, to], withheld }) {
    const before = JSON.stringify(this.stretches);
    this.#origin = from;
    const starts = [from, ...withheld.map(({ end }) => Math.max(end, from))];
    const ends = [...withheld.map(({ start }) => Math.min(start, to)), to];
    this.stretches = starts
      .map((start, index) => ({ start, end: ends[index] }))
      .filter((s) => s.start < s.end);
    // Footage that was refused may turn out to have been flagged.
    const explained = this.failure && before !== JSON.stringify(this.stretches);
    if (!explained && this.#held.every((piece) => same(piece, this.#pieceAt(piece.start)))) return false;
    this.reload();
    return true;
  }

  /** @param {number} time */
  stretchAt(time) {
    return this.stretches.find((stretch) => holds(stretch, time));
  }

  /** The frame that is on screen at this time, if its piece has arrived. @param {number} time */
  frameAt(time) {
    const piece = this.#held.find((each) => holds(each, time));
    if (!piece) return undefined;
    const index = piece.frames.slice(0, -1).findLastIndex((start) => start <= time);
    return { start: piece.frames[index], end: piece.frames[index + 1] };
  }

  /** Fetches what is needed to play from `time` for `ahead` ms. @param {number} time @param {number} ahead */
  want(time, ahead) {
    const wanted = [];
    const end = Math.min(this.stretchAt(time)?.end ?? time, time + ahead);
    for (let piece = this.#pieceAt(time); piece && piece.start < end; piece = this.#pieceAt(piece.end))
      wanted.push(piece);
    if (this.failure && !same(wanted[0], this.#wanted[0])) this.reload();
    this.#wanted = wanted;
    if (!wanted.some((piece) => same(piece, this.#coming?.piece))) this.#coming?.stop.abort("passed");
    if (this.#missing) this.#work();
  }

  get #missing() {
    if (this.failure || this.#source.readyState === "closed") return undefined;
    return this.#wanted.find((piece) => !this.#held.some((held) => same(held, piece)));
  }

  /** It lies in one part, and begins where a segment does, as there is an I-frame. @param {number} time */
  #pieceAt(time) {
    const stretch = this.stretchAt(time);
    if (!stretch) return undefined;
    const { part, interval, segment } = this.movie;
    const length = interval * Math.max(Math.round(PIECE_MS / interval), 1);
    const inPart = time - ((time - this.#origin) % part);
    const start = time - ((time + Math.floor(segment / 2)) % length);
    return {
      start: Math.max(stretch.start, inPart, start),
      end: Math.min(stretch.end, inPart + part, start + length),
    };
  }

  async #work() {
    if (this.#working) return;
    this.#working = true;
    for (let piece; (piece = this.#missing);) {
      const stop = new AbortController();
      this.#coming = { piece, stop };
      try {
        const address = `/media/movies/${this.movie.id}/pieces/${piece.start}-${piece.end}.mp4`;
        const bytes = await download(address, stop.signal, (response) => response.arrayBuffer());
        if (!stop.signal.aborted) await this.#append(piece, bytes);
      } catch (error) {
        if (stop.signal.aborted) continue;
        this.#fail(error instanceof Refusal ? "This footage is not available." : UNPLAYABLE);
      }
    }
    this.#working = false;
  }

  /** @param {Stretch} piece @param {ArrayBuffer} bytes */
  async #append(piece, bytes) {
    const buffer = (this.#buffer ??= this.#source.addSourceBuffer(typeOf(bytes)));
    const stretch = this.stretchAt(piece.start) ?? piece;
    const { start: now } = this.#wanted[0] ?? piece;
    const [from, to] = [Math.max(stretch.start, now - KEPT_MS), Math.min(stretch.end, piece.end + KEPT_MS)];
    this.#held = this.#held.filter(({ start, end }) => from <= start && end <= to);
    const kept = [...this.#held, piece];
    const first = Math.min(...kept.map(({ start }) => start)) - SOUND_LEAD_MS;
    const last = Math.max(...kept.map(({ end }) => end));
    const unwanted = this.#held.length
      ? [
          [0, first],
          [last, Infinity],
        ]
      : [[0, Infinity]];
    for (const [start, end] of unwanted) {
      if (buffer.buffered.length && start < end && start / 1000 < this.#source.duration)
        await updated(buffer, () => buffer.remove(start / 1000, end / 1000));
    }
    // Neighbours share a packet of sound. After this it replaces its twin, and is not played twice.
    if (this.#source.readyState === "open") buffer.abort();
    await updated(buffer, () => buffer.appendBuffer(bytes));
    if (this.#buffer !== buffer || !same(piece, this.#pieceAt(piece.start))) return;
    this.#held.push({ ...piece, frames: frameTimes(bytes) });
    // A decoder holds its last few frames back until it is told that no more will come.
    if (last === stretch.end) this.#source.endOfStream();
    this.onChange();
  }

  /** @param {string} message */
  #fail(message) {
    this.failure = message;
    this.onChange();
  }
}

/** @param {Stretch} stretch @param {number} time */
function holds({ start, end }, time) {
  return start <= time && time < end;
}

/** @param {Stretch | undefined} a @param {Stretch | undefined} b */
function same(a, b) {
  return a?.start === b?.start && a?.end === b?.end;
}

/** @param {SourceBuffer} buffer @param {() => void} change */
function updated(buffer, change) {
  change();
  return new Promise((resolve) => buffer.addEventListener("updateend", resolve, { once: true }));
}

/** A piece has sound if its header, which comes first, describes an AAC track. @param {ArrayBuffer} bytes */
function typeOf(bytes) {
  const [header] = new TextDecoder("latin1").decode(bytes.slice(0, 4096)).split("moof");
  return `video/mp4; codecs="avc1.42c01f${header.includes("mp4a") ? ",mp4a.40.2" : ""}"`;
}

/** A piece ends with the times of its frames, and then their number. @param {ArrayBuffer} bytes */
function frameTimes(bytes) {
  const view = new DataView(bytes);
  const length = view.getUint32(bytes.byteLength - 4);
  return Array.from({ length }, (_, index) => view.getUint32(bytes.byteLength - 4 * (length + 1 - index)));
}
