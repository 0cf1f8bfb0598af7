"""A finished movie of any length, with simulated people and labels. Import it once Django has started."""

import math
import random
from dataclasses import replace
from pathlib import Path

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Max

from annotation.models import Round
from consensus.models import Truth
from detection.models import Box, Corners
from movies import cutting
from movies.files import part_name
from movies.models import Keyframe, Movie, Part
from movies.parts import write_part
from movies.plans import PART_MS
from projects.models import Project
from quality.summaries import refresh
from tests.support.scenes import CARRY, LISTEN, SIT, STAND, TALK, TOUCH, WALK, WATCH, bare_movie, place_people
from tests.support.settled import settle

REPEATED_SECONDS = 180
REPEATED = (Keyframe, Box, Round, Truth)


@transaction.atomic
def long_movie(project: Project, hours: float, individuals: int, footage: cutting.Part) -> Movie:
    """Three minutes of labels and one part of footage, repeated. Everyone is in view throughout."""
    repeats = math.ceil(hours * 3600 / REPEATED_SECONDS)
    before = _last_ids()
    movie = bare_movie(project, REPEATED_SECONDS, f"{hours:g}_hours")
    place_people(movie, lambda time_ms: {person: _box(person, time_ms) for person in range(individuals)})
    settle(movie, _labels)
    refresh(movie.pk)
    _repeat_rows(before, _last_ids(), repeats)
    movie.duration_ms = movie.cut_to_ms = repeats * REPEATED_SECONDS * 1000
    movie.save()

    write_part(movie, replace(footage, stills=[]))
    parts = Part.objects.bulk_create(
        Part(movie=movie, index=index, start_ms=start_ms, end_ms=start_ms + PART_MS)
        for index, start_ms in enumerate(range(0, movie.cut_to_ms, PART_MS))
    )
    first, *others = (Path(settings.MEDIA_ROOT, part_name(movie.pk, part.index)) for part in parts)
    for path in others:
        path.hardlink_to(first)
    return movie


def _box(person: int, time_ms: int) -> Corners:
    turn = 2 * math.pi * time_ms / 1000 / REPEATED_SECONDS
    left, top = 0.45 + 0.44 * math.sin(turn + person * 2.4), 0.35 + 0.3 * math.cos(2 * turn + person)
    return left, top, left + 0.1, top + 0.3


def _labels(person: int, time_ms: int) -> list[int]:
    """A pose that lasts about ten seconds, and often one or two other actions that last about five."""
    choices = ([SIT, STAND, WALK], 10), ([TALK, LISTEN, WATCH, 0, 0], 5), ([CARRY, TOUCH, 0, 0, 0, 0], 6)
    chosen = (
        random.Random(f"{person} {seconds} {(time_ms // 1000 + 3 * person) // seconds}").choice(labels)
        for labels, seconds in choices
    )
    return [label for label in chosen if label]


def _last_ids() -> dict[type, int]:
    return {model: model.objects.aggregate(last=Max("pk", default=0))["last"] for model in REPEATED}


def _repeat_rows(before: dict[type, int], after: dict[type, int], repeats: int) -> None:
    """In SQL: the ORM would take many minutes."""
    with connection.cursor() as cursor:
        for copy in range(1, repeats):
            for model in REPEATED:
                values = {}
                for field in model._meta.concrete_fields:
                    target = model if field.primary_key else field.related_model
                    column = connection.ops.quote_name(field.column)
                    shift = after[target] - before[target] if target in after else 0
                    shift += REPEATED_SECONDS * 1000 * (field.name == "time_ms")
                    values[column] = f"{column} + {copy * shift}" if shift else column
                table = model._meta.db_table
                cursor.execute(
                    f"INSERT INTO {table} ({', '.join(values)}) SELECT {', '.join(values.values())} "
                    f"FROM {table} WHERE id > {before[model]} AND id <= {after[model]}"
                )
