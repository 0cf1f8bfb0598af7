"""Describes each box of an assisted project once, and reads the descriptions as rows.

A description is kept under its box's **signature**, a digest of all that it was made from. So nothing has to
report an edit or a flag: a box whose signature is not in the cache is simply not described yet.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
from django.core.files.base import ContentFile
from django.db.models import Q
from django.dispatch import Signal, receiver

from annotation.keyframe_stages import is_assisted
from detection.models import Box
from detection.unproposed import UNPROPOSED
from jobs.attempts import Attempt
from jobs.kinds import job_kind
from movies.files import folder_name
from movies.models import Keyframe, Movie
from movies.storage.files import media, overlapped
from pipeline.ingest.preparation import keyframes_prepared, movie_for
from projects.models import Project
from training.assistant import compact
from training.assistant.rows import Rows

BACKBONE, SIDE = "timm/resnet18.a1_in1k", 160
VERSION = 3  # raise it whenever the same footage would give other descriptions
FILE_MS = 600_000  # of a movie, in each file
TURN = 300  # boxes, after which other jobs may go first
NEAR_MS = 2000  # no look reaches further from its keyframe

ENTRY = np.dtype([("signature", "<u8"), ("description", "<f2", compact.SIZE)])
FIELDS = ["pk", "person", "time_ms", "keyframe__linked", "x1", "y1", "x2", "y2"]

# Sent with a `movie` that has new descriptions, or has no more to come.
movie_described = Signal()


@dataclass(frozen=True)
class _Boxes:
    """Those on a movie's open keyframes, by person and time."""

    pk: np.ndarray
    person: np.ndarray
    time_ms: np.ndarray
    linked: np.ndarray
    corners: np.ndarray
    signature: np.ndarray
    described: np.ndarray
    descriptions: np.ndarray  # zeros where not described

    @property
    def waiting(self) -> np.ndarray:
        """A look follows the tracklet, so a box is described only once it is linked."""
        return self.linked & ~self.described


def described_rows(project: Project, movies: Iterable[Movie]) -> Rows:
    """The described boxes on these movies' open keyframes. It has any others described."""
    columns, descriptions = [np.zeros((5, 0), np.int64)], []
    for movie in sorted(movies, key=lambda movie: movie.pk):
        boxes = _boxes_of(movie)
        if boxes.waiting.any():
            describe_movie.enqueue(movie)
        own = np.broadcast_arrays(movie.pk, boxes.person, boxes.time_ms, boxes.pk, movie.interval_ms)
        columns.append(np.array(own)[:, boxes.described])
        descriptions.append(boxes.descriptions[boxes.described])
    ids, person, time_ms, box, interval_ms = np.hstack(columns)
    return Rows(ids, person, time_ms, box, interval_ms, compact.components(descriptions), project.whole_scene)


def undescribed(movies: Iterable[Movie]) -> set[int]:
    """The ids of those that are still being cut, proposed, linked or described."""
    unprepared = Q(proposed=False) | Q(linked=False) | UNPROPOSED
    return {
        movie.pk
        for movie in movies
        if not movie.fully_cut
        or movie.keyframes.filter(unprepared, has_still=True, status=Keyframe.Status.OPEN).exists()
        or not _boxes_of(movie).described.all()
    }


# Not on the models queue, where it would wait for every movie's proposals, or hold up someone's links.
@job_kind("Describe keyframes", queue="training", priority=-1)
def describe_movie(attempt: Attempt, movie_id: int) -> bool:
    movie = movie_for(movie_id)
    if not is_assisted(movie):
        return False
    boxes = _boxes_of(movie)
    waiting = np.sort(boxes.time_ms[boxes.waiting])
    if len(waiting):
        file = int(waiting[0]) // FILE_MS
        turn = waiting[waiting // FILE_MS == file][:TURN]
        in_file = np.flatnonzero(boxes.time_ms // FILE_MS == file)
        _describe(movie, boxes, in_file, turn)
        kept = in_file[boxes.described[in_file]]
        entries = np.empty(len(kept), ENTRY)
        entries["signature"], entries["description"] = boxes.signature[kept], boxes.descriptions[kept]
        attempt.report(boxes.described.mean())
        # A box that was edited meanwhile may have been described as it is now, under its old signature.
        entries = entries[np.isin(entries["signature"], _boxes_of(movie).signature)]
        distinct = np.unique(entries["signature"], return_index=True)[1]  # individuals may share one
        media.save(_file_name(movie, file), ContentFile(entries[distinct].tobytes()))
    movie_described.send(Movie, movie=movie)
    return bool(len(waiting))


@receiver(keyframes_prepared)
def _describe_as_prepared(movie: Movie, **signal: object) -> None:
    if is_assisted(movie):
        describe_movie.enqueue(movie)


def _describe(movie: Movie, boxes: _Boxes, among: np.ndarray, times_ms: np.ndarray) -> None:
    """Fills in the descriptions of everyone at these times, through the default recipe's cache."""
    from detection.hardware import choice_for_actions
    from training.actions.current import current_footage
    from training.actions.frozen.features import Extractor
    from training.actions.frozen.looks import SCENE, chunks_of_looks

    extractor = Extractor(BACKBONE, 1, choice_for_actions().device, SIDE)
    person, time_ms = boxes.person[among], boxes.time_ms[among]
    for run in np.split(times_ms, np.flatnonzero(np.diff(times_ms) > NEAR_MS) + 1):
        footage = current_footage(movie, int(run[0]), int(run[-1]) + 1)
        for chunk in chunks_of_looks(footage):
            looks = [look for look in chunk if look.person is not SCENE]
            with extractor.crew() as crew:
                described = extractor.people(footage, looks, crew)
            for look, features in zip(looks, described, strict=True):
                rows = among[(person == look.person) & np.isin(time_ms, look.keyframes_ms)]
                repeated = np.tile(features, (len(rows), 1))
                boxes.descriptions[rows] = compact.described(repeated, boxes.corners[rows])
                boxes.described[rows] = True


def _boxes_of(movie: Movie) -> _Boxes:
    shown = Box.objects.present().filter(
        movie=movie, keyframe__status=Keyframe.Status.OPEN, keyframe__has_still=True
    )
    table = np.array(list(shown.order_by("person", "time_ms").values_list(*FIELDS)), float)
    table = table.reshape(-1, len(FIELDS))
    (pk, person, time_ms, linked), corners = table[:, :4].T.astype(np.int64), table[:, 4:]
    signature = _signatures(movie, person, time_ms, corners)
    entries = np.concatenate([np.zeros(0, ENTRY), *_files(movie, np.unique(time_ms // FILE_MS))])
    order = np.argsort(entries["signature"])
    described = np.isin(signature, entries["signature"])
    descriptions = np.zeros((len(pk), compact.SIZE), np.float16)
    found = order[np.searchsorted(entries["signature"], signature[described], sorter=order)]
    descriptions[described] = entries["description"][found]
    return _Boxes(pk, person, time_ms, linked == 1, corners, signature, described, descriptions)


def _signatures(movie: Movie, person: np.ndarray, time_ms: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Of each box, those before and after it in its tracklet, and what is withheld nearby. Not of ids."""
    own = np.column_stack([time_ms, (corners * 2**20).round()]).astype(np.int64)
    before, after = np.zeros_like(own), np.zeros_like(own)
    linked = np.flatnonzero(np.diff(person) == 0)
    before[linked + 1], after[linked] = own[linked], own[linked + 1]
    withheld = movie.keyframes.exclude(status=Keyframe.Status.OPEN).order_by("time_ms")
    withheld_ms = np.array(list(withheld.values_list("time_ms", flat=True)), np.int64)
    sums = np.concatenate([[0], np.cumsum(withheld_ms + 1)])
    first, last = np.searchsorted(withheld_ms, [time_ms - NEAR_MS, time_ms + NEAR_MS])
    digest = np.zeros(len(own), np.uint64)
    for column in np.column_stack([own, before, after, sums[last] - sums[first]]).T:
        digest = (digest ^ digest >> 29 ^ column.astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
    return digest


def _files(movie: Movie, numbers: Iterable[int]) -> Iterator[np.ndarray]:
    def read(number: int) -> np.ndarray:
        with suppress(FileNotFoundError), media.open(_file_name(movie, number)) as file:
            content = file.read()
            return np.frombuffer(content, ENTRY, len(content) // ENTRY.itemsize)
        return np.zeros(0, ENTRY)

    return overlapped(partial(read, number) for number in numbers)


def _file_name(movie: Movie, number: int) -> str:
    return f"{folder_name(movie.pk)}/cache/descriptions-{VERSION}-{number}.f16"
