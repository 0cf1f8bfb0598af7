import csv
import re
from xml.etree import ElementTree

import pytest

from evaluation.models import Mistake
from pipeline.doubts import send_back
from pipeline.ingest.intake import delete_movie
from pipeline.reopen import set_status
from tests.evaluation.uploads import as_file, scored
from tests.frontend.quality_pages import stills, text_of
from tests.releases.helpers import exported
from tests.support.scenes import LEFT, RIGHT, SIT, STAND, TALK, drain


def send(person, **which):
    return person.client.post(f"/p/lab/scores/mistakes/{Mistake.objects.get(**which).pk}/send/", follow=True)


def table(person, path):
    return list(csv.reader(person.client.get(f"/p/lab/{path}").text.splitlines()))


def test_a_scores_page_has_every_measure_and_its_mistakes(release, cast):
    page = f"scores/{scored(cast.researcher, release='v1')['id']}/"

    text = text_of(cast.researcher, page)

    assert "Frame-mAP at IoU 0.5 58.3% 95% interval:" in text
    assert "whatever the action 75.0%" in text
    assert "Upper bound through true links" in text and "Linked detections" in text
    assert "stand · score 0.900 Labelled: sit." in text
    assert "sit · score 0.500 No true box" in text
    assert stills(cast.researcher.client.get(f"/p/lab/{page}classes/{SIT}/")) == [
        "park at 0:02",
        "park at 0:01",
    ]
    assert [row[:3] for row in table(cast.researcher, f"{page}classes.csv")[1:]] == [
        ["stand", "12", "0.6667"],
        ["sit", "11", "0.5"],
    ]
    assert cast.researcher.client.get(f"/p/lab/{page}classes/{TALK}/").status_code == 404


def test_mistakes_sent_back_reach_people_and_never_change_the_release(release, cast, tmp_path):
    page = f"scores/{scored(cast.researcher, release='v1')['id']}/"
    frozen = exported(tmp_path / "before", "--release", "v1")

    for confidence in (0.9, None, 0.5):
        send(cast.researcher, confidence=confidence)

    waiting = text_of(cast.researcher, page)
    assert (waiting.count("Waiting for a reviewer"), waiting.count("waiting for a recheck")) == (2, 1)
    assert [item["reason"] for item in cast.admin.do(STAND, review=True)["items"]] == [
        "A model saw “stand” here (score 0.90).",
        "A model missed “sit” here.",
    ]
    (item,) = cast.annotators[0].do(expect="boxes")["items"]
    assert item["reason"] == "A model saw “sit” on the right, where nobody had a box (score 0.50)."

    done = text_of(cast.researcher, page)
    assert (done.count("Looked at Now: stand."), done.count("Looked at Nobody has a box")) == (2, 1)
    assert cast.admin.next(review=True) is None
    assert exported(tmp_path / "after", "--release", "v1") == frozen


@pytest.mark.parametrize(
    ("lose", "words"),
    [
        (lambda movie: delete_movie(movie.pk), "Its movie has been deleted."),
        (lambda movie: movie.keyframes.update(has_still=False), "There is no footage of it yet."),
        (lambda movie: movie.keyframes.update(status="flagged"), "Its keyframe has been flagged."),
    ],
)
def test_mistakes_without_footage_say_why_and_cannot_be_sent(release, project, cast, lose, words):
    earlier = scored(cast.researcher, release="v1")["id"]
    lose(project.movies.get(name="park"))

    for score in (earlier, scored(cast.researcher, release="v1")["id"]):
        text = text_of(cast.researcher, f"scores/{score}/")
        assert (text.count(words), "Send back for review" in text) == (3, False)
    assert 'role="alert"' in send(cast.researcher, score=earlier, confidence=0.9).text
    assert not Mistake.objects.filter(sent_back=True).exists()


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (("<b>", 0, *LEFT, SIT, 1), "nothing in the file can count No detection's video id is in"),
        (("yard", "<b>", *LEFT, SIT, 1), "Not scored. run 7.csv, line 1:"),
    ],
)
def test_the_page_says_what_is_wrong_with_a_file(release, cast, row, words):
    page = cast.researcher.client.post("/p/lab/scores/", {"file": as_file([row]), "split": "val"}).url
    drain("labels")

    assert words in text_of(cast.researcher, page.removeprefix("/p/lab/"))
    assert "<b>" not in cast.researcher.client.get(page).text


def test_statistics_follow_the_project_and_a_release_keeps_its_own(release, project, cast):
    def sizes(query=""):
        rows = table(cast.researcher, f"statistics/classes.csv?{query}")
        return {name: int(labels) for name, _, labels, _ in rows[1:] if labels != "0"}

    assert "Movies3 Keyframes8 Boxes7 Labels10 Tracklets3" in text_of(cast.researcher, "statistics/")
    project.movies.get(name="hall").delete()

    assert re.search("Computed (now|.* ago), on .* Labels4", text_of(cast.researcher, "statistics/"))
    assert sizes() == sizes("release=v1&split=val") == {"sit": 2, "stand": 2}
    assert sizes("release=v1")["stand"] == 5
    assert table(cast.researcher, "statistics/people_per_keyframe.csv")[1:] == [
        ["0", "1", "0.2"],
        ["1", "4", "0.8"],
    ]
    assert ["30–40%", "2"] in table(cast.researcher, f"statistics/widths.csv?label={SIT}")
    assert "No label is settled in the test split" in text_of(cast.researcher, "statistics/?split=test")
    assert cast.researcher.client.get("/p/lab/statistics/?release=v9").status_code == 404


def test_every_chart_can_be_drawn_of_an_empty_project(cast):
    assert "No label is settled yet" in text_of(cast.researcher, "statistics/")
    for name in ("classes", "boxes", "tracklet_lengths", "together"):
        chart = cast.researcher.client.get(f"/p/lab/statistics/{name}.svg")
        assert ElementTree.fromstring(chart.content).tag.endswith("svg")


def test_a_card_stops_waiting_once_the_missing_box_is_drawn(release, cast):
    page = f"scores/{scored(cast.researcher, release='v1')['id']}/"
    send(cast.researcher, confidence=0.5)
    task = cast.admin.next()

    drawn = cast.admin.send(task, {"boxes": [{"box": RIGHT}]})

    assert drawn.status_code == 200, drawn.content
    text = text_of(cast.researcher, page)
    assert "aiting for" not in text
    assert "Looked at Someone has a box there, whose labels are not settled yet." in text


def test_a_reviewed_card_claims_no_wait_for_other_work_on_its_keyframe(release, project, cast):
    page = f"scores/{scored(cast.researcher, release='v1')['id']}/"
    send(cast.researcher, confidence=0.9)
    cast.admin.do(STAND, review=True)

    send(cast.researcher, confidence=0.9)  # from an old tab
    assert cast.admin.next(review=True) is None
    send_back(project.movies.get(name="park").pk, 0, RIGHT, "Someone is missing.")

    assert "aiting for" not in text_of(cast.researcher, page)


def test_a_card_claims_no_wait_on_a_keyframe_that_nobody_will_see(release, project, cast):
    page = f"scores/{scored(cast.researcher, release='v1')['id']}/"
    for confidence in (0.9, 0.5):
        send(cast.researcher, confidence=confidence)

    set_status(project.movies.get(name="park"), [0, 2000], "excluded")

    text = text_of(cast.researcher, page)
    assert ("aiting for" in text, text.count("Its keyframe has been excluded.")) == (False, 2)
