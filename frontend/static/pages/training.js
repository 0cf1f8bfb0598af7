// Shows what the checks find while a run is being chosen.

import { byId } from "../workspace/dom.js";
import { fetchPage } from "./access.js";

const PAUSE_MS = 250;

const form = document.getElementById("new-run");
let turn = 0;
let timer = 0;

/** @param {HTMLFormElement} form */
async function check(form) {
  const mine = ++turn;
  const fields = [...new FormData(form)].filter(([name]) => name !== "csrfmiddlewaretoken");
  const query = new URLSearchParams(fields.map(([name, value]) => [name, String(value)]));
  const findings = byId("findings");
  findings.ariaBusy = "true";
  const page = await fetch(`${form.dataset.check}?${query}`, { redirect: "error" })
    .then((response) => (response.ok ? response.text() : ""))
    .catch(() => ""); // pressing Train checks too
  if (mine !== turn) return;
  if (!page) fetchPage(); // which says why, if the login or the project has gone
  findings.ariaBusy = "false";
  findings.replaceChildren(...new DOMParser().parseFromString(page, "text/html").body.childNodes);
}

if (form instanceof HTMLFormElement) {
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(check, PAUSE_MS, form);
  });
  // By then, going back to this page has put its fields as they were.
  addEventListener("pageshow", () => check(form));
}
