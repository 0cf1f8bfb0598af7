// What outlives the page, per user and project. Each record has a key of its own, so tabs never
// overwrite each other's.

const prefix = `tercet:${document.body.dataset.user}:${document.body.dataset.project}:`;

/** @param {string} name @param {unknown} value */
export function write(name, value) {
  localStorage.setItem(prefix + name, JSON.stringify(value));
}

/** @param {string} name */
export function read(name) {
  return JSON.parse(localStorage.getItem(prefix + name) ?? "null");
}

/** @param {string} name */
export function erase(name) {
  localStorage.removeItem(prefix + name);
}

/** @param {string} kind Every record whose name is `kind:…`. */
export function readAll(kind) {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(`${prefix}${kind}:`));
  return keys.map((key) => read(key.slice(prefix.length))).filter(Boolean);
}

/** A random UUID. Browsers withhold `crypto.randomUUID` from sites on plain HTTP. */
export function newKey() {
  const digit = () => (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16);
  return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, digit);
}

/**
 * Makes this the one working tab. Two would release each other's leases and edit the same draft.
 * @param {() => void} onLost Called when another tab takes over.
 */
export function claimTab(onLost) {
  const tab = newKey();
  write("tab", tab);
  addEventListener("storage", (event) => {
    if (event.key === `${prefix}tab` && read("tab") !== tab) onLost();
  });
}
