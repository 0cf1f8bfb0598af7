/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/**
 * Makes an element. Text is never parsed as HTML.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes | Child | Child[]} [first] Its attributes if it has any, and otherwise its first child.
 * @param {...(Child | Child[])} children
 */
export function h(tag, first, ...children) {
  const attributes = first?.constructor === Object ? first : {};
  if (attributes !== first) children.unshift(/** @type {Child} */ (first));
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("aria-") ? value !== undefined : value !== undefined && value !== false) {
      setAttribute(element, name, String(value));
    }
  }
  element.append(...present(children));
  return element;
}

/**
 * Gives `parent` these children, changing in place those that it has, so that focus, scrolling and a
 * half-made click all survive.
 * @param {Element} parent
 * @param {...(Child | Child[])} children
 */
export function patch(parent, ...children) {
  const wanted = present(children).map((child) => (typeof child === "string" ? new Text(child) : child));
  wanted.forEach((fresh, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(fresh);
    else if (old.isEqualNode(fresh)) return;
    else if (old instanceof HTMLElement && fresh instanceof HTMLElement && old.tagName === fresh.tagName) {
      for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of fresh.attributes) setAttribute(old, name, value);
      patch(old, [...fresh.childNodes]);
    } else old.replaceWith(fresh);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Record<string, unknown>} names The classes to keep are those with a true value. */
export function classes(names) {
  return Object.keys(names)
    .filter((name) => names[name])
    .join(" ");
}

/** @param {(Child | Child[])[]} children */
function present(children) {
  return /** @type {(Node | string)[]} */ (children.flat().filter(Boolean));
}

/** @param {HTMLElement} element @param {string} name @param {string} value */
function setAttribute(element, name, value) {
  // The content security policy refuses style attributes, but allows the style object.
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name, value);
}
