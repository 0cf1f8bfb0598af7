"""Fine-tunes a proposer unasked, where people draw the first boxes. The web process reads this: no torch."""

from dataclasses import dataclass

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from core.subjects import singular
from detection.models import Box
from detection.sources import TRAINED
from detection.unproposed import drawn_first, lacks_proposer
from jobs.attempts import Attempt
from jobs.kinds import job_kind, kind_named
from jobs.models import Job
from movies.models import Keyframe, Split
from pipeline.ingest.progress import ACTIVE
from pipeline.ingest.replacement import replace_outdated
from projects.models import Project
from training.models import Run
from training.runs.holdout import wholly_boxed_keyframes

# Checked keyframes with a box, before the first run: in all, to learn from and held out.
FIRST, FEWEST_LEARNED, FEWEST_HELD_OUT = 20, 10, 3
# Of every five stretches of five keyframes, the third is held out. So it is never one that was learned from.
STRETCH, EVERY, PLACE = 5, 5, 2
FEWEST_STEPS, MOST_STEPS = 200, 1000
# Behind everything else on the training queue.
PRIORITY = -2
# To take over, its right boxes less its wrong ones must come to this share of those that people drew.
LEAST_SAVING = 0.5


@dataclass(frozen=True)
class Teaching:
    """Where it stands. The counts are of checked keyframes with a box, in the training split."""

    keyframes: int
    next_at: int
    latest: Run | None
    in_use: Run | None

    @property
    def under_way(self) -> bool:
        job = self.latest and not self.latest.weights and self.latest.job
        return bool(job and job.state in ACTIVE)


def is_unasked(run: Run) -> bool:
    return "unasked" in run.settings


def lessons_and_tests(project: Project) -> tuple[QuerySet[Keyframe], QuerySet[Keyframe]]:
    """The keyframes to learn from, and those held out. One movie is enough for both."""
    keyframes = wholly_boxed_keyframes().filter(movie__project=project, movie__split=Split.TRAIN)
    placed = keyframes.alias(place=F("time_ms") / F("movie__interval_ms") / STRETCH % EVERY)
    return placed.exclude(place=PLACE), placed.filter(place=PLACE)


def teaching_of(project: Project) -> Teaching | None:
    """None where a proposer that was not trained here knows the subject."""
    runs = project.runs.filter(kind=Run.Kind.PROPOSER).defer("log", "curves").order_by("pk")
    in_use = runs.filter(weights=project.proposer).first() if project.proposer.startswith(TRAINED) else None
    if not (drawn_first(project) if in_use else lacks_proposer(project)):
        return None
    boxed = Q(Exists(Box.objects.present().filter(keyframe=OuterRef("pk"))))
    learned, held_out = (part.filter(boxed).count() for part in lessons_and_tests(project))
    latest = runs.filter(settings__subject=singular(project.subject)).last()
    last = latest.settings["keyframes"] if latest else 0
    lacking = max(FEWEST_LEARNED - learned, 0) + max(FEWEST_HELD_OUT - held_out, 0)
    # After twice as many at first, and later after a quarter more.
    next_at = max(FIRST, last + min(last, max(500, last // 4)), learned + held_out + lacking)
    return Teaching(learned + held_out, next_at, latest, in_use)


@job_kind("See whether to fine-tune the proposer", queue="labels", priority=-1)
def teach_proposer(attempt: Attempt, project_id: int) -> None:
    project = Project.objects.filter(pk=project_id, whole_scene=False).first()
    if project is None:
        return
    replace_outdated(project)
    teaching = teaching_of(project)
    if teaching and not teaching.under_way and teaching.keyframes >= teaching.next_at:
        settings = {
            "steps": min(FEWEST_STEPS + 2 * teaching.keyframes, MOST_STEPS),
            "unasked": True,
            "subject": singular(project.subject),
            "keyframes": teaching.keyframes,
        }
        with attempt.writing():
            run = Run.objects.create(project=project, kind=Run.Kind.PROPOSER, settings=settings)
            job = kind_named("train_model").enqueue(run)
            Job.objects.filter(pk=job.pk).update(priority=PRIORITY)


def others_wait() -> bool:
    return Job.objects.filter(state=Job.State.QUEUED, queue="training", priority__gt=PRIORITY).exists()


def take_over_if_better(run: Run) -> None:
    """Not if an admin has chosen another proposer or subject since it was scored."""
    scores, project = run.scores, run.project
    saves_work = scores["right_boxes"] - scores["wrong_boxes"] >= LEAST_SAVING * scores["true_boxes"]
    wanted = run.settings["subject"] == singular(project.subject) and teaching_of(project)
    if wanted and saves_work and scores["score"] > (scores["current_score"] or 0):
        unchanged = Project.objects.filter(pk=project.pk, proposer=project.proposer, subject=project.subject)
        unchanged.update(proposer=run.weights)
    teach_proposer.enqueue(project)
