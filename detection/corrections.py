"""What annotators changed in the proposer's boxes, and the threshold that follows from it."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from detection.models import Box, Candidates, Threshold
from movies.models import Keyframe, Movie
from projects.models import Project

RECENT_KEYFRAMES = 2000


@dataclass(frozen=True)
class Corrections:
    keyframes: int
    kept: int
    added: int
    removed: int

    @property
    def added_percent(self) -> float:
        """Of the boxes that stand."""
        return 100 * self.added / max(1, self.kept + self.added)

    @property
    def removed_percent(self) -> float:
        """Of the boxes that were proposed."""
        return 100 * self.removed / max(1, self.kept + self.removed)


def recently_checked(project: Project, model: str) -> QuerySet[Candidates]:
    """This model's latest candidates on keyframes that annotators have checked."""
    imported = Box.objects.filter(keyframe=OuterRef("keyframe"), origin=Box.Origin.IMPORT)
    return Candidates.objects.filter(
        ~Exists(imported),
        threshold__movie__project=project,
        threshold__model=model,
        keyframe__checked=True,
        keyframe__status=Keyframe.Status.OPEN,
    ).order_by("-pk")[:RECENT_KEYFRAMES]


def corrections(project: Project, model: str) -> Corrections:
    keyframes = list(recently_checked(project, model).values_list("keyframe", flat=True))
    proposed, present = Q(origin=Box.Origin.PROPOSER), Q(removed="")
    counts = Box.objects.filter(keyframe__in=keyframes).aggregate(
        n_kept=Count("pk", filter=proposed & present),
        n_added=Count("pk", filter=~proposed & present),
        n_removed=Count("pk", filter=proposed & ~present),
    )
    return Corrections(len(keyframes), *counts.values())


def calibrated_threshold(project: Project, model: str, default: float) -> float:
    import numpy as np

    from detection.calibration import calibrate, hits

    checked = list(recently_checked(project, model).values_list("keyframe", "boxes", "threshold__value"))
    if not checked:
        return default
    candidates = {keyframe: boxes for keyframe, boxes, _ in checked}
    truth = defaultdict(list)
    for box in Box.objects.present().filter(keyframe__in=list(candidates)):
        truth[box.keyframe_id].append(box.corners)
    found = {keyframe: np.reshape(boxes, (-1, 5)) for keyframe, boxes in candidates.items()}
    hit = np.concatenate([hits(boxes, np.array(truth[keyframe])) for keyframe, boxes in found.items()])
    # What the tracks filled in or dropped did not hang on the threshold, so it is no reason to move it.
    proposed = Box.objects.filter(keyframe__in=list(candidates), origin=Box.Origin.PROPOSER)
    shown = set(proposed.values_list("keyframe", "score"))
    by_score = np.array(
        [
            ((keyframe, row[4]) in shown) == (row[4] >= least)
            for keyframe, rows, least in checked
            for row in rows
        ],
        bool,
    )
    return calibrate(np.concatenate(list(found.values()))[by_score, 4], hit[by_score], default)


def threshold_for(movie: Movie, model: str, default: float) -> Threshold:
    """Set when a model first sees a movie, so that one movie is proposed alike throughout."""
    return movie.thresholds.filter(model=model).first() or movie.thresholds.create(
        model=model, default=default, value=calibrated_threshold(movie.project, model, default)
    )
