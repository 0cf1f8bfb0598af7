"""Opens rounds, and brings them in line with their answers."""

import json
import zlib
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from django.db.models import Exists, Min, OuterRef, QuerySet, TextField
from django.db.models.functions import Cast
from django.utils import timezone

from annotation.keyframe_stages import is_assisted, is_held
from annotation.labels import Vocabulary, vocabulary_of
from annotation.models import Answer, Lease, Rank, Round, SetAside
from annotation.protocols import protocol_of
from consensus.ballots import Ballot, Case, Flag, Outcome, Stage
from consensus.models import Truth, labels_by_box
from consensus.rule import decide
from db.bulk import update_rows
from detection.models import Box
from movies.models import Keyframe, LockedMovie, Movie

RARE_LEAD = 1 << 62  # ahead of every other position of the same rank
# What the assistant chose has positions below this, in turn, ahead of the movies that are left to people.
CHOSEN = -RARE_LEAD
FIRST_CHOSEN = -(1 << 63) + 1
SHUFFLED_TURNS = 10


def new_round(movie: Movie, keyframe: Keyframe, kind: str, box: Box | None = None, **fields: Any) -> Round:
    """Unsaved, and out of the queue until it is recounted."""
    return Round(
        project_id=movie.project_id,
        movie=movie,
        keyframe=keyframe,
        box=box,
        time_ms=keyframe.time_ms,
        kind=kind,
        position=position_of(movie, keyframe, kind),
        **{"stage": Stage.PROPOSE, **fields},
    )


def position_of(movie: Movie, keyframe: Keyframe, kind: str, rare: bool = False) -> int:
    lead = RARE_LEAD if rare else 0
    turn = keyframe.turn if is_assisted(movie) else None
    if kind in (Round.Kind.ACTIONS, Round.Kind.GOLD) and not protocol_of(movie).along_tracklets:
        # Shuffled by keyframe rather than by box, so that everyone on a keyframe is done together.
        place = zlib.crc32(f"{movie.name} {keyframe.time_ms}".encode())
        return place - lead if turn is None else FIRST_CHOSEN + (turn // SHUFFLED_TURNS << 32 | place)
    if turn is not None:
        return FIRST_CHOSEN + (turn << 32 | keyframe.time_ms)
    return (movie.pk << 32 | keyframe.time_ms) - lead


def open_action_rounds(movie: LockedMovie, boxes: Sequence[Box]) -> list[Round]:
    """For boxes that have none. Imported ground truth gets its round only when something needs one."""
    imported = labels_by_box(box__in=[box for box in boxes if box.origin == Box.Origin.IMPORT])
    return Round.objects.bulk_create(
        new_round(movie, box.keyframe, Round.Kind.ACTIONS, box, given=imported.get(box.pk)) for box in boxes
    )


def standing_answers() -> QuerySet[Any]:
    """Counted answers that no correction has replaced, marked `set_aside` where their author is."""
    return _standing_answers().all()


@cache  # every vote asks under the movie's lock, and copying a query is quicker than building it
def _standing_answers() -> QuerySet[Any]:
    aside = SetAside.objects.filter(project=OuterRef("round__project"), user=OuterRef("user"))
    return Answer.objects.filter(counted=True, correction=None).annotate(set_aside=Exists(aside))


def cases_of(rounds: Sequence[Round], vocabulary: Vocabulary) -> dict[int, Case]:
    revisions = {round.pk: round.box.revision for round in rounds if round.box}
    ballots, answer_ids = defaultdict(list), defaultdict(list)
    answers = standing_answers().filter(round__in=list(revisions)).order_by("pk")
    fields = ("pk", "round", "revision", "user", "stage", Cast("body", TextField()), "set_aside")
    ballot_of = cache(_ballot)  # along a run, most answers are the same as the one before
    for pk, round_id, revision, user, stage, body, set_aside in answers.values_list(*fields):
        ballot = ballot_of(user, stage, body, set_aside, revision < revisions[round_id])
        if ballot.flag != Flag.CONTENT:
            ballots[round_id].append(ballot)
            answer_ids[round_id].append(pk)
    excused = _excused(ballots, vocabulary)
    return {
        round.pk: Case(
            tuple(ballots[round.pk]),
            frozenset(round.extra_candidates),
            round.needs_proposals,
            None if round.given is None else frozenset(round.given),
            round.doubt,
            bisect(answer_ids[round.pk], round.doubted_after),
            frozenset(round.suggestions or ()),
            frozenset(round.asked_again or ()),
            bisect(answer_ids[round.pk], round.asked_again_after),
            excused=excused.get(round.pk, frozenset()),
        )
        for round in rounds
    }


def _ballot(user: int, stage: str, text: str, set_aside: bool, answered: bool) -> Ballot:
    body = json.loads(text)
    yes, no, edges = (frozenset(body.get(name, ())) for name in ("yes", "no", "edges"))
    flag, partial = body.get("flag", ""), body.get("partial", False)
    return Ballot(user, stage, yes, no, flag, set_aside, answered, partial, edges)


def _excused(ballots: dict[int, list[Ballot]], vocabulary: Vocabulary) -> dict[int, frozenset[str]]:
    """Nearly every round names a label of each required group, and so needs no query."""
    offered = [group.labels - group.retired for group in vocabulary.groups if group.required]
    lacking = [
        pk
        for pk, given in ballots.items()
        if any(not ballot.flag for ballot in given)
        and any(
            all(labels.isdisjoint(b.yes) for b in given if b.stage == Stage.PROPOSE) for labels in offered
        )
    ]
    if not lacking:
        return {}
    began = Answer.objects.filter(round__in=lacking).values_list("round").annotate(Min("submission__issued"))
    return {pk: vocabulary.required_after(time) for pk, time in began}


def recount(movie: LockedMovie, rounds: Sequence[Round], vocabulary: Vocabulary | None = None) -> None:
    """Applies the voting rule to action rounds, read with their box and keyframe, and stores ground truth."""
    if not rounds:
        return
    words, rule = vocabulary or vocabulary_of(movie.project_id), protocol_of(movie).rule

    @cache  # along a run, most cases are the same as the one before
    def settle(case: Case | None) -> tuple[dict[str, Any], dict[int, str]]:
        outcome = decide(rule, words.groups, case) if case else Outcome(Stage.SETTLED)
        return _as_fields(outcome), {words.ids[label]: source for label, source in outcome.promoted.items()}

    cases, promoted, changes = cases_of(rounds, words), {}, []
    for round in rounds:
        box, keyframe = round.box, round.keyframe
        assert box
        case = cases[round.id] if keyframe.has_still else replace(cases[round.id], has_footage=False)
        fields, promoted[box.id] = settle(None if box.removed == Box.Removal.EDIT else case)
        rank = fields["rank"] if keyframe.ready and keyframe.has_still and not box.removed else None
        rank = _begun_if_shown(rank, round.shown_to)
        if rank == Rank.PROPOSE and is_held(movie, keyframe):
            rank = None
        position = position_of(movie, keyframe, round.kind, round.rare)
        finished = sorted({*fields["finished"], *(round.shown_to or ())})
        changes.append((round, fields | {"rank": rank, "position": position, "finished": finished}))
    update_rounds(changes)
    _store_truth(promoted)


def keep_away(movie: LockedMovie, rounds: QuerySet[Round], user_id: int) -> None:
    """Someone who has been shown an answer is asked no more there, as a hidden test or for a vote."""
    found = list(rounds.filter(movie=movie))
    Lease.objects.filter(user=user_id, round__in=found, stage__in=[Stage.PROPOSE, Stage.VERIFY]).delete()
    changes = []
    for round in found:
        shown_to, finished = (sorted({*users, user_id}) for users in (round.shown_to or (), round.finished))
        rank = _begun_if_shown(round.rank, shown_to)
        changes.append((round, {"shown_to": shown_to, "finished": finished, "rank": rank}))
    update_rounds(changes)


def _begun_if_shown(rank: int | None, shown_to: list[int] | None) -> int | None:
    """Only a started round goes to a reviewer when nobody is left to answer it."""
    return Rank.PROPOSE_STARTED if rank == Rank.PROPOSE and shown_to else rank


def _store_truth(promoted: Mapping[int, Mapping[int, str]]) -> None:
    """`promoted` gives, for each box id, all its label ids and their sources."""
    wanted = {(box, label): source for box, labels in promoted.items() for label, source in labels.items()}
    rows = Truth.objects.filter(box__in=list(promoted)).values_list("pk", "box", "label", "source")
    outdated = defaultdict(list)  # by the source that they should have, if any
    for pk, box, label, stored in rows:
        if (source := wanted.pop((box, label), None)) != stored:
            outdated[source].append(pk)
    for source, ids in outdated.items():
        if source:
            Truth.objects.filter(pk__in=ids).update(source=source)
        else:
            Truth.objects.filter(pk__in=ids).delete()
    Truth.objects.bulk_create(
        Truth(box_id=box, label_id=label, source=source) for (box, label), source in sorted(wanted.items())
    )


def _as_fields(outcome: Outcome) -> dict[str, Any]:
    return {
        "stage": outcome.stage,
        "wanted": outcome.wanted,
        "questions": {str(label): voters for label, voters in outcome.questions.items()},
        "finished": sorted(outcome.finished),
        "proposers": sorted(outcome.proposers),
        "reason": outcome.reason,
        "stands": outcome.stands,
        "rank": _rank(outcome),
    }


def outcome_if_box_stands(movie: Movie, round: Round) -> Outcome:
    """Where a round that is flagged for a bad box will be, should the recheck leave the box as it is."""
    words = vocabulary_of(movie.project_id)
    case = cases_of([round], words)[round.pk]
    rechecked = replace(case, ballots=[replace(ballot, answered=True) for ballot in case.ballots])
    return decide(protocol_of(movie).rule, words.groups, rechecked)


def labels_if_a_person(movie: Movie, rounds: Sequence[Round]) -> dict[int, list[int]]:
    """By round, what its ground truth would be if nobody had said "not a person"."""
    if not rounds:
        return {}
    rule, words, labels = protocol_of(movie).rule, vocabulary_of(movie.project_id), {}
    for pk, case in cases_of(rounds, words).items():
        kept = replace(case, ballots=[ballot for ballot in case.ballots if ballot.flag != Flag.NOT_PERSON])
        labels[pk] = sorted(decide(rule, words.groups, kept).promoted)
    return labels


def _rank(outcome: Outcome) -> Rank | None:
    if outcome.stage == Stage.PROPOSE:
        return Rank.PROPOSE_STARTED if outcome.proposers else Rank.PROPOSE
    return {Stage.VERIFY: Rank.VERIFY, Stage.REVIEW: Rank.REVIEW}.get(outcome.stage)


def update_rounds(changes: Iterable[tuple[Round, dict[str, Any]]]) -> None:
    """Writes only the rounds and columns that differ."""
    now, differing, columns = timezone.now(), [], set[str]()
    for round, fields in changes:
        if changed := {name: value for name, value in fields.items() if getattr(round, name) != value}:
            if "stage" in changed:
                changed["since"] = now
            vars(round).update(changed)
            differing.append(round)
            columns.update(changed)
    if differing:
        update_rows(differing, sorted(columns))


def rounds_by_id(ids: Iterable[int]) -> dict[int, Round]:
    """With their box and keyframe, as asking and counting them needs."""
    return Round.objects.select_related("box", "keyframe").in_bulk(list(ids))
