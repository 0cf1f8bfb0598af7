"""Ground truth that is simply put in place, for tests and benchmarks of what reads it."""

from annotation.models import Round
from consensus.ballots import Stage
from consensus.models import Truth
from projects.models import Label


def settle(movie, labels_of):
    """`labels_of(person, time_ms)` gives a box's label numbers, or None to leave it unsettled."""
    ids = dict(Label.objects.filter(project=movie.project).values_list("number", "pk"))
    boxes = {pk: labels_of(*at) for pk, *at in movie.boxes.values_list("pk", "person", "time_ms")}
    Truth.objects.bulk_create(
        Truth(box_id=box, label_id=ids[number], source="import")
        for box, numbers in boxes.items()
        for number in numbers or ()
    )
    unsettled = [box for box, numbers in boxes.items() if numbers is None]
    rounds = movie.rounds.filter(kind=Round.Kind.ACTIONS).exclude(box__in=unsettled)
    rounds.update(stage=Stage.SETTLED, rank=None)
    return movie
