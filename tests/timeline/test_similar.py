"""Find more like this, through its page, on generated descriptions."""

import re

from consensus.models import Truth
from detection.models import Box
from movies.models import Keyframe
from pipeline.reopen import set_status
from tests.support.assisted import Lab
from tests.support.edits import Reviewer, label, label_by_model
from tests.support.scenes import Person, drain
from timeline.verdicts import kept_beside
from training.assistant import searches

PAGE = "/p/lab/similar/"


def test_a_sheet_has_like_moments_and_takes_verdicts_again_and_again(db, settings, tmp_path, monkeypatch):
    settings.MEDIA_ROOT = tmp_path / "media"
    lab = Lab(monkeypatch, boxes=True)
    first, second, held_out = lab.add(200), lab.add(200), lab.add(20, split="val")
    lab.turn()
    sought, client = lab.true_label(first.pk, 50_000), lab.admin.client
    Reviewer(lab.admin, first).edit(label(0, 50, add=[sought]))
    bout = {"movie": first.pk, "person": 0, "label": sought, "first": 50_000, "last": 50_000}

    def moments(address):
        ids = re.findall(r'data-box="(\d+)"', client.get(address).content.decode())
        return [Box.objects.get(pk=pk) for pk in ids]

    def judge(box, verdict, by=client):
        return by.post(sheet, {"box": box.pk, "verdict": verdict}).json()

    assert "Find more like this" in client.get("/p/lab/browse/").content.decode()
    sheet = client.post(PAGE, bout).url
    found = moments(sheet)
    assert {box.movie for box in found} == {first, second}
    assert sum(lab.true_label(box.movie_id, box.time_ms) == sought for box in found[:8]) > 5
    assert b"a training movie" in client.post(PAGE, bout | {"movie": held_out.pk}, follow=True).content

    yes, no, flagged = found[:3]
    for verdict in ("accepted", "accepted", "rejected", "", "rejected", "accepted"):
        assert judge(yes, verdict) == {"verdict": verdict, "message": ""}
        assert [row.label.number for row in yes.truth.all()] == [sought] * (verdict == "accepted")
    judge(no, "rejected")
    assert Truth.objects.count() == 2 and not Keyframe.objects.get(pk=no.keyframe_id).checked
    assert not no.movie.rounds.filter(box=no).exclude(rank=None).exists()
    other = judge(yes, "rejected", Person(lab.project, "rita", "reviewer").client)
    assert other["verdict"] == "accepted" and "someone else" in other["message"]
    set_status(flagged.movie, [flagged.time_ms], Keyframe.Status.FLAGGED)
    assert "no longer" in judge(flagged, "accepted")["message"]
    assert moments(sheet) == [box for box in found if box != flagged]

    monkeypatch.setattr(searches, "MOST_BOXES_INLINE", 10)
    again = client.post(PAGE, bout).url
    assert b"A worker is looking" in client.get(again).content
    drain("labels")
    assert moments(again) and not {yes, no, flagged} & set(moments(again))


def test_accepting_keeps_a_models_label_of_the_same_group_only_if_people_give_both(
    db, settings, tmp_path, monkeypatch
):
    settings.MEDIA_ROOT = tmp_path / "media"
    lab = Lab(monkeypatch)
    lab.project.groups.update(limit=3)
    movie = lab.add(4)
    lab.turn()
    label_by_model(movie, [1])
    box = movie.boxes.get(time_ms=3000)
    assert kept_beside([box], 2) == {box.pk: []}
    Reviewer(lab.admin, movie).edit(label(0, 0, add=[1, 2]))
    assert kept_beside([box], 2) == {box.pk: [1]}
