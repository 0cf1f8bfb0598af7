"""Puts the assistant's questions into the queue, one at a time as people need them, and takes them back.

Each fit plans far more than will be asked before the next, so nobody waits for a fit, and what is asked
always comes from the newest.
"""

import random
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress

from django.db.models import Exists, Max, Min, OuterRef, Q, QuerySet

from annotation.keyframe_stages import LEFT_TO_ASSISTANT, SETTLED, is_assisted
from annotation.models import Answer, Lease, Rank, Round
from annotation.movie_lock import MovieGone, changing
from annotation.protocols import LONGEST_RUN
from annotation.queue.selection import open_to, outside
from annotation.rounds import CHOSEN
from annotation.steering import Steering, steering_of
from assistant.models import Acceptance, Assistant, Question
from assistant.workers import job_to
from consensus.ballots import Stage
from core.errors import BadInput
from db.transactions import in_turn
from jobs.models import Job
from movies.models import Keyframe, Movie
from pipeline.recount import requeue_movie
from pipeline.stages import advance
from projects.models import Project, lock_project

# Keyframes in a stretch that is asked before any plan exists.
UNPLANNED = 4
# On a stretch where nobody is in view there may be nothing to answer, so one request tries several.
TRIES = 5
WORK_RANKS = [rank for rank in Rank if rank <= Rank.BOXES]


def free_keyframes(project: Project) -> QuerySet[Keyframe]:
    """Those that may be asked about, and that the model would otherwise label."""
    return Keyframe.objects.filter(LEFT_TO_ASSISTANT, movie__project=project, proposed=True)


def is_asking(project: Project, closed: Collection[int] = ()) -> bool:
    """In any movie but the closed ones."""
    free = free_keyframes(project).exclude(movie__in=closed)
    return project.assisted and not _has_stopped(project) and free.exists()


def _has_stopped(project: Project) -> bool:
    return Acceptance.objects.filter(project=project, teaching=False).exists()


@contextmanager
def directing(project: Project) -> Iterator[Assistant]:
    """A transaction in which nobody else plans, asks or accepts. Movies are locked after it."""
    with in_turn():
        if not lock_project(project.pk):
            raise BadInput(f"{project} has been deleted.")
        yield Assistant.objects.get_or_create(project=project)[0]


def call_worker(project: Project) -> None:
    job_to("fit").enqueue(project)


def notice_movie(movie: Movie, **_: object) -> None:
    """There is other footage to learn from and to label. Of many movies at once, only the last counts."""
    project = movie.project
    queued = requeue_movie.jobs().filter(state=Job.State.QUEUED, subject__in=project.movies.values("pk"))
    if project.assisted and not queued.exists():
        Assistant.objects.filter(project=project).update(refit_at=0)
        call_worker(project)


def provide_work(project: Project, user_id: int, movie: Movie | None, **_: object) -> bool:
    """Whoever has chosen a movie is given all of it, in order. Otherwise the assistant chooses."""
    if movie is None:
        _take_back_requests(project)
    elif not is_assisted(movie):
        return False
    work = open_to(user_id, movie).filter(project=project, rank__in=WORK_RANKS, position__lt=CHOSEN)
    steering = steering_of(project)
    work = outside(steering.closed_to(user_id), work)
    for _try in range(TRIES):
        if work.exists():
            break
        with directing(project) as assistant:
            if not (_ask_in(assistant, movie) if movie else _ask_next(assistant, steering, user_id)):
                return False
    return True


def ask(assistant: Assistant, question: Question) -> bool:
    """Gives it a turn, for those of its keyframes that are still free. The caller is `directing`."""
    with suppress(MovieGone), changing(question.movie_id) as movie:
        free = free_keyframes(movie.project).filter(movie=movie, time_ms__in=question.times)
        question.times = sorted(free.values_list("time_ms", flat=True))
        if question.times:
            question.turn = assistant.turns = assistant.turns + 1
            assistant.save(update_fields=["turns"])
            keyframes = movie.keyframes.filter(time_ms__in=question.times)
            keyframes.update(turn=question.turn)
            # A trained model may have left candidates here before the assistant was turned on.
            suggested = Round.objects.filter(keyframe__in=keyframes, suggestions__isnull=False)
            suggested.filter(stage=Stage.PROPOSE).update(suggestions=[])
            advance(movie, question.times)
            if question.purpose != Question.Purpose.LEARN:  # of which nothing more needs to be known
                question.save()
                return True
    Question.objects.filter(pk=question.pk).delete()
    return question.turn is not None


def take_back(keyframes: QuerySet[Keyframe]) -> None:
    """Leaves them to the assistant again, unless someone has begun to label them."""
    labelled = Answer.objects.filter(round__keyframe=OuterRef("pk"), round__kind=Round.Kind.ACTIONS)
    untouched = keyframes.filter(~SETTLED, ~Exists(labelled), turn__isnull=False)
    times = defaultdict(list)
    for movie_id, time_ms in untouched.order_by("movie").values_list("movie", "time_ms"):
        times[movie_id].append(time_ms)
    for movie_id in times:
        with suppress(MovieGone), changing(movie_id) as movie:
            untouched.filter(movie=movie).update(turn=None)
            advance(movie, times[movie_id])


def keyframes_of(questions: Sequence[Question]) -> QuerySet[Keyframe]:
    return Keyframe.objects.filter(
        movie__in={question.movie_id for question in questions},
        time_ms__in={time for question in questions for time in question.times},
        turn__in=[question.turn for question in questions],
    )


def _ask_next(assistant: Assistant, steering: Steering, user_id: int) -> bool:
    """Steering chooses where the model learns. It never chooses among checks, which would bias them."""
    project = assistant.project
    if _has_stopped(project):
        return False
    plan = project.questions.filter(turn=None).order_by("pk")
    if steering.paused and (fit := project.fits.order_by("pk").last()) and steering.paused & set(fit.movies):
        plan.delete()  # its checks were drawn from footage that nobody may now be asked about
    if (theirs := _where_to_learn(project, steering, user_id)) is None:
        return False
    while question := plan.first():
        if theirs and question.purpose == Question.Purpose.LEARN:
            # The stretch asked takes this one's place, so that checks keep their share.
            instead = plan.filter(theirs, purpose=Question.Purpose.LEARN).first()
            if instead != question:
                question.delete()
            if ask(assistant, instead) if instead else _ask_anywhere(assistant, theirs):
                break
        # A check in someone else's movie is asked in its turn, and waits for them.
        elif ask(assistant, question) and question.movie_id not in steering.closed_to(user_id):
            break
    else:
        if not _ask_anywhere(assistant, theirs):
            return False
    if assistant.turns >= assistant.refit_at or question is None:
        call_worker(project)
    return True


def _where_to_learn(project: Project, steering: Steering, user_id: int) -> Q | None:
    """Of the movies open to them, the most urgent that have anything left. None if none has."""
    closed, ahead = steering.closed_to(user_id), steering.ahead_for(user_id)
    if not (closed or ahead):
        return Q()
    choices = [*(Q(movie__in=tier) for tier in ahead), ~Q(movie__in=closed) if closed else Q()]
    return next((movies for movies in choices if free_keyframes(project).filter(movies).exists()), None)


def _ask_anywhere(assistant: Assistant, movies: Q) -> bool:
    """A stretch at random, while there is no plan for those movies."""
    proposed = Keyframe.objects.filter(movies, movie__project=assistant.project, proposed=True)
    ids = proposed.aggregate(first=Min("pk", default=0), last=Max("pk", default=0))
    start = random.Random(f"{assistant.seed} {assistant.turns}").randint(ids["first"], ids["last"])
    free = free_keyframes(assistant.project).filter(movies).select_related("movie").order_by("pk")
    first = free.filter(pk__gte=start).first() or free.first()
    return first is not None and _ask_from(assistant, first, UNPLANNED, Question.Purpose.LEARN)


def _ask_in(assistant: Assistant, movie: Movie) -> bool:
    first = free_keyframes(assistant.project).filter(movie=movie).order_by("time_ms").first()
    return first is not None and _ask_from(assistant, first, LONGEST_RUN, Question.Purpose.REQUEST)


def _ask_from(assistant: Assistant, first: Keyframe, count: int, purpose: str) -> bool:
    times = [first.time_ms + index * first.movie.interval_ms for index in range(count)]
    return ask(
        assistant, Question(project=assistant.project, movie=first.movie, times=times, purpose=purpose)
    )


def _take_back_requests(project: Project) -> None:
    """What was fetched for someone who has since left that movie is not the assistant's choice."""
    for request in project.questions.filter(purpose=Question.Purpose.REQUEST):
        keyframes = keyframes_of([request])
        if not Lease.objects.filter(round__keyframe__in=keyframes, skipped=False).exists():
            with directing(project):
                take_back(keyframes)
                request.delete()
