// Signing out also closes what the browser's other tabs show, and what Back would bring out of its memory.

const STAMP = "tercet-signed-out";
const before = localStorage.getItem(STAMP);

function leaveIfSignedOut() {
  if (localStorage.getItem(STAMP) === before || document.body.dataset.user === "") return;
  location.replace(`/login/?next=${encodeURIComponent(location.pathname + location.search)}`);
}

document.addEventListener("submit", ({ target: form }) => {
  if (form instanceof HTMLFormElement && form.getAttribute("action") === "/logout/")
    localStorage.setItem(STAMP, String(Date.now()));
});
addEventListener("storage", leaveIfSignedOut);
addEventListener("pageshow", ({ persisted }) => persisted && leaveIfSignedOut());
