"""People, simulated or recorded, label known tracklets through the real queue and consensus."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from django.contrib.auth.models import User

from annotation.labels import describe_vocabulary
from annotation.movie_lock import changing
from annotation.protocols import PROTOCOLS
from annotation.queue.payload import describe
from annotation.queue.selection import lease_review, lease_work
from annotation.queue.tickets import read_ticket
from benchmarks.annotators import INTERVAL_MS, Annotator, Labels, Tracklet
from consensus.ballots import Stage
from consensus.models import Truth
from detection.scene_boxes import add_scene_boxes
from pipeline.stages import advance
from pipeline.submit import submit
from projects.models import Project, Role
from tests.support.box_keystrokes import box_screens
from tests.support.keystrokes import keystrokes, link_keystrokes
from tests.support.scenes import bare_movie, place_people

STAGES = (Stage.BOXES, Stage.LINKS, Stage.PROPOSE, Stage.VERIFY, Stage.REVIEW)

# A tracklet and an index into it, by the box's movie id, time and left side.
Places = dict[tuple[int, int, float], tuple[Tracklet, int]]


def place_side_by_side(project: Project, tracklets: Sequence[Tracklet], crowd: int) -> Places:
    """In one movie, `crowd` at a time. Their boxes and links are right, and have yet to be checked."""
    lanes: list[list[tuple[Tracklet, int]]] = [[] for _ in range(crowd)]
    for tracklet in tracklets:
        min(lanes, key=len).extend((tracklet, index) for index in range(len(tracklet.truth)))
    movie = bare_movie(project, max(map(len, lanes)))
    places, people = {}, defaultdict(dict)
    for number, lane in enumerate(lanes):
        left = number / crowd
        for second, (tracklet, index) in enumerate(lane):
            places[movie.pk, second * INTERVAL_MS, left] = tracklet, index
            people[second * INTERVAL_MS][tracklet.number] = (left, 0.1, left + 0.9 / crowd, 0.9)
    place_people(movie, lambda time_ms: people[time_ms], stage="boxes")
    return places


def place_in_scenes(project: Project, tracklets: Sequence[Tracklet]) -> Places:
    """Each is a movie of a whole-scene project."""
    places = {}
    for tracklet in tracklets:
        with changing(bare_movie(project, len(tracklet.truth), tracklet.name).pk) as movie:
            advance(movie, times := add_scene_boxes(movie, movie.keyframes.all()))
        places |= {(movie.pk, time, 0.0): (tracklet, index) for index, time in enumerate(times)}
    return places


class Replay:
    """The last of the four people is an admin, who only reviews."""

    def __init__(self, project: Project, places: Places, people: Sequence[Annotator]) -> None:
        self.project, self.places, self.vocabulary = project, places, describe_vocabulary(project)
        self.people: dict[int, Annotator] = {}
        for number, person in enumerate(people):
            user = User.objects.create_user(f"{project.slug}{number}", is_superuser=person is people[-1])
            if not user.is_superuser:
                project.members.create(user=user, role=Role.ANNOTATOR)
            self.people[user.pk] = person
        self.costs: dict[str, Counter[str]] = {stage: Counter() for stage in STAGES}
        # By round id.
        self.verifiers: Counter[int] = Counter()

    def run(self) -> dict:
        *team, reviewer = self.people
        # In the same order under every preset, so that who gets which part does not differ by chance.
        while sum(self._work_through(user_id, lease_work) for user_id in team):
            pass
        self._work_through(reviewer, lease_review)
        boxes, total = len(self.places), sum(self.costs.values(), Counter[str]())

        def per_box(cost: Counter[str]) -> dict[str, float]:
            return {
                "keystrokes_per_box": cost["keys"] / boxes,
                "video_seconds_per_box": cost["video_ms"] / 1000 / boxes,
                "tasks_per_box": cost["tasks"] / boxes,
            }

        proposer_votes = PROTOCOLS[self.project.preset].rule.proposals_vote
        return per_box(total) | {
            "third_vote_share": sum(n + proposer_votes > 2 for n in self.verifiers.values()) / boxes,
            "reviewed_share": self.costs[Stage.REVIEW]["answers"] / boxes,
            "boxes": boxes,
            "stages": {stage: per_box(cost) for stage, cost in self.costs.items()},
        }

    def ground_truth(self) -> dict[Tracklet, Labels]:
        found = {tracklet: [set[int]() for _ in tracklet.truth] for tracklet, _ in self.places.values()}
        rows = Truth.objects.filter(box__movie__project=self.project)
        for movie, time, left, label in rows.values_list(
            "box__movie", "box__time_ms", "box__x1", "label__number"
        ):
            tracklet, index = self.places[movie, time, left]
            found[tracklet][index].add(label)
        return {tracklet: tuple(map(frozenset, labels)) for tracklet, labels in found.items()}

    def _work_through(self, user_id: int, lease: Callable) -> int:
        tasks = 0
        while task := lease(self.project, user_id):
            self._answer(user_id, describe(task, user_id))
            tasks += 1
        return tasks

    def _answer(self, user_id: int, task: dict) -> None:
        stage, items = task["stage"], task["items"]
        if stage in (Stage.BOXES, Stage.LINKS):
            bodies = [{stage: item[stage]} for item in items]
            if stage == Stage.BOXES:
                keys = sum(not screen.turns for screen in box_screens(task))
            else:
                keys = len(link_keystrokes(task))
            video_ms = len(items) * task["interval"]  # a still counts as the time that it stands for
        else:
            wanted = [self._opinion(self.people[user_id], task, item) for item in items]
            bodies = [
                {"yes": sorted(yes), "no": sorted(set(item.get("candidates", ())) - yes)}
                for item, yes in zip(items, wanted, strict=True)
            ]
            keys = len(keystrokes(task, self.vocabulary, wanted))
            video_ms = items[-1]["time"] - items[0]["time"] + task["segment"]
        self.costs[stage].update(keys=keys, video_ms=video_ms, tasks=1, answers=len(items))
        self.verifiers.update(item["round"] for item in items if stage == Stage.VERIFY)
        answers = [{"round": item["round"], **body} for item, body in zip(items, bodies, strict=True)]
        sent = {"key": uuid.uuid4(), "corrects": None, "seconds": 0, "answers": answers}
        receipt = submit(read_ticket(task["ticket"], user_id, self.project.pk), sent)
        assert receipt["counted"] == len(items), receipt

    def _opinion(self, person: Annotator, task: dict, item: dict) -> set[int]:
        tracklet, index = self.places[task["movie"]["id"], item["time"], item["box"][0]]
        if task["stage"] == Stage.PROPOSE:
            return person.propose(tracklet, index)
        may_add = task["may_add"] or task["stage"] == Stage.REVIEW
        return person.verify(tracklet, index, item["candidates"], may_add)
