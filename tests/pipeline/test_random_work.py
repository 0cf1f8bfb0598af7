"""People do everything that the API allows, in a seeded random order, and then finish the job properly.

Set TERCET_TEST_WALKS to a range of seeds, such as 100-200, to search further.
"""

import os
import random
import uuid
from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.keyframe_stages import EXPORTED
from annotation.models import Answer, Lease, Round, SetAside
from annotation.protocols import PROTOCOLS
from annotation.rounds import standing_answers
from assistant import decisions
from assistant.models import Assistant
from consensus.models import Truth
from detection.models import Box
from linking.tracklets import pairs_at
from movies.models import Keyframe, Movie
from pipeline.doubts import send_back
from pipeline.recount import ask_again, recount_later, set_aside
from pipeline.reopen import set_status
from pipeline.stages import advance
from tests.support.scenes import (
    CARRY,
    LEFT,
    RIGHT,
    SIT,
    STAND,
    TALK,
    WATCH,
    Person,
    bare_movie,
    drain,
    place_people,
    relink,
    seeing,
)

FIRST_SEED, LAST_SEED = map(int, os.environ.get("TERCET_TEST_WALKS", "0-3").split("-"))
STEPS = 100
TIMES = [0, 1000, 2000, 3000]
PLACES = [LEFT, RIGHT, (0.42, 0.2, 0.58, 0.8)]


@dataclass
class Errand:
    person: Person
    task: dict
    keys: list = field(default_factory=list)


class Walk:
    def __init__(self, project, seed, monkeypatch):
        self.dice, self.project, self.monkeypatch = random.Random(seed), project, monkeypatch
        monkeypatch.setattr("annotation.queue.selection.random", self.dice)
        project.preset, project.gold_share = list(PROTOCOLS)[seed % len(PROTOCOLS)], 0.1
        project.save()
        stage = self.dice.choice(["boxes", "links", "propose", "propose"])
        people = PLACES[: self.dice.randint(1, 2)]
        self.movie = place_people(bare_movie(project, len(TIMES)), people, stage)
        self.team = [Person(project, f"annotator{n}", "annotator") for n in range(self.dice.randint(2, 4))]
        self.admin = Person(project, "admin")
        self.flag_share = self.dice.choice([0.05, 0.2, 0.5])
        self.held, self.past = [], []
        self.ever_set_aside = set()
        self.sent = 0

    def step(self):
        weights = {
            self.take: 30,
            self.answer: 30,
            self.answer_again: 10,
            self.review: 5,
            self.run_jobs: 10,
            self.let_go: 3,
            self.let_leases_lapse: 2,
            self.change_preset: 1,
            self.set_aside: 2,
            self.change_status: 3,
            self.ask_again: 1,
            self.send_back: 1,
        }
        self.dice.choices(list(weights), list(weights.values()))[0]()

    def take(self, person=None, **options):
        person = person or self.dice.choice(self.team)
        holding = [e.task["id"] for e in self.held if e.person is person and self.dice.random() < 0.8]
        if task := person.next(holding=holding, **options):
            self.held.append(Errand(person, task))
            shown = self.movie.keyframes.filter(status=Keyframe.Status.OPEN).values_list("time_ms", flat=True)
            assert {item["time"] for item in task["items"]} <= set(shown)
            check_not_asked_again(person, task)

    def review(self):
        boxes = list(Box.objects.present().filter(keyframe__ready=True).order_by("pk"))
        if boxes and self.dice.random() < 0.5:
            self.take(self.admin, box=self.dice.choice(boxes).pk)
        else:
            self.take(self.admin, review=True)

    def answer(self):
        if self.held:
            self.past.append(self.held.pop(self.dice.randrange(len(self.held))))
            self.send(self.past[-1])

    def answer_again(self):
        if self.past:
            self.send(self.dice.choice(self.past[-6:]))

    def send(self, errand):
        task, key = errand.task, str(uuid.uuid4())
        items = [item for item in task["items"] if self.dice.random() < 0.85] or task["items"]
        corrects = errand.keys[-1] if errand.keys and self.dice.random() < 0.8 else None
        response = errand.person.send(
            {**task, "items": items}, lambda item: self.body(task, item), key=key, corrects=corrects
        )
        assert response.status_code == 200, response.content
        errand.keys.append(key)
        self.sent += len(items)

    def body(self, task, item):
        dice, stage = self.dice, task["stage"]
        if dice.random() < 0.03:
            return {"flag": "content"}
        if stage == "boxes":
            return {"boxes": self.edited(item["boxes"])}
        if stage == "links":
            earlier = dice.sample(item["before"]["boxes"], len(item["before"]["boxes"]))
            crossed = [{"from": a["id"], "to": b["id"]} for a, b in zip(earlier, item["boxes"], strict=False)]
            return {"links": dice.choice([item["links"], item["links"], crossed, crossed[1:]])}
        if dice.random() < self.flag_share:
            return {"flag": dice.choice(["bad_box", "not_person", "not_person"])}
        labels = [dice.choice([STAND, STAND, SIT]), *dice.sample([CARRY, TALK, WATCH], dice.randint(0, 1))]
        return seeing(task, labels)(item) | {"gold": dice.random() < 0.5}

    def edited(self, boxes):
        kept = [box for box in boxes if self.dice.random() < 0.9]
        shifts = self.dice.choices([0, 0.004, 0.05], [6, 1, 1], k=len(kept))
        drawn = {
            (round(box["box"][0] + shift, 3), *box["box"][1:]): box["id"]
            for box, shift in zip(kept, shifts, strict=True)
        }
        if self.dice.random() < 0.15:
            drawn.setdefault(self.dice.choice(PLACES), None)
        return [{"id": box_id, "box": corners} for corners, box_id in drawn.items()]

    def let_go(self):
        if self.held:
            errand = self.dice.choice(self.held)
            route = self.dice.choice(["tasks/skip", "tasks/release", "tasks/renew"])
            assert errand.person.post(route, tasks=[errand.task["id"]]).status_code == 204

    def let_leases_lapse(self):
        Lease.objects.update(ends=timezone.now() - timedelta(seconds=1))

    def run_jobs(self):
        drain("labels")
        relink(self.monkeypatch)

    def change_preset(self):
        self.project.preset = self.dice.choice(list(PROTOCOLS))
        self.project.save()
        recount_later([self.movie])

    def set_aside(self):
        user = self.dice.choice(self.team).user
        self.ever_set_aside.add(user.pk)
        set_aside(self.project, user.pk, not SetAside.objects.filter(user=user).exists())

    def change_status(self):
        if withheld := self.withheld():
            set_status(Movie.objects.get(pk=self.movie.pk), withheld, Keyframe.Status.OPEN)
        elif self.dice.random() < 0.3:
            set_status(
                Movie.objects.get(pk=self.movie.pk), [self.dice.choice(TIMES)], Keyframe.Status.EXCLUDED
            )

    def withheld(self):
        withheld = self.movie.keyframes.exclude(status=Keyframe.Status.OPEN)
        return list(withheld.values_list("time_ms", flat=True))

    def ask_again(self):
        ask_again(self.project.labels.get(number=self.dice.choice([SIT, WATCH])), [self.movie])

    def send_back(self):
        if (time_ms := self.dice.choice(TIMES)) not in self.withheld():
            send_back(self.movie.pk, time_ms, self.dice.choice(PLACES), "A model disagrees.")

    def finish(self):
        """Every answer must count, and the work must come to an end."""
        self.let_leases_lapse()
        for _ in range(100):
            self.run_jobs()
            tasks = [person.do(STAND) for person in self.team] + [self.admin.do(STAND, review=True)]
            if SetAside.objects.count() == len(self.team):
                tasks.append(self.admin.do(STAND))
            if not any(tasks):
                return
        pytest.fail("The same work keeps coming back.")


def stored():
    rounds = Round.objects.order_by("pk").values("pk", "kind", "stage", "wanted", "rank", "questions")
    truth = Truth.objects.values_list("box", "label", "source")
    boxes, keyframes = Box.objects.order_by("pk").values(), Keyframe.objects.order_by("pk").values()
    return [*rounds, *boxes, *keyframes, *sorted(truth)]


def ballots():
    """Standing proposals and votes."""
    given = standing_answers().filter(round__kind=Round.Kind.ACTIONS, stage__in=["propose", "verify"])
    return [answer for answer in given if answer.body.get("flag") not in ("bad_box", "content")]


def check_not_asked_again(person, task):
    items = {item["round"]: item for item in task["items"]}
    for answer in ballots():
        if answer.user_id == person.user.pk and answer.stage == task["stage"] and answer.round_id in items:
            assert answer.stage == "verify"
            voted = {*answer.body.get("yes", ()), *answer.body["no"]}
            assert voted.isdisjoint(items[answer.round_id]["candidates"])


def check_proposals(walk):
    proposals = [(answer.round_id, answer.user_id) for answer in ballots() if answer.stage == "propose"]
    assert len(proposals) == len(set(proposals))
    crowds = Counter(round_id for round_id, user_id in proposals if user_id not in walk.ever_set_aside)
    assert max(crowds.values(), default=0) <= 3


def check_tracklets(movie):
    seen = set()
    for pair in pairs_at(movie, TIMES):
        people, before = [box.person for box in pair.later], {box.person for box in pair.earlier}
        assert len(people) == len(set(people))
        for box in pair.later:
            assert (box.link_score is not None) == (box.person in before) == (box.person in seen)
        seen.update(people)


def check_exported(movie):
    """Everyone on a settled keyframe has exactly one pose, and nobody who was removed has a label."""
    poses = Counter(Truth.objects.filter(label__group__required=True).values_list("box", flat=True))
    exported = Box.objects.present().filter(keyframe__in=movie.keyframes.filter(EXPORTED))
    assert all(poses[box.pk] == 1 and box.confirmed for box in exported)
    assert not Truth.objects.exclude(box__removed="").exists()


def check_rebuilding_changes_nothing(walk):
    before = stored()
    Truth.objects.all().delete()
    recount_later([walk.movie])
    drain("labels")
    advance(Movie.objects.get(pk=walk.movie.pk), TIMES)
    assert stored() == before


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
def test_no_order_of_events_loses_an_answer_or_strands_a_keyframe(project, monkeypatch, seed):
    walk = Walk(project, seed, monkeypatch)

    for step in range(1, STEPS + 1):
        walk.step()
        if step % 10 == 0:
            walk.run_jobs()
            check_proposals(walk)
            check_tracklets(walk.movie)
            check_exported(walk.movie)
            check_rebuilding_changes_nothing(walk)
    assert Answer.objects.count() == walk.sent
    walk.finish()

    check_tracklets(walk.movie)
    check_exported(walk.movie)
    assert Keyframe.objects.filter(EXPORTED).count() == len(TIMES) - len(walk.withheld())


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
def test_turning_the_assistant_on_or_off_reaches_every_keyframe_that_it_affects(project, monkeypatch, seed):
    walk = Walk(project, seed, monkeypatch)
    Assistant.objects.create(project=project, seed=seed)
    monkeypatch.setattr("assistant.questions.UNPLANNED", 1)

    for _ in range(6):
        for _ in range(5):
            walk.step()
            walk.admin.do(STAND, review=walk.dice.random() < 0.3)
        decisions.turn(project, not project.assisted)
        walk.run_jobs()

        before = stored(), list(Round.objects.order_by("pk").values_list("position"))
        advance(Movie.objects.get(pk=walk.movie.pk), TIMES)
        assert (stored(), list(Round.objects.order_by("pk").values_list("position"))) == before
