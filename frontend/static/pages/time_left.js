// Says how long the workers will take, from how fast the count in [data-left] has fallen on this page.

const SHORTEST_WATCH_MS = 5000;

/** @type {{left: number, at: number} | null} Where the count first fell to, which leaves loading time out. */
let start = null;
let last = NaN;

/** @param {number} minutes */
function inWords(minutes) {
  if (minutes < 1) return "Under a minute";
  if (minutes < 1.5) return "About a minute";
  return minutes < 90 ? `About ${Math.round(minutes)} minutes` : `About ${(minutes / 60).toFixed(1)} hours`;
}

function estimate() {
  const left = Number(document.querySelector("[data-left]")?.getAttribute("data-left") ?? NaN);
  const said = document.getElementById("time-left");
  if (!said || Object.is(left, last)) return;
  const now = performance.now();
  if (!(left < last)) {
    start = null; // it has finished, or more was added
    said.textContent = "The time left will show here once a few more keyframes are ready.";
  } else if (!start) start = { left, at: now };
  else if (now - start.at >= SHORTEST_WATCH_MS) {
    const minutes = (left * (now - start.at)) / (start.left - left) / 60_000;
    said.textContent = `${inWords(minutes)} left, at the present speed.`;
  }
  last = left;
}

estimate();
new MutationObserver(estimate).observe(document.getElementById("preparing") ?? document.body, {
  subtree: true,
  childList: true,
  attributes: true,
});
