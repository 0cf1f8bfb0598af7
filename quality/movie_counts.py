"""Reads one movie's keyframes, rounds and answers into the tables of its summary."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from django.db.models import Count, Max, Min, Q, Sum

from annotation.keyframe_stages import DECIDED_ROUND, EXPORTED, OPEN, STAGE, is_assisted
from annotation.labels import vocabulary_of
from annotation.late_labels import Unasked, never_asked
from annotation.models import Rank, Round
from annotation.protocols import PROTOCOLS, protocol_of
from annotation.rounds import cases_of, standing_answers
from consensus.ballots import Case, Stage
from consensus.models import Truth, labels_by_box
from detection.models import Box
from movies.models import Movie
from quality.gold_marks import gold_marks
from quality.measures import ALL, Measures, Table, add_up, new_table

# Rows of `progress`. By label, they count the keyframes on which someone has not been asked about it.
GOING_ROUND, NOT_ASKED = "going_round", "not_asked"
BATCH = 2000


def survey(movie: Movie) -> dict[str, Table]:
    """By the name of the field of Summary that holds each."""
    presets = [protocol.rule for protocol in PROTOCOLS.values()]
    measures = Measures(protocol_of(movie).rule, presets, vocabulary_of(movie.project_id).groups)
    unasked = _unasked_labels(movie)
    alike: Counter[tuple[Case, frozenset[int]]] = Counter()
    answered_by = {}
    for round, case in _cases(movie):
        # Along a tracklet, most boxes have the same ballots as the one before.
        alike[replace(case, ballots=tuple(case.ballots)), unasked.get(round.pk, frozenset())] += 1
        answered_by[round.box_id] = {ballot.user for ballot in case.ballots}
    for (case, labels), boxes in alike.items():
        measures.add(case, labels, boxes)
    gold = ({str(user): marks} for _, user, marks in gold_marks(movie.rounds.all()))
    return {
        "progress": _progress(movie),
        "waiting": _waiting(movie),
        "time": _time(movie),
        "truth": _truth(movie, answered_by),
        "notes": _notes(movie),
        "work": measures.work,
        "annotators": add_up([measures.annotators, *gold]),
        "proposals": measures.proposals,
        "votes": measures.votes,
    }


def truth_cell(label_number: int | None, user_id: int | None) -> tuple[str, str]:
    """The row and column of a summary's `truth`. Never bare digits, which JSON look-ups take for an index."""
    return ALL if label_number is None else f"label{label_number}", f"user{user_id}" if user_id else ALL


def unasked_counts(unasked: Iterable[Unasked]) -> dict[int, Table]:
    """By movie."""
    tables: dict[int, Table] = defaultdict(new_table)
    for one in unasked:
        tables[one.movie][GOING_ROUND if one.going_round else NOT_ASKED][str(one.label)] += 1
    return tables


def note_words(text: str) -> str:
    """Notes are grouped by this."""
    return " ".join(text.lower().split())


def _cases(movie: Movie) -> Iterator[tuple[Round, Case]]:
    rounds = movie.rounds.filter(kind=Round.Kind.ACTIONS, keyframe__status=OPEN)
    if is_assisted(movie):  # what it holds back is no work for anyone
        rounds = rounds.exclude(keyframe__turn=None, stage=Stage.PROPOSE, rank=None, given__isnull=True)
    found = rounds.exclude(box__removed=Box.Removal.EDIT).select_related("box").order_by("time_ms")
    read, vocabulary = list(found), vocabulary_of(movie.project_id)
    for start in range(0, len(read), BATCH):
        batch = read[start : start + BATCH]
        cases = cases_of(batch, vocabulary)
        yield from ((round, cases[round.pk]) for round in batch)


def _unasked_labels(movie: Movie) -> dict[int, frozenset[int]]:
    """By round, the labels that one of its proposers could not choose."""
    began = movie.submissions.order_by("issued").values("issued")[:1]
    ever_retired = Q(retired__isnull=False) | Q(past_retirements__isnull=False)
    changed = list(movie.project.labels.filter(Q(added__gt=began) | ever_retired))
    if not changed:
        return {}
    proposals = standing_answers().filter(round__movie=movie, stage=Stage.PROPOSE)
    spans = proposals.values_list("round").annotate(Min("submission__issued"), Max("submission__issued"))
    return {
        round_id: frozenset(label.number for label in changed if not all(map(label.was_offered, times)))
        for round_id, *times in spans
    }


def _progress(movie: Movie) -> Table:
    table = new_table()
    queued = movie.rounds.filter(keyframe__status=OPEN, rank__isnull=False).exclude(kind=Round.Kind.GOLD)
    for rank, rounds in queued.values_list("rank").annotate(Count("pk")):
        table["queue"][Rank(rank).name.lower()] = rounds

    present = movie.boxes.present()
    people = dict(present.values_list("keyframe").annotate(Count("pk")))
    for keyframe, stage, links_verified in movie.keyframes.values_list("pk", STAGE, "links_verified"):
        table["keyframes"][stage] += 1
        table["people"][stage] += people.get(keyframe, 0)
        if stage in (Stage.BOXES, Stage.LINKS) and keyframe in people and not links_verified:
            table[ALL]["unlinked"] += 1
    unopened = present.filter(keyframe__status=OPEN, keyframe__ready=False, truth=None)
    if is_assisted(movie):
        unopened = unopened.exclude(keyframe__turn=None)
    table[ALL]["unopened"] = unopened.exclude(rounds__kind=Round.Kind.ACTIONS).count()
    table[ALL]["links"] = present.exclude(link_score=None).count()
    table[ALL]["labels"] = Truth.objects.filter(box__movie=movie).count()
    table[ALL]["exported"] = movie.keyframes.filter(EXPORTED).count()
    table.update(unasked_counts(never_asked(movie.project, [movie.pk]))[movie.pk])
    return table


def _waiting(movie: Movie) -> Table:
    """Started rounds, by who has answered them and how many more they want."""
    table = new_table()
    started = movie.rounds.filter(rank__in=[Rank.VERIFY, Rank.PROPOSE_STARTED])
    for finished, wanted, rounds in started.values_list("finished", "wanted").annotate(Count("pk")):
        table[str(finished)][str(wanted)] = rounds
    return table


def _time(movie: Movie) -> Table:
    table = new_table()
    # An edit on the timeline has no time, and would make reviewing look faster than it is.
    timed = movie.submissions.exclude(stage=Stage.REVIEW, seconds=0)
    spent = timed.values_list("user", "stage", "preset").annotate(Sum("seconds"), Sum("size"))
    for user, stage, preset, seconds, answers in spent:
        table[f"{user} {stage} {preset}"].update(seconds=round(seconds, 1), answers=answers)
    return table


def _truth(movie: Movie, answered_by: dict[int | None, set[int]]) -> Table:
    """How many boxes have each label, in all and among those that each annotator answered on."""
    labels = labels_by_box(box__movie=movie, box__removed="", box__keyframe__status=OPEN)
    decided = movie.rounds.filter(DECIDED_ROUND, box__removed="", keyframe__status=OPEN)
    for box in decided.values_list("box", flat=True):
        labels.setdefault(box, [])  # doing none of the actions is ground truth too
    table = new_table()
    alike = Counter(
        (frozenset(numbers), frozenset(answered_by.get(box, ()))) for box, numbers in labels.items()
    )
    for (numbers, users), boxes in alike.items():
        for row, column in (truth_cell(label, user) for label in [None, *numbers] for user in [None, *users]):
            table[row][column] += boxes
    return table


def _notes(movie: Movie) -> Table:
    """How often each note came with “other action”, by the first box of each tracklet that it was on."""
    marked = (
        standing_answers()
        .filter(
            round__movie=movie,
            round__kind=Round.Kind.ACTIONS,
            round__keyframe__status=OPEN,
            round__box__removed="",
            body__other=True,
            set_aside=False,
        )
        .order_by("round__time_ms", "pk")
    )
    table = new_table()
    first_boxes: dict[tuple[str, int], int] = {}
    for body, person, box in marked.values_list("body", "round__box__person", "round__box"):
        note = note_words(body.get("note", ""))
        table[note][str(first_boxes.setdefault((note, person), box))] += 1
    return table
