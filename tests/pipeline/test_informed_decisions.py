"""Drafts, tasks held ahead, corrections, flags and changed settings interleave in a seeded random order.

The test keeps its own record of who has seen what. TERCET_TEST_WALKS sets the seeds, as for the other walk.
"""

import random
import uuid
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.models import Answer, Lease, Round
from annotation.protocols import PROTOCOLS
from consensus.models import Truth
from detection.models import Box
from movies.models import Keyframe, Movie
from pipeline.recount import recount_later
from pipeline.reopen import set_status
from tests.pipeline.test_random_work import FIRST_SEED, LAST_SEED, PLACES, TIMES
from tests.support.scenes import (
    SIT,
    STAND,
    TALK,
    WALK,
    Person,
    bare_movie,
    drain,
    place_people,
    relink,
    seeing,
)

STEPS = 150


@dataclass
class Draft:
    person: Person
    task: dict
    # For each round, how many answers had been counted there when its author last saw it.
    seen: dict
    corrects: str | None = None


class Lab:
    def __init__(self, project, seed, monkeypatch):
        self.dice, self.project, self.monkeypatch = random.Random(seed), project, monkeypatch
        project.preset = list(PROTOCOLS)[seed % len(PROTOCOLS)]
        project.save()
        self.movie = place_people(bare_movie(project, len(TIMES)), PLACES[:2])
        self.annotators = [Person(project, f"annotator{number}", "annotator") for number in range(3)]
        self.reviewers = [Person(project, "reviewer", "reviewer"), Person(project, "admin")]
        self.drafts, self.answers = [], Counter()
        # By round, the newest decision that counted: its labels, or its flag.
        self.decisions = {}
        self.met = Counter()

    def step(self):
        weights = {
            self.take: 15,
            self.open_a_person: 15,
            self.refresh: 12,
            self.submit: 40,
            self.put_back: 4,
            self.change_settings: 4,
            self.run_jobs: 8,
            self.let_leases_lapse: 2,
        }
        self.dice.choices(list(weights), list(weights.values()))[0]()

    def hold(self, person, task, corrects=None):
        if task:
            if not corrects:
                check_shows_nothing_flagged(task)
            seen = {item["round"]: self.answers[item["round"]] for item in task["items"]}
            self.drafts.append(Draft(person, task, seen, corrects))
            del self.drafts[:-8]

    def take(self):
        person = self.dice.choice([*self.annotators, *self.reviewers])
        holding = [draft.task["id"] for draft in self.drafts if draft.person is person]
        review = person in self.reviewers and self.dice.random() < 0.3
        self.hold(person, person.next(holding=holding, review=review))

    def open_a_person(self):
        boxes = Box.objects.exclude(removed="edit").filter(keyframe__checked=True, keyframe__status="open")
        if boxes := list(boxes.order_by("pk")):
            person = self.dice.choice(self.reviewers)
            self.hold(person, person.next(box=self.dice.choice(boxes).pk))

    def check(self, draft):
        ticket = draft.task["ticket"]
        checked = draft.person.post("tasks/check", ticket=ticket, corrects=draft.corrects).json()
        (vouched,) = draft.person.post("tasks/unchanged", tickets=[ticket]).json()["unchanged"]
        assert draft.corrects or not vouched or checked["tasks"] is None
        return checked

    def refresh(self):
        if self.drafts:
            draft = self.dice.choice(self.drafts)
            tasks = self.check(draft)["tasks"]
            if tasks is None:
                return draft.corrects or check_shows_nothing_flagged(draft.task)
            self.drafts.remove(draft)
            for task in tasks:
                self.hold(draft.person, task, draft.corrects)
                assert self.check(self.drafts[-1])["rounds"] == [item["round"] for item in task["items"]]
        return None

    def submit(self):
        if not self.drafts:
            return
        draft, key = self.drafts.pop(self.dice.randrange(len(self.drafts))), str(uuid.uuid4())
        promised, hidden, boxes = self.check(draft)["rounds"], hidden_times(), present_boxes()
        response = draft.person.send(
            draft.task, lambda item: self.body(draft, item), key=key, corrects=draft.corrects
        )
        assert response.status_code == 200, response.content

        for answer in Answer.objects.filter(submission__key=key).select_related("round"):
            flag, pk = answer.body.get("flag"), answer.round_id
            if flag == "content":
                if answer.supersedes_id and self.decisions.get(pk, [None])[0] == answer.supersedes_id:
                    del self.decisions[pk]
                continue
            unseen = self.answers[pk] > draft.seen[pk]
            self.met[answer.stage, unseen] += 1
            assert answer.counted == (pk in promised)
            assert not (answer.counted and answer.round.time_ms in hidden and not draft.corrects)
            assert not (answer.counted and unseen and answer.stage in ("boxes", "links", "review"))
            if answer.counted:
                self.answers[pk] += 1
                draft.seen[pk] = self.answers[pk]
                if answer.stage == "review":
                    self.decisions[pk] = (answer.pk, flag or answer.body["yes"])
        if draft.task["stage"] == "boxes" and not draft.corrects:
            shown = {box["id"] for item in draft.task["items"] for box in item["boxes"]}
            deleted = Box.objects.filter(pk__in=boxes, removed="edit").values_list("pk", flat=True)
            assert shown.issuperset(deleted)
        if self.dice.random() < 0.4:
            draft.corrects = key
            self.drafts.append(draft)

    def body(self, draft, item):
        dice, stage = self.dice, draft.task["stage"]
        if dice.random() < 0.04:
            return {"flag": "content"}
        if stage == "boxes":
            drawn = [box for box in item["boxes"] if dice.random() < 0.9]
            new = dice.random() < 0.2 and all(tuple(box["box"]) != PLACES[2] for box in drawn)
            return {"boxes": drawn + [{"box": PLACES[2]}] * new}
        if stage != "links" and dice.random() < 0.06:
            return {"flag": dice.choice(["bad_box", "not_person"])}
        return seeing(draft.task, [dice.choice([SIT, STAND, WALK]), *[TALK] * dice.randint(0, 1)])(item)

    def put_back(self):
        if hidden := hidden_times():
            set_status(Movie.objects.get(pk=self.movie.pk), sorted(hidden), Keyframe.Status.OPEN)

    def change_settings(self):
        self.project.preset = self.dice.choice(list(PROTOCOLS))
        self.project.save()
        self.project.groups.filter(name="Pose").update(limit=self.dice.choice([1, 2]))
        recount_later([self.movie])

    def run_jobs(self):
        drain("labels")
        relink(self.monkeypatch)

    def let_leases_lapse(self):
        Lease.objects.update(ends=timezone.now() - timedelta(seconds=1))

    def check_decisions_stand(self):
        """Unless the box has since been redrawn, or is being rechecked."""
        for round in Round.objects.filter(pk__in=self.decisions).select_related("box"):
            decision = self.decisions[round.pk][1]
            labels = sorted(Truth.objects.filter(box=round.box).values_list("label__number", flat=True))
            if round.box.removed == "edit" or decision == "bad_box":
                continue
            if decision == "not_person":
                assert round.box.removed
            elif round.stage == "settled":
                assert labels == decision
            else:
                assert round.stage == "bad_box" or "flagged as bad" in round.reason


def hidden_times():
    return set(Keyframe.objects.exclude(status="open").values_list("time_ms", flat=True))


def present_boxes():
    return list(Box.objects.present().values_list("pk", flat=True))


def check_shows_nothing_flagged(task):
    assert not any(task["clip"]["start"] - 500 < time < task["clip"]["end"] + 500 for time in hidden_times())


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
def test_the_newest_informed_decision_always_stands(project, monkeypatch, seed):
    lab = Lab(project, seed, monkeypatch)

    for _ in range(STEPS):
        lab.step()
        lab.check_decisions_stand()

    assert lab.met["review", True] and lab.met["review", False]
