// Asks for this page again, and says so at its top when the page, or the right to see it, has gone.

import { byId, h } from "../workspace/dom.js";

/** @typedef {"signedOut" | "otherUser" | "forbidden" | "gone"} Loss */

const signIn = `/login/?next=${encodeURIComponent(location.pathname + location.search)}`;
/** @type {Record<Loss, [string, Record<string, string>, string]>} */
const NOTICES = {
  // In a new tab, so that an upload in this one can carry on.
  signedOut: ["You have been signed out.", { href: signIn, target: "_blank" }, "Sign in again"],
  otherUser: ["Someone else has signed in with this browser.", { href: "/" }, "Go to their start page"],
  forbidden: ["Your role has changed, and no longer allows this page.", { href: "/" }, "Go to the start page"],
  gone: ["This has been deleted, or you are no longer in its project.", { href: "/" }, "Go to the start page"],
};

/**
 * With neither a page nor a loss, the server may be restarting.
 * @returns {Promise<{page?: Document, loss?: Loss}>}
 */
export async function fetchPage() {
  let response, page;
  try {
    response = await fetch(location.href);
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    return {};
  }
  if (!response.ok && ![403, 404].includes(response.status)) return {};
  const loss = lossIn(response, page);
  announce(loss);
  return loss ? { loss } : { page };
}

/** @param {Response} response @param {Document} page @returns {Loss | undefined} */
function lossIn(response, page) {
  const { user } = page.body.dataset;
  if (!user) return "signedOut";
  if (user !== document.body.dataset.user) return "otherUser";
  if (response.status === 403) return "forbidden";
  return response.status === 404 ? "gone" : undefined;
}

/** @param {Loss | undefined} loss */
function announce(loss) {
  const shown = document.getElementById("loss");
  if (shown?.dataset.loss === loss) return;
  shown?.remove();
  if (!loss) return;
  const [cause, link, onward] = NOTICES[loss];
  const attributes = { id: "loss", class: "notice error", role: "alert", "data-loss": loss };
  byId("content").prepend(h("p", attributes, `${cause} What you see below is out of date. `, h("a", link, onward), "."));
}

/** Signing in again voids the CSRF token of every form on the page. @param {Document} page */
export function renewTokens(page) {
  for (const input of tokensIn(document)) input.value = tokensIn(page)[0].value;
}

export function csrfToken() {
  return tokensIn(document)[0].value;
}

/** The form that signs out always has one. @param {Document} page */
function tokensIn(page) {
  return /** @type {NodeListOf<HTMLInputElement>} */ (page.querySelectorAll("input[name=csrfmiddlewaretoken]"));
}
