import { connection } from "./api.js";
import { byId, h, patch } from "./dom.js";
import { count } from "./words.js";

const TROUBLES = {
  offline: "The server cannot be reached. Trying again.",
  signedOut: "You have been signed out.",
  otherUser: "This browser is no longer signed in as you, or you have left the project.",
};

/**
 * Says in #saving whether all work has reached the server, and in #troubles why not.
 * @param {number} unsent @param {string} noun What one piece of work is. @param {HTMLElement[]} refusals
 */
export function showSaving(unsent, noun, refusals) {
  const { trouble } = connection;
  const waiting = count(unsent, noun);
  const state = refusals.length ? "refused" : !unsent ? "saved" : trouble ? "unsent" : "sending";
  const words = {
    refused: "! Not saved",
    saved: "✓ All saved",
    unsent: `! ${waiting} unsent`,
    sending: "Saving…",
  };
  byId("saving").dataset.state = state;
  patch(byId("saving"), words[state]);
  const back = new URLSearchParams({ next: location.pathname + location.search });
  patch(
    byId("troubles"),
    trouble &&
      h(
        "p",
        `${TROUBLES[trouble]} `,
        unsent > 0 && `${waiting} kept in this browser will be sent as soon as possible. `,
        trouble !== "offline" && h("a", { href: `${document.body.dataset.login}?${back}` }, "Sign in"),
      ),
    refusals,
  );
}
