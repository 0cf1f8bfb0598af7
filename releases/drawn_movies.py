"""A movie with its ground truth drawn on, made by a job and kept beside its footage.

The file's name holds a fingerprint of what it hides and one of what it shows. So a file from before a
keyframe was flagged is never found, and one from before a correction is known to be old.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef

from annotation.keyframe_stages import UNDECIDED_ROUND
from annotation.models import Round
from core.colours import label_colour
from core.errors import BadInput
from jobs.attempts import Attempt
from jobs.kinds import job_kind
from jobs.models import Job
from movies.addresses import withheld_times
from movies.files import folder_name, parts_over, read_frames
from movies.models import Movie
from movies.plans import MAX_DURATION_MS
from movies.storage.files import media
from movies.storage.scratch import scratch_folder
from projects.fingerprints import fingerprint

if TYPE_CHECKING:
    from movies.decoding import Frame
    from movies.overlay.painter import Cast


class Content(NamedTuple):
    rows: list[tuple[Any, ...]]  # time, person, corners and label, in that order
    individuals: list[tuple[int, str]]
    labels: list[tuple[int, str]]


@dataclass(frozen=True)
class Drawing:
    file_name: str  # empty if there is none that may be shown
    job: Job | None

    @property
    def working(self) -> bool:
        return bool(self.job and self.job.state in (Job.State.QUEUED, Job.State.RUNNING))


def drawing_of(movie: Movie) -> Drawing:
    job, opening = draw_movie.jobs().filter(subject=movie.pk).first(), _opening(movie, _withheld(movie))
    return Drawing(next((name for name in media.names(_folder(movie)) if name.startswith(opening)), ""), job)


def is_current(movie: Movie, file_name: str) -> bool:
    return file_name.endswith(_ending(_content(movie)))


@transaction.atomic
def start_drawing(movie: Movie) -> None:
    if not (movie.fully_cut and movie.cut_to_ms):
        raise BadInput(f"The movie {movie} has no video yet, or is still being cut.")
    if not drawing_of(movie).working:
        draw_movie.restart_all([movie])


@job_kind("Draw the ground truth", queue="models", priority=1)
def draw_movie(attempt: Attempt, movie_id: int) -> None:
    from movies.overlay.encoder import encode
    from movies.overlay.painter import painted

    movie = Movie.objects.select_related("project").filter(pk=movie_id).first()
    if movie is None:
        return
    withheld, content, span_ms = _withheld(movie), _content(movie), (movie.cut_from_ms, movie.cut_to_ms)
    name, parts = _opening(movie, withheld) + _ending(content), parts_over(movie, *span_ms)

    def frames() -> Iterator["Frame"]:
        for done, part in enumerate(parts):
            attempt.report(done / len(parts))
            yield from read_frames([part], *span_ms)

    with scratch_folder() as folder:
        casts = _casts(content, movie.project.whole_scene)
        encode(folder / "drawn.mp4", painted(frames(), span_ms, movie.interval_ms, casts, withheld))
        attempt.report(1)
        media.put(name, folder / "drawn.mp4", disposable=True)
    kept = name if Movie.objects.filter(pk=movie_id).exists() else ""  # it may have been deleted meanwhile
    for other in set(media.names(_folder(movie))) - {kept}:
        media.delete(other)


def _casts(content: Content, whole_scene: bool) -> Iterator["Cast"]:
    import numpy as np

    from movies.overlay.lettering import Text, written
    from movies.overlay.painter import Cast, Figure, Line, person_colour

    def line(text: Text, colour: tuple[int, ...]) -> Line:
        return Line([Text(" "), text, Text(" ")], colour)

    names = {person: written(name) for person, name in content.individuals}
    labels = {
        number: line(written(name) or Text(f"label {number}"), tuple(bytes.fromhex(label_colour(number)[1:])))
        for number, name in content.labels
    }
    for time_ms, on_keyframe in groupby(content.rows, lambda row: row[0]):
        figures = {}
        for (person, *corners), rows in groupby(on_keyframe, lambda row: row[1:-1]):
            colour = person_colour(person)
            lines = [labels[row[-1]] for row in rows if row[-1] is not None]
            if names or not whole_scene:
                lines.insert(0, line(names.get(person) or Text(f"#{person}"), colour))
            figures[person] = Figure(np.array(corners), colour, lines)
        yield Cast(time_ms, figures)


def _content(movie: Movie) -> Content:
    """The people who are settled, as in the table of every label."""
    waiting = Round.objects.filter(UNDECIDED_ROUND, box=OuterRef("pk"))
    boxes = movie.boxes.present().filter(~Exists(waiting), keyframe__ready=True)
    fields = "time_ms", "person", "x1", "y1", "x2", "y2", "truth__label__number"
    return Content(
        list(boxes.order_by(*fields).values_list(*fields)),
        list(movie.individuals.order_by("person").values_list("person", "name")),
        list(movie.project.labels.values_list("number", "name")),
    )


def _withheld(movie: Movie) -> list[int]:
    return sorted(withheld_times(movie, 0, MAX_DURATION_MS))


def _folder(movie: Movie) -> str:
    return f"{folder_name(movie.pk)}/drawn"


def _opening(movie: Movie, withheld_ms: list[int]) -> str:
    return f"{_folder(movie)}/{fingerprint(withheld_ms)}"


def _ending(content: Content) -> str:
    return f"-{fingerprint(content)}.mp4"
