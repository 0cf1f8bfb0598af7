"""Watching a movie on its page, in a browser."""

import re
from fractions import Fraction

import pytest
from playwright.sync_api import expect

from detection.models import Individual
from movies.models import Movie
from tests.frontend.movie_page import Watcher
from tests.support.scenes import LEFT, RIGHT, SIT, STAND, TALK, WALK, bare_movie, cut_movie, place_people
from tests.support.settled import settle
from tests.support.videos import make_video
from tests.support.whole_scenes import make_whole_scene, scene_movie
from tests.training.finished import finished_prediction, finished_run

# Notes the time of each frame that is presented.
RECORD = """() => {
    const video = document.querySelector("#player video");
    Object.assign(window, { presented: [] });
    const note = (_, { mediaTime }) => (presented.push(mediaTime), video.requestVideoFrameCallback(note));
    video.requestVideoFrameCallback(note);
}"""
BUFFERED = """() => {
    const { buffered } = document.querySelector("#player video");
    return Array.from({ length: buffered.length }, (_, at) => [buffered.start(at), buffered.end(at)]);
}"""


def walking(time_ms):
    left = time_ms / 40_000
    return {0: (left, 0.2, left + 0.2, 0.9)} | ({1: RIGHT} if time_ms < 6000 else {})


def doings(person, time_ms):
    if person == 1:
        return None if time_ms >= 4000 else [SIT]
    return [WALK] + [TALK] * (2000 <= time_ms <= 4000) if time_ms < 12_000 else []


@pytest.fixture
def movie(project, tmp_path):
    video = make_video(tmp_path / "yard.mp4", 23, Fraction(30_000, 1001), sound=True)
    movie = settle(place_people(cut_movie(project, video), walking), doings)
    Individual.objects.create(movie=movie, person=0, name="<b>Ada</b>")
    return movie


def test_a_researcher_seeks_steps_and_plays_with_boxes_on_the_right_frame(
    live_server, page, cast, movie, accessibility_faults
):
    watcher = Watcher(page, live_server, cast.researcher, movie, "?t=3&individual=1")
    assert (watcher.frame(), watcher.left_of(0)) == (89, pytest.approx(3 / 40))
    expect(page.locator(".box[data-person='0']")).to_have_text(re.compile("<b>Ada</b>walk.*talk"))
    expect(page.locator(".lane.chosen")).to_have_attribute("data-person", "1")
    assert watcher.bouts() == [
        "sit, 0:00 to 0:03.5",
        "talk to (e.g., self, a person, a group), 0:01.5 to 0:04.5",
        "walk, 0:00 to 0:11.5",
    ]
    rows = page.locator(".lane[data-person='0'] .bout").evaluate_all("all => all.map((b) => b.offsetTop)")
    assert len(set(rows)) == 2
    expect(page.locator(".lane[data-person='1'] .unsettled")).to_have_count(1)
    expect(page.locator(".edge")).to_have_count(0)
    assert not accessibility_faults(page)

    page.locator(f".bout[data-label='{TALK}']").click()
    expect(page.locator("#movie-downloads [name=start]")).to_have_value("0:01.5")
    expect(page.locator("#movie-downloads [name=end]")).to_have_value("0:04.5")

    watcher.go_to("0:20.5")
    assert (watcher.frame(), watcher.left_of(0)) == (614, pytest.approx(614 * 1.001 / 30 / 40, abs=1e-4))
    page.wait_for_url(re.compile(r"t=20\.5&"))
    watcher.go_to("soon")
    expect(page.locator("#toast")).to_contain_text("is not a time")
    watcher.press("Escape", "<", "ArrowLeft")
    expect(watcher.time).to_have_value("0:10.000")
    frames = []
    for key in [",", ".", ".", ",", ","]:  # frame 299 is in two parts
        watcher.press(key)
        frames.append(watcher.frame())
    assert frames == [298, 299, 300, 299, 298]

    watcher.press("+", "+", "+")
    page.keyboard.press("Space")
    page.locator("[data-playing=true]").wait_for()
    page.locator("[data-playing=false]").wait_for()
    watcher.wait()
    assert watcher.frame() == 688
    start, end = page.evaluate(BUFFERED)[-1]
    assert start < 10 and end >= 22.9  # with no gap in picture or sound
    assert page.locator("video").evaluate("video => !video.muted && video.webkitAudioDecodedByteCount > 0")


def test_footage_that_is_flagged_goes_from_an_open_page_and_playing_passes_over_it(
    live_server, page, cast, movie
):
    watcher = Watcher(page, live_server, cast.annotators[0], movie, "?t=5")
    assert watcher.bouts() == [] and page.locator(".chip").count() == 0
    movie.keyframes.filter(time_ms__in=[5000, 6000]).update(status="flagged")
    movie.keyframes.filter(time_ms=7000).update(status="excluded")
    expect(page.locator(".absence")).to_contain_text("Flagged footage is hidden")
    expect(page.locator("video")).to_be_hidden()
    expect(page.locator(".box")).to_have_count(0)
    expect(page.locator(".area .cover")).to_have_text(["⚑ Flagged", "✕ Excluded"])

    watcher.go_to("4.49")
    assert watcher.frame() == 134
    watcher.go_to("4")
    page.evaluate(RECORD)
    page.keyboard.press("Space")
    page.wait_for_function("() => presented.at(-1) > 7.6")
    assert not [time for time in page.evaluate("presented") if 4.5 <= time < 7.5]


def test_a_long_movie_with_no_video_zooms_out_to_exact_bouts_and_shows_a_prediction(
    live_server, page, project, cast
):
    movie = place_people(bare_movie(project, 500), lambda time_ms: {time_ms // 5000: LEFT})
    settle(movie, lambda person, time_ms: [WALK] if time_ms == 451_000 else [])
    Movie.objects.filter(pk=movie.pk).update(
        sha256="", cut_to_ms=0, width=0, duration_ms=None, fully_cut=False
    )
    tube = {"person_id": 3, "action_id": STAND, "boxes": [[second, *RIGHT, 0.9] for second in (0, 1)]}
    prediction = finished_prediction(finished_run(project, None), movie, [tube])

    watcher = Watcher(page, live_server, cast.researcher, movie, f"?prediction={prediction.pk}")
    expect(page.locator(".absence")).to_contain_text("no footage")
    expect(page.locator(".box.model")).to_have_text("Model: 3stand")
    assert page.locator(".lane[data-person='0']").count() == 1

    watcher.press("Shift+A")
    expect(page.locator(".lane > span").last).to_have_text("Model: 3")
    assert page.locator(".lane").count() <= 3  # a hundred tracklets share them
    assert watcher.bouts() == ["stand, 0:00 to 0:01.5, by a model", "walk, 7:30.5 to 7:31.5"]
    page.locator(".bout[data-of='90']").click()
    watcher.press("z", "z", "z", "z")
    assert watcher.bouts(".lane.chosen") == ["walk, 7:30.5 to 7:31.5"]


def test_a_whole_scene_has_labels_on_its_picture_and_no_boxes(live_server, page, project, cast):
    movie = scene_movie(make_whole_scene(project, "Hen", "Chick"), 5)
    settle(movie, lambda person, time_ms: [WALK] * person)
    Movie.objects.filter(pk=movie.pk).update(cut_to_ms=0, fully_cut=False)
    Watcher(page, live_server, cast.researcher, movie)
    expect(page.locator(".listed p")).to_have_text(["Chickwalk"])
    expect(page.locator(".lane > span")).to_have_text(["Chick", "Hen"])
    expect(page.locator(".box")).to_have_count(0)
