"""In a project with boxes, spans label the checked boxes of the individuals that they name."""

import polars as pl
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Answer, Round
from annotation.rounds import open_action_rounds, recount, rounds_by_id, update_rounds
from consensus.models import labels_by_box
from core.errors import BadInput
from core.names import name_key
from detection.models import Box
from formats.meanings import Kind, how_to_correct
from formats.text import shown
from movies.models import LockedMovie, Movie
from pipeline.recount import BATCH
from releases.imports.report import Choices, Report, named

# Each is recounted while the movie's saves wait.
MOST_LABELLED = 200_000
ADVICE = "To label whole scenes instead, import into a new project."
# A box's id, and its new labels.
BoxLabels = dict[int, list[int]]


def persons_in(movie: Movie | None, name: str, individuals: list[str]) -> dict[str, int]:
    """An individual goes by its name, or by its person id."""
    if "" in individuals:
        raise BadInput(
            f"This project labels boxes, but the files do not say whose labels those of {shown(name)} are. "
            f"Name an individual {how_to_correct(Kind.INDIVIDUAL, 'unnamed', 'NAME')}. {ADVICE}"
        )
    if movie is None:
        raise BadInput(f"This project labels boxes, and has no movie {shown(name)} with any. {ADVICE}")
    ids = _known_boxes(movie).values_list("person", flat=True).distinct()
    names = dict(movie.individuals.values_list("name", "person"))
    persons = {str(person): person for person in ids} | {name_key(n): person for n, person in names.items()}
    if unknown := [individual for individual in individuals if name_key(individual) not in persons]:
        raise BadInput(
            f"This project labels boxes, and {shown(name)} has no checked boxes of {named(unknown)}. Name "
            f"the individuals on the movie's page, or give each one's person id "
            f"{how_to_correct(Kind.INDIVIDUAL, unknown[0], 'ID')}. {ADVICE}"
        )
    return {individual: persons[name_key(individual)] for individual in individuals}


def _known_boxes(movie: Movie) -> QuerySet[Box]:
    """Those of which it is settled who they are."""
    identified = Q(link_verified=True) | ~Q(origin=Box.Origin.IMPORT)
    return movie.boxes.filter(identified, removed="", confirmed=True, keyframe__ready=True)


def boxes_of(movies: list[Movie]) -> pl.DataFrame:
    answered = Answer.objects.filter(counted=True, round__box=OuterRef("pk"), round__kind=Round.Kind.ACTIONS)
    rows = [
        (movie.name, *row)
        for movie in movies
        for row in _known_boxes(movie).values_list("time_ms", "person", "pk", Exists(answered))
    ]
    numbers = dict.fromkeys(("time_ms", "person", "box_id"), pl.Int64)
    return pl.DataFrame(rows, {"video_id": pl.String, **numbers, "answered": pl.Boolean}, orient="row")


def new_labels(movie: Movie, people: pl.DataFrame, choices: Choices, report: Report) -> BoxLabels:
    """`people` are the movie's boxes with the files' labels. People's answers always stay."""
    truth = labels_by_box(box__movie=movie)
    rounds = Round.objects.filter(movie=movie, kind=Round.Kind.ACTIONS)
    stored = {box: rest for box, *rest in rounds.values_list("box", "given", "extra_candidates")}
    changes: BoxLabels = {}
    fates: dict[str, set[int]] = {
        fate: set() for fate in ("keyframes", "worked_on", "conflicting", "unchanged")
    }
    for time, box, labels, answered in people.select("time_ms", "box_id", "labels", "answered").iter_rows():
        given, candidates = stored.get(box) or (truth.get(box), [])
        if answered:
            fate = "worked_on"
        elif given == labels or (
            choices.proposals and given is None and set(labels) <= set(candidates or ())
        ):
            fate = "unchanged"
        elif given is not None and (choices.proposals or not choices.replace):
            fate = "conflicting"
        else:
            fate, changes[box] = "keyframes", labels
        fates[fate].add(time)
    fates["unchanged"] -= fates["keyframes"]
    for fate, times in fates.items():
        vars(report)[fate] += len(times)
    vars(report)["proposals" if choices.proposals else "labels"] += sum(map(len, changes.values()))
    return changes


def label_boxes(movie: LockedMovie, changes: BoxLabels, as_proposals: bool) -> None:
    ids = list(changes)
    for start in range(0, len(ids), BATCH):
        boxes = Box.objects.filter(pk__in=ids[start : start + BATCH]).select_related("keyframe")
        asked = Round.objects.filter(box__in=boxes, kind=Round.Kind.ACTIONS)
        open_action_rounds(movie, list(boxes.exclude(pk__in=asked.values("box"))))
        rounds = list(rounds_by_id(asked.values_list("pk", flat=True)).values())
        fields = []
        for round in rounds:
            labels = changes[round.box_id or 0]
            proposed = {
                "extra_candidates": sorted({*round.extra_candidates, *labels}),
                "needs_proposals": False,
            }
            fields.append((round, proposed if as_proposals else {"given": labels, "extra_candidates": []}))
        update_rounds(fields)
        recount(movie, rounds)
