"""Everything that the assistant's page and its API say about a project."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Count, Q, Sum

from annotation.keyframe_stages import OPEN, SETTLED
from assistant import agreement
from assistant.agreement import Estimate
from assistant.checks import Check, checks_of, latest, learning_checks, movies_in_reach
from assistant.decisions import why_not_accept
from assistant.models import Acceptance, Assistant, Batch
from assistant.outlook import Outlook, outlook
from assistant.questions import free_keyframes
from assistant.workers import job_to
from jobs.models import Job
from movies.models import Keyframe, Split
from projects.models import Project

CURVE_POINTS = 30
ACTIVE = (Job.State.QUEUED, Job.State.RUNNING)


@dataclass(frozen=True)
class Footage:
    """In seconds, without what is flagged or excluded."""

    # Of training movies: all of it, and what people have settled.
    total: float
    labelled: float
    # Validation and test movies, and what people still have to label in them.
    held_out_movies: int
    held_out_left: float
    # What the assistant has asked about, and people have not settled.
    unsettled: float

    @property
    def left(self) -> float:
        return self.total - self.labelled


@dataclass(frozen=True)
class LabelFigure:
    number: int
    name: str
    agreement: Estimate | None
    # The checks in which either side gave it.
    checks: int
    accepted: bool


@dataclass(frozen=True)
class LaterMovies:
    """Movies that the model labelled, and that have checks of their own."""

    labelled: datetime
    movies: list[str]
    checks: int
    answered: int
    agreement: Estimate | None
    # The checks show that it does less well there than was accepted, or than on the first such movies.
    worse: bool


@dataclass
class Report:
    on: bool
    target: float
    footage: Footage
    # Training movies that workers have yet to describe.
    describing: int = 0
    working: bool = False
    error: str = ""
    checks: int = 0
    passed_over: int = 0
    # The checks behind the figures, those passed over included.
    used: Sequence[Check] = ()
    # Training movies that were added, described or resumed after some of those checks were drawn.
    unchecked_movies: int = 0
    agreement: Estimate | None = None
    between_people: Estimate | None = None
    labels: list[LabelFigure] = field(default_factory=list)
    outlook: Outlook | None = None
    why_not_accept: str = ""
    acceptance: Acceptance | None = None
    # Movies with the model's labels, and those that await them.
    model_movies: int = 0
    waiting_movies: int = 0
    later: list[LaterMovies] = field(default_factory=list)


@dataclass(frozen=True)
class Standing:
    """The little that the project's overview says. It reads no keyframes."""

    target: float
    accepted: bool
    agreement: Estimate | None

    @property
    def reached(self) -> bool:
        return self.agreement is not None and self.agreement.value >= self.target


def standing(project: Project) -> Standing:
    target = (Assistant.objects.filter(project=project).first() or Assistant()).target
    if Acceptance.objects.filter(project=project).exists():
        return Standing(target, True, None)
    scores = [check.score for check in latest(learning_checks(project))]
    return Standing(target, False, agreement.overall(scores))


def report(project: Project) -> Report:
    assistant = Assistant.objects.filter(project=project).first() or Assistant()
    made = Report(project.assisted, assistant.target, _footage(project))
    if not project.assisted:
        return made
    _add_jobs(made, project)
    checks = learning_checks(project)
    made.acceptance = acceptance = Acceptance.objects.filter(project=project).first()
    used = [check for check in checks if check.id in acceptance.checks] if acceptance else latest(checks)
    made.used, scores = used, [check.score for check in used]
    made.passed_over = sum(score.missing for score in scores)
    made.checks = sum(bool(score.compared) for score in scores) - made.passed_over

    def stored(name: object) -> Estimate | None:
        figure = acceptance and acceptance.figures.get(str(name))
        return Estimate(**figure) if figure else None

    made.agreement = stored("overall") if acceptance else agreement.overall(scores)
    made.between_people = stored("people") if acceptance else agreement.between_people(scores)
    newest = [check.score for check in latest(checks)]
    for number, name in project.labels.filter(retired=None).values_list("number", "name"):
        accepted = acceptance is not None and number in acceptance.labels
        figure = stored(number) if accepted else agreement.for_label(newest, number)
        seen = sum(any(score.of(number)) for score in (scores if accepted else newest) if not score.missing)
        made.labels.append(LabelFigure(number, name, figure, seen, accepted))
    if acceptance:
        _add_accepted(made, acceptance)
    else:
        if made.agreement:
            movies = project.movies.filter(split=Split.TRAIN).exclude(sha256="").values_list("pk", flat=True)
            made.unchecked_movies = len(set(movies) - movies_in_reach([check.id for check in used]))
        made.why_not_accept = why_not_accept(project)
        amounts, all_scores = [check.fit.answered for check in checks], [check.score for check in checks]
        made.outlook = outlook(amounts, all_scores, max([made.footage.labelled, *amounts]), made.target)
    return made


def curve(project: Project) -> list[tuple[float, Estimate]]:
    """The overall figure as it stood from time to time, with the seconds that people had labelled by then.

    It ends at an acceptance: later checks judge a model whose labels are not the stored ones.
    """
    checks = learning_checks(project)
    if acceptance := Acceptance.objects.filter(project=project).first():
        checks = [check for check in checks if check.id <= max(acceptance.checks, default=0)]
    points: dict[float, Estimate] = {}
    for count in range(len(checks), 0, -max(math.ceil(len(checks) / CURVE_POINTS), 1)):
        if figure := agreement.overall([check.score for check in latest(checks[:count])]):
            points.setdefault(checks[count - 1].fit.answered, figure)
    return sorted(points.items(), key=lambda point: point[0])


def _footage(project: Project) -> Footage:
    keyframes = Keyframe.objects.filter(movie__project=project, status=OPEN, has_still=True)
    training, length = Q(movie__split=Split.TRAIN), "movie__interval_ms"
    ms = keyframes.aggregate(
        total=Sum(length, filter=training, default=0),
        labelled=Sum(length, filter=training & SETTLED, default=0),
        unsettled=Sum(length, filter=training & Q(turn__isnull=False) & ~SETTLED, default=0),
        held_out=Sum(length, filter=~training & ~SETTLED, default=0),
    )
    held_out = project.movies.exclude(split=Split.TRAIN).count()
    seconds = {name: value / 1000 for name, value in ms.items()}
    return Footage(seconds["total"], seconds["labelled"], held_out, seconds["held_out"], seconds["unsettled"])


def stopped_jobs(project: Project) -> list[Job]:
    return list(Job.objects.filter(_own_jobs(project), state__in=[Job.State.FAILED, Job.State.CANCELLED]))


def _own_jobs(project: Project) -> Q:
    movies = project.movies.filter(split=Split.TRAIN).values("pk")
    return Q(kind=job_to("fit").name, subject=project.pk) | Q(
        kind=job_to("describe").name, subject__in=movies
    )


def _add_jobs(made: Report, project: Project) -> None:
    active = Job.objects.filter(_own_jobs(project), state__in=ACTIVE)
    counts = dict(active.values_list("kind").annotate(Count("pk")))
    made.describing, made.working = counts.get(job_to("describe").name, 0), job_to("fit").name in counts
    made.error = next((f"{job}. {job.error or 'It was cancelled.'}" for job in stopped_jobs(project)), "")


def _add_accepted(made: Report, acceptance: Acceptance) -> None:
    project = acceptance.project
    made.model_movies = project.movies.filter(split=Split.TRAIN, model_labels__isnull=False).count()
    unlabelled = project.movies.filter(model_labels__isnull=True)
    made.waiting_movies = (
        free_keyframes(project).filter(movie__in=unlabelled).values("movie").distinct().count()
    )
    batches = acceptance.batches.filter(afresh=True).order_by("pk")
    expected = made.agreement.value if made.agreement else made.target
    for batch in batches:
        if (later := _later(batch, expected)).movies:
            made.later.append(later)
            # The figure at the acceptance lags, so that a new camera could hide behind it.
            if len(made.later) == 1 and later.agreement:
                expected = max(expected, later.agreement.value)


def _later(batch: Batch, expected: float) -> LaterMovies:
    scores = [check.score for check in checks_of(batch)]
    figure = agreement.overall(scores)
    return LaterMovies(
        labelled=batch.created,
        movies=sorted(batch.movies.filter(movie__split=Split.TRAIN).values_list("movie__name", flat=True)),
        checks=batch.checks.filter(movie__split=Split.TRAIN).count(),
        answered=sum(not score.missing for score in scores),
        agreement=figure,
        worse=figure is not None and figure.high < expected,
    )
