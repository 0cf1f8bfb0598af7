"""Simulated annotators label known tracklets through the real queue and consensus."""

import uuid
from collections import Counter
from collections.abc import Callable

from django.contrib.auth.models import User
from django.db import transaction

from annotation.labels import describe_vocabulary
from annotation.queue.payload import describe
from annotation.queue.selection import lease_review, lease_work
from annotation.queue.tickets import read_ticket
from benchmarks.annotators import Annotator, Group, Tracklet
from consensus.models import Truth
from core.errors import BadInput
from pipeline.submit import submit
from projects.models import Role
from projects.new_project import create_project
from tests.support.keystrokes import keystrokes
from tests.support.scenes import LEFT, bare_movie, place_people


class Replay:
    """One project under one preset. The tracklets are laid end to end in one movie."""

    def __init__(self, preset: str, tracklets: list[Tracklet], frequencies: Counter[int], seed: int) -> None:
        self.project = create_project(preset, preset=preset, gold_share=0)
        self.vocabulary = describe_vocabulary(self.project)
        groups = [
            Group(frozenset(label["id"] for label in group["labels"]), group["required"], group["limit"])
            for group in self.vocabulary["groups"]
        ]
        if unknown := set(frequencies).difference(*(group.labels for group in groups)):
            raise BadInput(f"Label {min(unknown)} is not one of AVA's.")
        self.seconds = [(tracklet, index) for tracklet in tracklets for index in range(len(tracklet.truth))]
        numbers = {tracklet.name: number for number, tracklet in enumerate(tracklets)}
        movie = bare_movie(self.project, len(self.seconds))
        place_people(movie, lambda time_ms: {numbers[self.seconds[time_ms // 1000][0].name]: LEFT})
        self.annotators: dict[int, Annotator] = {}
        for number in range(4):  # the last is an admin, who only reviews
            user = User.objects.create_user(f"{preset}{number}", is_superuser=number == 3)
            if not user.is_superuser:
                self.project.members.create(user=user, role=Role.ANNOTATOR)
            self.annotators[user.pk] = Annotator(f"{seed} {number}", groups, frequencies)
        self.keys = self.video_ms = self.reviewed = 0

    @transaction.atomic  # only so that the disk is not waited for
    def run(self) -> dict[str, float]:
        *team, reviewer = self.annotators
        # In the same order under every preset, so that who gets which part does not differ by chance.
        while sum(self._work_through(user_id, lease_work) for user_id in team):
            pass
        self._work_through(reviewer, lease_review)
        true = {
            (second * 1000, label)
            for second, (tracklet, index) in enumerate(self.seconds)
            for label in tracklet.truth[index]
        }
        rows = Truth.objects.filter(box__movie__project=self.project)
        promoted = set(rows.values_list("box__time_ms", "label__number"))
        boxes = len(self.seconds)
        return {
            "keystrokes_per_box": self.keys / boxes,
            "video_seconds_per_box": self.video_ms / 1000 / boxes,
            "precision": len(true & promoted) / max(len(promoted), 1),
            "recall": len(true & promoted) / len(true),
            "reviewed_share": self.reviewed / boxes,
            "boxes": boxes,
        }

    def _work_through(self, user_id: int, lease: Callable) -> int:
        tasks = 0
        while task := lease(self.project, user_id):
            self._answer(user_id, describe(task, user_id))
            tasks += 1
        return tasks

    def _answer(self, user_id: int, task: dict) -> None:
        items = task["items"]
        wanted = [self._opinion(self.annotators[user_id], task, item) for item in items]
        self.keys += len(keystrokes(task, self.vocabulary, wanted))
        self.video_ms += items[-1]["time"] - items[0]["time"] + task["segment"]
        self.reviewed += len(items) * (task["stage"] == "review")
        answers = [
            {"round": item["round"], "yes": sorted(yes), "no": sorted(set(item.get("candidates", ())) - yes)}
            for item, yes in zip(items, wanted, strict=True)
        ]
        sent = {"key": uuid.uuid4(), "corrects": None, "seconds": 0, "answers": answers}
        receipt = submit(read_ticket(task["ticket"], user_id, self.project.pk), sent)
        assert receipt["counted"] == len(items), receipt

    def _opinion(self, annotator: Annotator, task: dict, item: dict) -> set[int]:
        tracklet, index = self.seconds[item["time"] // 1000]
        if task["stage"] == "propose":
            return annotator.propose(tracklet, index)
        if task["stage"] == "verify":
            return annotator.verify(tracklet, index, item["candidates"], task["may_add"])
        return annotator.review(tracklet, index, item["candidates"])
