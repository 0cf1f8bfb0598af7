"""A project of AVA's size, filled with simulated answers. Import it only once Django has started."""

import random
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from unittest.mock import patch

from django.contrib.auth.models import User
from django.core.management.color import no_style
from django.db import ProgrammingError, connection, models, transaction

from annotation.models import Answer, Round, Submission
from annotation.rounds import open_action_rounds, recount
from consensus.models import Truth
from db.bulk import references_checked_last
from detection.models import Box
from movies.models import Keyframe, Movie
from projects.models import Membership, Project, Role
from projects.new_project import create_project
from quality.movie_counts import survey
from quality.summaries import refresh

KEYFRAMES = 897
FINISHED_KEYFRAMES = 807
ANNOTATORS = 30
NOTES = ("juggling", "stretching", "tying a shoelace", "")
COPIED = (Movie, Keyframe, Box, Round, Submission, Answer, Truth)


def build(slug: str, movies: int, leave_started: bool = True, seed: int = 0) -> None:
    """Fills an empty database. With `leave_started`, some of the unfinished work has proposals."""
    with connection.constraint_checks_disabled(), transaction.atomic():
        with references_checked_last(COPIED if connection.vendor == "postgresql" else ()):
            project = create_project(slug)
            movie = simulate_movie(project, leave_started, seed)
            with _indexed_last():
                copy_movie(movies - 1)
        # Copies of a movie have the same counts, so one survey stands for all.
        with patch("quality.summaries.survey", return_value=survey(movie)):
            for movie_id in project.movies.values_list("pk", flat=True):
                refresh(movie_id)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")  # as its autovacuum would have; nothing analyses a user's SQLite
            # Writing out the new project is no part of the load. Not every role may ask for it.
            with suppress(ProgrammingError):
                cursor.execute("CHECKPOINT")


@contextmanager
def _indexed_last() -> Iterator[None]:
    """Sorting a table once is quicker than adding its rows to an index one by one."""
    listing = {
        "sqlite": "SELECT tbl_name, name, sql FROM sqlite_master",
        "postgresql": "SELECT tablename, indexname, indexdef FROM pg_indexes",
    }
    tables = {model._meta.db_table for model in COPIED}
    with connection.cursor() as cursor:
        cursor.execute(listing[connection.vendor])
        found = {name: sql or "" for table, name, sql in cursor.fetchall() if table in tables}
        indexes = {name: sql for name, sql in found.items() if sql.startswith("CREATE INDEX")}
        for name in indexes:
            cursor.execute(f'DROP INDEX "{name}"')
        yield
        for sql in indexes.values():
            cursor.execute(sql)


def simulate_movie(project: Project, leave_started: bool, seed: int = 0) -> Movie:
    """Annotators of varying care work under the standard preset, and leave the last tenth unfinished."""
    dice = random.Random(seed)
    team = [User.objects.create(username=f"simulated{number:02}") for number in range(ANNOTATORS)]
    Membership.objects.bulk_create(Membership(project=project, user=u, role=Role.ANNOTATOR) for u in team)
    video = {"sha256": "simulated", "width": 640, "height": 360, "fps": 25, "duration_ms": KEYFRAMES * 1000}
    cut = {"interval_ms": 1000, "segment_ms": 3000, "cut_to_ms": KEYFRAMES * 1000, "fully_cut": True}
    movie = Movie.objects.create(project=project, name="simulated", **video, **cut)
    done = dict.fromkeys(("has_still", "proposed", "checked", "linked", "links_verified", "ready"), True)
    keyframes = Keyframe.objects.bulk_create(
        Keyframe(movie=movie, time_ms=second * 1000, **done) for second in range(KEYFRAMES)
    )
    groups = [[label.number for label in group.labels.all()] for group in project.groups.all()]
    for person, start in enumerate(range(0, KEYFRAMES, 5)):
        place = {"x1": 0.1, "y1": 0.1, "x2": 0.4, "y2": 0.9, "origin": Box.Origin.PROPOSER, "person": person}
        boxes = Box.objects.bulk_create(
            Box(movie=movie, keyframe=keyframe, time_ms=keyframe.time_ms, **place)
            for keyframe in keyframes[start : start + dice.randint(2, 14)]
        )
        rounds = open_action_rounds(movie, boxes)
        answers = _answers(dice, groups, dice.sample(team, 6))
        if start > FINISHED_KEYFRAMES:
            answers = answers[: dice.randint(0, 3) * leave_started]
        for user, stage, body in answers:
            _submit(rounds, user, stage, body, dice.uniform(1.5, 4))
        recount(movie, rounds)
    return movie


def _answers(dice: random.Random, groups: list[list[int]], team: list[User]) -> list[tuple[User, str, dict]]:
    def pick(labels: list[int]) -> int:
        return dice.choices(labels, [1 / rank**1.3 for rank in range(1, len(labels) + 1)])[0]

    def errs(user: User, rate: float) -> bool:
        return dice.random() < rate * (1 + user.pk % 3) / 2

    pose, *others = map(pick, groups)
    answers: list[tuple[User, str, dict]] = []
    for user in team[:3]:
        seen = {label for label in others if not errs(user, 0.2)} | {pose}
        wrong = {pick(groups[1])} if errs(user, 0.1) else set()
        note = {"other": True, "note": dice.choice(NOTES)} if dice.random() < 0.03 else {}
        answers.append((user, "propose", {"yes": sorted(seen | wrong)} | note))
    candidates = {label for _, _, body in answers for label in body["yes"]}
    votes = defaultdict(list)
    for user in team[3:]:
        if asked := {label for label in candidates if votes[label] not in ([True] * 2, [False] * 2)}:
            for label in sorted(asked):
                votes[label].append((label in (pose, *others)) != errs(user, 0.05))
            yes = {label for label in asked if votes[label][-1]}
            answers.append((user, "verify", {"yes": sorted(yes), "no": sorted(asked - yes)}))
    return answers


def _submit(rounds: list[Round], user: User, stage: str, body: dict, pace: float) -> None:
    submission = Submission.objects.create(
        key=uuid.uuid4(),
        user=user,
        project_id=rounds[0].project_id,
        movie_id=rounds[0].movie_id,
        task=uuid.uuid4(),
        stage=stage,
        preset="standard",
        size=len(rounds),
        seconds=pace * len(rounds),
        receipt={},
    )
    Answer.objects.bulk_create(
        Answer(
            submission=submission, round=round, user=user, stage=stage, body=body, revision=0, counted=True
        )
        for round in rounds
    )


def copy_movie(copies: int) -> None:
    """Repeats the database's only movie, with all its rows, in SQL: the ORM would take an hour."""
    sizes = {model: model.objects.aggregate(last=models.Max("pk"))["last"] for model in COPIED}
    quoted = connection.ops.quote_name
    with connection.cursor() as cursor:
        for copy in range(1, copies + 1):
            for model in COPIED:
                values = {}
                for field in model._meta.concrete_fields:
                    column, target = quoted(field.column), model if field.primary_key else field.related_model
                    values[column] = f"{column} + {copy * sizes[target]}" if target in sizes else column
                if model is Movie:
                    values[quoted("name")] = values[quoted("sha256")] = f"'simulated-{copy:03}'"
                if model is Submission:
                    sqlite = connection.vendor == "sqlite"
                    values[quoted("key")] = "lower(hex(randomblob(16)))" if sqlite else "gen_random_uuid()"
                table = model._meta.db_table
                cursor.execute(
                    f"INSERT INTO {table} ({', '.join(values)}) "
                    f"SELECT {', '.join(values.values())} FROM {table} WHERE id <= {sizes[model]}"
                )
        for statement in connection.ops.sequence_reset_sql(no_style(), COPIED):
            cursor.execute(statement)
