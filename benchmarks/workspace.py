"""How soon the next task is ready, how much script loads, and whether memory grows, in Chromium."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np
from playwright.sync_api import CDPSession, Page, sync_playwright

from tests.support.harness import running, scratch_site
from tests.support.tracks import read_sequences

ADDED_DELAY_MS = 100
# The page fetches one task ahead in this time. The paper's annotators took about 20 s.
THINKING_MS = 1000
WARM_UP = 50

# From the key's own time stamp until a frame has been painted in which the next task's still is
# complete and its clip can play. A message posted in an animation frame arrives after that frame's paint.
WATCH_NEXT_TASK = """() => {
    const task = () => document.querySelector(".screen")?.dataset.task;
    const before = task();
    const ready = () => task() !== before && document.querySelector(".screen img")?.naturalWidth
        && document.querySelector(".screen video").readyState >= HTMLMediaElement.HAVE_FUTURE_DATA;
    window.nextTask = new Promise((resolve) => {
        const watch = async (event) => {
            if (event.key !== "Enter") return;
            removeEventListener("keydown", watch, true);
            do await new Promise(requestAnimationFrame); while (!ready());
            const { port1, port2 } = new MessageChannel();
            port1.onmessage = () => {
                port1.close();
                resolve(performance.now() - event.timeStamp);
            };
            port2.postMessage(null);
        };
        addEventListener("keydown", watch, true);
    });
}"""


def make_project(tasks: int) -> str:
    """Real 720p footage, with enough people for one-keyframe tasks. Returns an annotator's session cookie."""
    from projects.new_project import create_project
    from tests.support.scenes import Person, cut_movie, place_people

    project = create_project("lab", preset="paper", gold_share=0)
    [sequence] = (each for each in read_sequences() if each.name == "MOT16-09")
    movie = cut_movie(project, sequence.video)
    people = tasks // movie.keyframes.count() + 1
    place_people(movie, [(0.8 * n / people, 0.3, 0.8 * n / people + 0.1, 0.8) for n in range(people)])
    return Person(project, "annotator", "annotator").client.cookies["sessionid"].value


@contextmanager
def open_page(url: str, session: str) -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": url}])
        page.goto(f"{url}/p/lab/label/")
        page.locator(".screen").wait_for()
        yield page


def answer(page: Page, thinking_ms: int) -> float:
    """Labels the task on screen. Returns the milliseconds from the submitting key until the next is ready."""
    page.keyboard.press("1")
    page.evaluate(WATCH_NEXT_TASK)
    page.wait_for_timeout(thinking_ms)
    page.keyboard.press("Enter")
    return page.evaluate("nextTask")


def script_bytes(page: Page) -> int:
    """Uncompressed, with the keymap."""
    loaded = page.evaluate("performance.getEntriesByType('resource').map((entry) => entry.toJSON())")
    return sum(entry["decodedBodySize"] for entry in loaded if Path(entry["name"]).suffix in (".js", ".json"))


def memory(tools: CDPSession) -> np.ndarray:
    """The heap in MB, and the number of DOM nodes, after collecting garbage."""
    tools.send("HeapProfiler.collectGarbage")
    return np.array(
        [tools.send("Runtime.getHeapUsage")["usedSize"] / 1e6, tools.send("Memory.getDOMCounters")["nodes"]]
    )


def measure(timed: int, tasks: int) -> dict[str, float]:
    with scratch_site():
        session = make_project(WARM_UP + tasks + 2 * timed + 2)
        with running("serve") as site, open_page(site.url, session) as page:
            tools = page.context.new_cdp_session(page)
            figures: dict[str, float] = {"script_bytes": script_bytes(page)}
            tools.send("Network.enable")
            for suffix, delay_ms in (("_delayed", ADDED_DELAY_MS), ("", 0)):
                conditions = {"latency": delay_ms, "downloadThroughput": -1, "uploadThroughput": -1}
                tools.send("Network.emulateNetworkConditions", {"offline": False, **conditions})
                waits = [answer(page, THINKING_MS) for _ in range(timed)]
                figures[f"next_task_ms_median{suffix}"] = float(np.median(waits))
                figures[f"next_task_ms_p95{suffix}"] = float(np.percentile(waits, 95))
            tools.send("Network.disable")

            readings = []
            for batch in (WARM_UP, tasks):
                for _ in range(batch):
                    answer(page, 0)
                page.wait_for_timeout(THINKING_MS)
                readings.append(memory(tools))
            figures["heap_growth_mb"], figures["dom_node_growth"] = (readings[1] - readings[0]).tolist()
    return figures


@click.command(help=__doc__)
@click.option("--timed", default=60, type=click.IntRange(1), help="Tasks to time, with and without delay.")
@click.option("--tasks", default=1000, type=click.IntRange(1), help="Tasks to watch memory over.")
@click.option("--json", "as_json", is_flag=True)
def main(timed: int, tasks: int, as_json: bool) -> None:
    figures = measure(timed, tasks)
    if as_json:
        click.echo(json.dumps(figures, indent=2))
        return
    for name, value in sorted(figures.items()):
        click.echo(f"{name:30}{value:10.2f}")


if __name__ == "__main__":
    main()
