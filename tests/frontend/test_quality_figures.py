"""The dashboard's figures, from answers sent through the queue to the CSV files and pages."""

from datetime import timedelta

import pytest

from annotation.models import Round
from annotation.team import Teams
from jobs.models import Job
from pipeline.recount import ask_again, set_aside
from pipeline.stages import advance
from projects.vocabulary import NewLabel, add_labels
from tests.frontend.quality_pages import sheet, text_of
from tests.support.scenes import (
    LEFT,
    RIGHT,
    SIT,
    STAND,
    TALK,
    WATCH,
    Person,
    bare_movie,
    drain,
    finish,
    place_people,
    seeing,
    use_preset,
)

TALKING, WATCHING = "talk to (e.g., self, a person, a group)", "watch (a person)"


def column(person, name, title):
    return {key: row[title] for key, row in sheet(person, name).items()}


@pytest.fixture
def disputed(project, cast):
    """On two keyframes, only the first annotator proposes talking, and the third alone rejects it.

    The second alone proposes and accepts watching. On two more, everyone sees someone sit.
    """
    place_people(bare_movie(project, 2))
    first, second, third = cast.annotators
    for person, labels in ((first, [STAND, TALK]), (second, [STAND, WATCH]), (third, [STAND])):
        person.do(*labels, expect="propose")
    for person, labels in ((third, [STAND]), (second, [STAND, TALK, WATCH]), (first, [STAND, TALK])):
        person.do(*labels, expect="verify")
    place_people(bare_movie(project, 2, "second"))
    finish(cast.annotators, SIT)


def test_progress_puts_each_keyframe_at_the_earliest_stage_of_anyone_on_it(project, cast):
    use_preset(project, "solo")
    place_people(bare_movie(project, 3), lambda time: {0: LEFT} | ({1: RIGHT} if time == 2000 else {}))
    cast.annotators[0].do(STAND)
    place_people(bare_movie(project, 4, "unchecked"), stage="boxes")
    bare_movie(project, 5, "unseen")

    keyframes = {
        stage: count for stage, count in column(cast.admin, "progress", "Keyframes").items() if count
    }

    assert keyframes == {"Being prepared": 5, "Boxes": 4, "Propose": 1, "Settled": 2}
    assert "Keyframes settled17%" in text_of(cast.admin, "quality/")


def test_agreement_and_gain_per_class(cast, disputed):
    agreement, gain = sheet(cast.admin, "agreement"), sheet(cast.admin, "gain")

    assert agreement["stand"]["Alpha, proposals"] == 1
    # Twelve judgements, two of them yes, each against two noes.
    assert agreement[TALKING]["Alpha, proposals"] == pytest.approx(1 - 11 * 2 / (2 * 10))
    assert [agreement[name]["Given by only one"] for name in ("stand", TALKING, WATCHING)] == [0, 1, 1]
    assert {name: row["Proposed by only one"] for name, row in gain.items()} == {
        "sit": 0,
        "stand": 0,
        TALKING: 2,
    }
    assert "Labels gained by verifying+50%" in text_of(cast.admin, "quality/classes/")


def test_an_annotator_is_compared_with_the_others_and_never_with_themselves(cast, disputed):
    second, third = (sheet(cast.admin, "accuracy")[f"annotator{number}"] for number in (2, 3))

    # The third's votes: stand (agreed), talk (outvoted), watch (the others tie), and sit if they were asked.
    assert third["Votes compared"] * (1 - third["Votes agreeing"]) == pytest.approx(2, abs=0.01)
    assert (third["Proposal precision"], third["Proposal recall"]) == (1, pytest.approx(4 / 6, abs=0.001))
    assert second["Proposal precision"] == pytest.approx(4 / 6, abs=0.001)


def test_superseded_uncounted_and_set_aside_answers_are_not_votes(project, cast):
    place_people(bare_movie(project, 2))
    first, second, third = cast.annotators
    task, key = first.next(), "0" * 32
    first.send(task, {"yes": [STAND, TALK]}, key=key)
    first.send(task, {"yes": [STAND]}, corrects=key)
    assert first.send(task, {"yes": [SIT]}).json()["uncounted"] == 2
    second.do(STAND)
    third.do(STAND, WATCH)
    finish(cast.annotators, STAND)
    assert set(sheet(cast.admin, "agreement")) == {"stand", WATCHING}

    set_aside(project, third.user.pk)
    drain("labels")

    assert column(cast.admin, "agreement", "Labels proposed") == {"stand": 2, WATCHING: 0}


@pytest.mark.parametrize("sent_round_again", [False, True])
def test_not_having_had_a_label_to_choose_is_not_a_no(project, cast, sent_round_again):
    earlier = place_people(bare_movie(project, 5))
    finish(cast.annotators, STAND)
    (juggle,) = add_labels(project, [NewLabel("juggle")])
    if sent_round_again:
        ask_again(juggle, [earlier])
        drain("labels")
        finish(cast.annotators, STAND, juggle.number)
    place_people(bare_movie(project, 1, "later"))
    for person, labels in zip(cast.annotators, ([juggle.number], [juggle.number], []), strict=True):
        person.do(STAND, *labels, expect="propose")

    row = sheet(cast.admin, "agreement")["juggle"]

    # Counting the earlier proposals as noes would give 0.47.
    assert (row["Labels proposed"], row["Alpha, proposals"]) == (1, 0)


def test_gold_catches_someone_who_accepts_everything_until_it_is_withdrawn(project, cast):
    movie = place_people(bare_movie(project, 3))
    finish(cast.annotators, STAND)
    before = sheet(cast.admin, "agreement")
    cast.admin.send(cast.admin.next(box=movie.boxes.earliest("time_ms").pk), {"yes": [STAND], "gold": True})
    project.gold_share, project.practice = 1, False
    project.save()
    gold = Round.objects.filter(kind="gold")
    # Nobody can say yes to two poses, so the wrong candidate is of another group.
    gold.update(stage="verify", extra_candidates=[TALK], questions={STAND: [], TALK: []})
    careful, careless, late = cast.annotators
    careful.do(STAND, expect="verify")
    careless.send(careless.next(), lambda item: {"yes": item["candidates"], "no": []})

    accuracy = sheet(cast.admin, "accuracy")

    marks = [
        [row["Gold questions"], row["Gold right"], row["Wrong candidates accepted"]]
        for row in accuracy.values()
    ]
    assert marks == [[0, "", ""], [3, 1, 0], [3, 0, 1], [0, "", ""]]
    assert sheet(cast.admin, "agreement") == before
    assert text_of(cast.admin, "quality/gold/").count("1 of 2 answered it right") == 3

    on_its_way = late.next()
    cast.admin.client.post("/p/lab/quality/gold/", {"round": gold.first().pk})
    assert sheet(cast.admin, "accuracy")["annotator2"]["Gold questions"] == 2
    cast.admin.client.post("/p/lab/quality/gold/", {"round": gold.last().pk, "tracklet": ""})
    assert late.send(on_its_way, seeing(on_its_way, [STAND])).status_code == 200
    assert not any(column(cast.admin, "accuracy", "Gold questions").values())
    advance(movie, [0, 1000, 2000])
    newcomer = Person(project, "newcomer", "annotator")
    assert newcomer.next() is None

    cast.admin.send(cast.admin.next(box=movie.boxes.earliest("time_ms").pk), {"yes": [STAND], "gold": True})
    assert len(newcomer.next()["items"]) == 3


def test_hours_left_under_each_preset_at_the_measured_pace(project, cast):
    place_people(bare_movie(project, 10))
    assert set(column(cast.admin, "hours", "Hours").values()) == {""}
    finish(cast.annotators, STAND)  # at two seconds an answer
    place_people(bare_movie(project, 18, "next"), [LEFT, RIGHT])

    hours = sheet(cast.admin, "hours")

    answers = {"paper": 36 * 6 + 10, "standard": 36 * 5, "lean": 36 * 2, "solo": 36}
    assert {preset: row["Propose"] + row["Verify"] for preset, row in hours.items()} == answers
    assert (hours["standard"]["Hours"], hours["standard"]["Assumed"]) == (0.1, "")
    assert hours["lean"]["Assumed"] == "Proposing and verifying: at the pace under standard."
    assert "slower" in hours["paper"]["Assumed"]
    assert column(cast.admin, "time", "Propose (s)") == {f"annotator{number}": 2 for number in (1, 2, 3)}
    assert "Hours left0.1" in text_of(cast.admin, "quality/")


def test_the_dashboard_says_when_work_is_stuck_and_whom_it_waits_for(project, cast):
    place_people(bare_movie(project, 4))
    first, second, third = cast.annotators
    finish([first, second], STAND)
    assert column(cast.admin, "waiting", "Rounds that need them") == {"annotator3": 4}
    assert "stuck" not in text_of(cast.admin, "quality/")

    third.user.memberships.all().delete()

    assert project.rounds.filter(Teams(project).exhausted()).count() == 4
    page = text_of(cast.admin, "quality/")
    assert "4 rounds are stuck for lack of people" in page
    assert "invite 1 more annotator" in page


@pytest.mark.parametrize("preset", ["standard", "paper", "lean", "solo"])
def test_the_preview_of_setting_aside_is_what_then_happens(project, cast, preset):
    use_preset(project, preset)
    place_people(bare_movie(project, 2), [LEFT, RIGHT])
    suspect = cast.annotators[0]
    while any([suspect.do(STAND, TALK), cast.annotators[1].do(STAND), cast.annotators[2].do(STAND, TALK)]):
        pass
    path = f"quality/annotators/{suspect.user.pk}/"
    preview = text_of(cast.admin, path)

    cast.admin.client.post(f"/p/lab/{path}")
    assert "being recounted" in text_of(cast.admin, path)
    drain("labels")

    reopened = project.rounds.exclude(stage="settled").count()
    assert reopened and f"That reopens {reopened} rounds" in preview
    assert f"That settles {reopened} open rounds" in text_of(cast.admin, path)
    cast.admin.client.post(f"/p/lab/{path}", {"restore": ""})
    drain("labels")
    assert not project.rounds.exclude(stage="settled").exists()


def test_a_large_change_is_left_to_a_worker_and_the_page_says_so(project, cast, monkeypatch):
    monkeypatch.setattr("quality.summaries.MOST_ROWS_INLINE", 2)
    monkeypatch.setattr("quality.summaries.REST", timedelta(0))
    use_preset(project, "solo")
    place_people(bare_movie(project, 3))
    assert "behind for 1 movie: not every one has been counted" in text_of(cast.admin, "quality/")
    drain("labels")
    assert "behind" not in text_of(cast.admin, "quality/")

    cast.annotators[0].do(STAND)
    Job.objects.update(state=Job.State.CANCELLED)

    assert "the oldest count is from" in text_of(cast.admin, "quality/")
    assert "lab-time-behind.csv" in cast.admin.client.get("/p/lab/quality/time.csv")["Content-Disposition"]
    assert len(cast.admin.client.get("/p/lab/browse/").context["people"]) == 1
    drain("labels")
    assert "Keyframes settled100%" in text_of(cast.admin, "quality/")


def test_a_name_that_looks_like_a_formula_stays_text(project, cast):
    place_people(bare_movie(project, 1))
    Person(project, "=1+1", "annotator").do(STAND)

    assert list(sheet(cast.admin, "time")) == ["'=1+1"]
