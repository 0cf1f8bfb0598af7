"""How soon a long movie's page opens, seeks and shows an edit, in Chromium, beside a bare video element."""

import json
import random
import shutil
from pathlib import Path

import click
import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from movies.cutting import CutPlan, cut
from movies.plans import PART_MS
from movies.video.containers import opened, picture_stream
from movies.windows import clock
from tests.support.harness import running, scratch_site
from tests.support.tracks import read_sequences

INDIVIDUALS = 20
OPENINGS = 5
THINKING_MS = 400

# `painted` gives the time once a frame has been painted in which a condition holds, and how many frames that
# took. A message that is posted in an animation frame arrives after that frame's paint.
PROBES = """
window.painted = async (holds) => {
    let frames = 0;
    do frames += 1, await new Promise(requestAnimationFrame); while (!holds());
    const { port1, port2 } = new MessageChannel();
    await new Promise((resolve) => ((port1.onmessage = resolve), port2.postMessage(null)));
    port1.close();
    return { at: performance.now(), frames };
};
window.shown = () => document.querySelector(".picture[aria-busy=false]:has(video:not([hidden])) .box");
window.drawn = () => document.querySelector(".timeline[aria-busy=false] .bout");
window.editable = () => document.querySelector(".edge");
window.afterKey = (key, holds) => (window.measured = new Promise((resolve) => {
    const watch = async (event) => {
        if (event.key !== key) return;
        removeEventListener("keydown", watch);
        await new Promise((next) => setTimeout(next)); // by when the page has asked for its frame
        const { at, frames } = await painted(holds);
        resolve({ ms: at - event.timeStamp, frames });
    };
    addEventListener("keydown", watch);
}), null);
if (location.pathname.includes("/movies/")) window.usable = painted(() => shown() && drawn() && editable());
"""
# A browser's own way to show a moment, from the clip of the part that holds it.
BARE_SEEK = """async ([url, seconds]) => {
    const video = (window.bare ??= document.body.appendChild(document.createElement("video")));
    const began = performance.now();
    Object.assign(video, { src: url, currentTime: seconds });
    const { at } = await painted(() => !video.seeking && video.readyState >= video.HAVE_CURRENT_DATA);
    return at - began;
}"""
WATCH_EDIT = """() => {
    const lane = () => document.querySelector(".lane.chosen").innerHTML;
    const before = lane();
    afterKey("1", () => lane() !== before);
}"""


def make_project(video: Path, lengths: list[float]) -> tuple[str, list[int]]:
    """Returns a reviewer's session cookie, and the id of a movie for each length in hours."""
    from benchmarks.long_movie import long_movie
    from projects.new_project import create_project
    from tests.support.scenes import Person

    footage = next(cut(video, CutPlan()))
    if footage.end_ms < PART_MS:
        raise click.ClickException("The footage must last at least ten seconds.")
    project = create_project("lab", preset="solo", gold_share=0)
    project.labels.filter(shortcut="1").update(shortcut="")
    project.labels.filter(name="answer phone").update(shortcut="1")  # nobody has it yet
    movies = [long_movie(project, hours, INDIVIDUALS, footage).pk for hours in lengths]
    with opened(video) as container:
        stream = picture_stream(container)
        project.movies.update(
            width=stream.cctx.width, height=stream.cctx.height, fps=float(stream.guessed_rate or 25)
        )
    return Person(project, "reviewer", "reviewer").client.cookies["sessionid"].value, movies


def open_page(browser: Browser, url: str, session: str, path: str) -> Page:
    """With an empty cache."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": url}])
    page.add_init_script(PROBES)
    page.goto(url + path)
    return page


def timed_key(page: Page, key: str, watch: str) -> dict[str, float]:
    page.evaluate(watch)
    page.wait_for_timeout(THINKING_MS)
    page.keyboard.press(key)
    return page.evaluate("measured")


def seek(page: Page, time_ms: int) -> float:
    """From Enter on a typed time until its picture and boxes are painted."""
    page.keyboard.press("Shift+G")
    page.keyboard.type(clock(time_ms))
    return timed_key(page, "Enter", "afterKey('Enter', shown)")["ms"]


def spread(name: str, values: list[float]) -> dict[str, float]:
    return {f"{name}_median": float(np.median(values)), f"{name}_p95": float(np.percentile(values, 95))}


def measure(video: Path, hours: float, long_hours: float, seeks: int, edits: int) -> dict[str, float]:
    figures: dict[str, float] = {}
    with scratch_site():
        session, (movie, long) = make_project(video, [hours, long_hours])
        with running("serve") as site, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            openings: dict[int, list[float]] = {movie: [], long: []}
            for turn in range(OPENINGS):
                for suffix, each in (("", movie), ("_long", long)):
                    page = open_page(browser, site.url, session, f"/p/lab/movies/{each}/?t={100 * turn}")
                    openings[each].append(page.evaluate("usable")["at"])
                    figures[f"open_ms{suffix}"] = float(np.median(openings[each]))
                    if turn == OPENINGS - 1:
                        zoomed = timed_key(page, "Shift+A", "afterKey('A', drawn)")
                        figures[f"whole_movie_ms{suffix}"] = zoomed["ms"]
                    page.close()

            draw = random.Random(0)
            times = [draw.randrange(int(hours * 3_600_000)) for _ in range(seeks)]
            page = open_page(browser, site.url, session, f"/p/lab/movies/{movie}/?individual=0")
            page.evaluate("usable")
            figures |= spread("seek_ms", [seek(page, time_ms) for time_ms in times])
            shown = []
            for time_ms in times[:edits]:
                seek(page, time_ms)
                page.wait_for_function("() => drawn()")
                shown.append(timed_key(page, "1", WATCH_EDIT))
                page.keyboard.press("1")  # which ends the bout, and sends it
                page.locator("#saving[data-state=saved]").wait_for()
            for unit in ("ms", "frames") if shown else ():
                figures |= spread(f"edit_{unit}", [each[unit] for each in shown])

            page.goto(f"{site.url}/account/")
            bare = []
            for time_ms in times:
                start_ms = time_ms // PART_MS * PART_MS
                clip = f"/media/movies/{movie}/{start_ms}-{start_ms + PART_MS}.mp4"
                page.wait_for_timeout(THINKING_MS)
                bare.append(page.evaluate(BARE_SEEK, [clip, (time_ms - start_ms) / 1000]))
            figures |= spread("bare_video_seek_ms", bare)
    return figures


@click.command(help=__doc__)
@click.argument("video", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--hours", default=2.0, type=click.FloatRange(0.2, 48), help="The movie that is timed.")
@click.option("--long-hours", default=10.0, type=click.FloatRange(0.2, 48), help="One that is only opened.")
@click.option("--seeks", default=60, type=click.IntRange(1))
@click.option("--edits", default=20, type=click.IntRange(0))
@click.option("--json", "as_json", is_flag=True)
def main(video: Path | None, hours: float, long_hours: float, seeks: int, edits: int, as_json: bool) -> None:
    if long_hours <= hours:
        raise click.ClickException("--long-hours must be more than --hours.")
    video = video or next(each.video for each in read_sequences() if each.name == "MOT16-09")
    figures = measure(video, hours, long_hours, seeks, edits)
    if as_json:
        click.echo(json.dumps(figures, indent=2))
        return
    for name, value in figures.items():
        click.echo(f"{name:30}{value:10.1f}")


if __name__ == "__main__":
    main()
