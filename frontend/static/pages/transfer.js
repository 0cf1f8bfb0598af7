// Sends one video in pieces, and keeps trying for as long as the server cannot be reached.

import { csrfToken, fetchPage, renewTokens } from "./access.js";

const PIECE_BYTES = 8 * 2 ** 20;
const SAMPLE_BYTES = 2 ** 16;
const STALL_MS = 60_000;
const LONGEST_PAUSE_MS = 15_000;
const UNREACHABLE = [0, 429, 502, 503, 504];
const SHUT_OUT = [401, 403, 404];

export class Refusal extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export class Transfer {
  /** The upload's id, once the server has given one. */
  id = "";
  #stop = new AbortController();
  #pieceBytes = PIECE_BYTES;

  /**
   * @param {string} api
   * @param {(state: "sending" | "waiting" | "signedOut" | "checking", sentBytes?: number) => void} report
   */
  constructor(api, report = () => {}) {
    this.api = api;
    this.report = report;
  }

  /**
   * @param {File} file
   * @param {Record<string, unknown>} placement
   * @returns {Promise<{id: number, name: string, split: string}>} The movie.
   */
  async send(file, placement) {
    const announced = { file_name: file.name, size: file.size, fingerprint: await fingerprint(file) };
    let { id, received } = await this.#persist(() => this.#ask("POST", "uploads", { ...placement, ...announced }));
    this.id = id;
    while (received < file.size) {
      this.report("sending", received);
      ({ received } = await this.#persist(() => this.#sendPiece(file, received)));
    }
    return this.#persist(() => {
      this.report("checking", file.size);
      return this.#ask("POST", "movies", { upload: id });
    });
  }

  async discard() {
    this.#stop.abort();
    if (this.id) await this.#ask("DELETE", `uploads/${this.id}`).catch(() => {}); // it expires anyway
  }

  /** @param {File} file @param {number} offset @returns {Promise<any>} */
  async #sendPiece(file, offset) {
    // Read first, or a file that has been moved or changed would look like a lost connection.
    const piece = await file.slice(offset, offset + this.#pieceBytes).arrayBuffer();
    try {
      return await this.#ask("PUT", `uploads/${this.id}?offset=${offset}`, new Blob([piece]), (sent) =>
        this.report("sending", offset + sent),
      );
    } catch (error) {
      // A proxy may allow only small requests.
      if (!(error instanceof Refusal && error.status === 413 && this.#pieceBytes > SAMPLE_BYTES)) throw error;
      this.#pieceBytes /= 2;
      return this.#sendPiece(file, offset);
    }
  }

  /** @template T @param {() => Promise<T>} attempt */
  async #persist(attempt) {
    let rejoined = false;
    for (let pause = 500; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      this.#stop.signal.throwIfAborted();
      try {
        return await attempt();
      } catch (error) {
        this.#stop.signal.throwIfAborted();
        if (!(error instanceof Refusal)) throw error;
        if (UNREACHABLE.includes(error.status)) this.report("waiting");
        else if (SHUT_OUT.includes(error.status) && !rejoined) rejoined = await this.#rejoin(error);
        else throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }

  /** Says whether it has a new token, which it takes only from the same user's page. @param {Refusal} refusal */
  async #rejoin(refusal) {
    const { page, loss } = await fetchPage();
    if (page) renewTokens(page);
    else if (loss === "gone" || loss === "forbidden") throw refusal;
    else this.report(loss ? "signedOut" : "waiting");
    return Boolean(page);
  }

  /**
   * XMLHttpRequest, since fetch does not report how much it has sent.
   * @param {string} method @param {string} route @param {Blob | object} [body]
   * @param {(sentBytes: number) => void} [progress]
   * @returns {Promise<any>}
   */
  #ask(method, route, body, progress) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      const abort = () => request.abort();
      let stall = progress && setTimeout(abort, STALL_MS);
      request.open(method, this.api + route);
      request.responseType = "json";
      request.setRequestHeader("X-CSRFToken", csrfToken());
      request.setRequestHeader("Content-Type", body instanceof Blob ? "application/octet-stream" : "application/json");
      request.upload.onprogress = ({ loaded }) => {
        clearTimeout(stall);
        stall = progress && setTimeout(abort, STALL_MS);
        progress?.(loaded);
      };
      request.onloadend = () => {
        clearTimeout(stall);
        this.#stop.signal.removeEventListener("abort", abort);
        const { status, response } = request;
        if (status >= 200 && status < 300) resolve(response);
        else reject(new Refusal(response?.detail ?? `The server answered ${status}. Choose the file again.`, status));
      };
      this.#stop.signal.addEventListener("abort", abort);
      request.send(body instanceof Blob ? body : JSON.stringify(body));
    });
  }
}

/**
 * Cameras reuse names and sizes, so the date and some of the contents (FNV-1a) tell files apart.
 * @param {File} file
 */
async function fingerprint(file) {
  let hash = 0x811c9dc5;
  for (const start of [0, Math.floor(file.size / 2), Math.max(file.size - SAMPLE_BYTES, 0)]) {
    const sample = new Uint8Array(await file.slice(start, start + SAMPLE_BYTES).arrayBuffer());
    for (const byte of sample) hash = Math.imul(hash ^ byte, 0x01000193);
  }
  return `${file.lastModified}-${hash >>> 0}`;
}
