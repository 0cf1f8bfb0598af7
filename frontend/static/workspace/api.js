const page = /** @type {Record<string, string>} */ (document.body.dataset);
const TIMEOUT_MS = 30000;
const KEPT_BYTES = 50_000_000;
let csrfToken = page.csrf;
/**
 * @type {Map<string, {body: Blob, type: string}>} The footage last used, by address. The browser may store none,
 * since the next person at this computer could read it.
 */
const kept = new Map();

/** The server understood the request and said no, so sending it again would not help. */
export class Refusal extends Error {
  status = 0;
}

/** Why requests are failing, if they are. It fires "change". */
export const connection = Object.assign(new EventTarget(), {
  /** @type {"" | "offline" | "signedOut" | "otherUser"} */
  trouble: "",
});

/**
 * Calls the queue's API: a POST if there is a body. Any error but a Refusal is worth retrying.
 * @param {string} route @param {object} [body]
 * @returns {Promise<any>}
 */
export async function call(route, body) {
  let trouble = /** @type {typeof connection.trouble} */ ("offline");
  try {
    let response = await send(route, body);
    if (response.status === 401 || response.status === 403) {
      const blocked = await rejoin();
      if (blocked) throw new Error((trouble = blocked));
      response = await send(route, body);
    }
    if (response.status >= 500 || [401, 408, 429].includes(response.status))
      throw new Error(response.statusText);
    const result = response.status === 204 ? null : await response.json();
    trouble = "";
    if (!response.ok) throw Object.assign(new Refusal(result.detail), { status: response.status });
    return result;
  } finally {
    if (connection.trouble !== trouble) {
      connection.trouble = trouble;
      connection.dispatchEvent(new Event("change"));
    }
  }
}

/**
 * Tells the server something that can be lost without harm, even as the page closes.
 * @param {string} route @param {string[]} tasks
 */
export function notify(route, tasks) {
  if (tasks.length) notifyWith(route, { tasks });
}

/** @param {string} route @param {object} body */
export function notifyWith(route, body) {
  send(route, body, { keepalive: true }).catch(() => {});
}

/** Whether the page says at its top that it may no longer be seen; see pages/access.js. */
export function hasLostAccess() {
  return Boolean(document.getElementById("loss"));
}

/**
 * Repeats `attempt` until it succeeds or is refused.
 * @template T
 * @param {() => Promise<T>} attempt
 */
export async function persist(attempt) {
  for (let wait = 250; ; wait = Math.min(wait * 2, 4000)) {
    try {
      if (!hasLostAccess()) return await attempt();
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}

/**
 * Fetches footage, for as long as it takes. A Refusal says that it is gone.
 * @template T
 * @param {string} url @param {AbortSignal} signal @param {(response: Response) => Promise<T>} read
 */
export function download(url, signal, read) {
  return persist(async () => {
    if (signal.aborted) throw new Refusal();
    const footage = kept.get(url) ?? (await fetchFootage(url, signal));
    kept.delete(url);
    kept.set(url, footage);
    let room = KEPT_BYTES;
    for (const [address, { body }] of [...kept].reverse()) if ((room -= body.size) < 0) kept.delete(address);
    return read(new Response(footage.body, { headers: { "Content-Type": footage.type } }));
  });
}

/** @param {string} url @param {AbortSignal} signal */
async function fetchFootage(url, signal) {
  const response = await fetch(url, { signal });
  const type = response.headers.get("Content-Type") ?? "";
  if (response.status === 404) throw new Refusal();
  if (!response.ok || type.startsWith("text/html")) throw new Error();
  return { body: await response.blob(), type };
}

/** @param {string} route @param {object} [body] @param {RequestInit} [options] */
function send(route, body, options) {
  return fetch(page.api + route, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
    ...options,
  });
}

/**
 * Every sign-in voids the CSRF token. A new one is taken only from a page served to the same user, and
 * never from the cookie, so this tab cannot act as whoever signs in next.
 */
async function rejoin() {
  const response = await fetch(location.href, { cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (response.status >= 500 || response.status === 429) return "offline";
  if (response.redirected) return "signedOut";
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").body.dataset;
  if (fresh.user !== page.user || !fresh.csrf) return "otherUser";
  csrfToken = fresh.csrf;
  return "";
}
