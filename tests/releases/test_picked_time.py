"""A share leaves out time that was labelled because of what happens in it."""

import polars as pl
import pytest

from movies.models import Keyframe
from pipeline.reopen import set_status
from releases.freeze import freeze_now
from tests.support.edits import Reviewer, label
from tests.support.scenes import LEFT, SIT, WALK, bare_movie, place_people, use_preset
from tests.support.whole_scenes import make_whole_scene, scene_movie


@pytest.fixture(params=["whole scene", "unchecked boxes"])
def timeline(request, project, cast):
    use_preset(project, "solo")
    project.groups.update(required=False)
    if request.param == "whole scene":
        return Reviewer(cast.admin, scene_movie(make_whole_scene(project), 20))
    return Reviewer(cast.admin, place_people(bare_movie(project, 20), [LEFT], "boxes"))


def walking(person, path="/api/projects/lab/exports/budget.csv"):
    """Seconds, share, coverage, and whether a note says what to do."""
    rows = pl.read_csv(person.client.get(path).getvalue()).filter(label="walk")
    note = pl.col("share_note").cast(str).str.contains("Settle the rest").fill_null(False)
    return rows.select("seconds", "share", "coverage", note).row(0)


def test_marked_bouts_have_no_share_until_the_rest_is_settled(timeline, cast):
    timeline.edit(label(0, 4, 8, add=[WALK]))
    timeline.edit(label(0, 8, 8, remove=[WALK]))  # its edge is dragged back

    for path in ("exports/budget.csv", "exports/corrected.csv"):
        assert walking(cast.researcher, f"/api/projects/lab/{path}") == (4, None, 0, True)
    assert walking(cast.researcher, "/p/lab/statistics/budget.csv") == (4, None, 0, True)
    page = cast.researcher.client.get("/p/lab/statistics/").text
    assert "No share yet" in page and "Settle the rest" in page

    settling = timeline.edit(label(0, 0, 3), label(0, 9, 19))
    assert walking(cast.researcher) == (4, pytest.approx(4 / 19.5, abs=1e-6), 1, False)
    timeline.undo(settling)
    assert walking(cast.researcher) == (4, None, 0, True)


def test_a_movie_settled_part_of_the_way_keeps_its_share(timeline, cast):
    timeline.edit(label(0, 4, 9, add=[WALK]))
    timeline.edit(label(0, 0, 3))

    assert walking(cast.researcher) == (6, pytest.approx(6 / 9.5, abs=1e-6), 0.5, False)


def test_going_from_label_to_label_keeps_the_share_until_a_gap_is_left(timeline, cast):
    timeline.edit(label(0, 1, 5, add=[WALK]), label(0, 6, 10, add=[SIT]))
    assert walking(cast.researcher) == (5, 0.5, 0.5, False)

    timeline.edit(label(0, 13, 14, add=[SIT]), label(0, 15, 15, add=[WALK]))
    assert walking(cast.researcher) == (6, None, 0, True)


def test_flagged_time_beside_a_bout_is_no_gap(timeline, cast):
    timeline.edit(label(0, 0, 9, add=[WALK]))
    set_status(timeline.movie, range(10_000, 20_000, 1000), Keyframe.Status.FLAGGED)

    assert walking(cast.researcher) == (9.5, 1, 0.5, False)


def test_the_queues_work_gives_the_share_beside_a_marked_bout_and_a_release_keeps_that(project, cast):
    use_preset(project, "solo")
    movie, task = place_people(bare_movie(project, 20)), cast.admin.next()
    cast.admin.send(task | {"items": task["items"][:5]}, {"yes": [SIT]})
    timeline = Reviewer(cast.admin, movie)
    timeline.edit(label(0, 4, 4, add=[WALK], remove=[SIT]))
    assert walking(cast.researcher) == (1, pytest.approx(1 / 4.5, abs=1e-6), 0.25, False)

    timeline.edit(label(0, 10, 15, add=[WALK]))
    freeze_now(project, "v1")

    seconds, share, _, noted = walking(cast.researcher, "/api/projects/lab/exports/budget.csv?release=v1")
    assert (seconds, share, noted) == (7, pytest.approx(1 / 4.5, abs=1e-6), True)
