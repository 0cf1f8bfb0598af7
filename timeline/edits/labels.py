"""Gives and takes labels. Each box gets a reviewer's decision, which the voting rule then counts."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from django.db.models import Max

from annotation.answers.gold import set_solution, withdraw
from annotation.answers.validation import Body, checked_body
from annotation.models import Answer, Round
from annotation.queue.tickets import Question
from annotation.rounds import open_action_rounds, recount, standing_answers
from annotation.states import truth_of
from assistant.checks import store_scores
from assistant.models import ModelLabels
from consensus.ballots import Stage, broken_limit, too_many
from core.errors import BadInput
from movies.windows import clock
from pipeline.reopen import call_off_rechecks, count_votes
from timeline.edits.acceptance import accept, unaccept
from timeline.edits.editor import Change, Editor, Outdated, Step

# Takes a decision back with none in its place. It supersedes that answer, and is itself not counted.
TAKEN_BACK = {"taken_back": True}


def plan(editor: Editor, changes: Sequence[Change]) -> Step:
    """One step for many changes, since replacing an hour of short bouts takes hundreds."""
    movie, people = editor.movie, {c["person"]: editor.person(c["person"]) for c in changes}
    span = min(change["first"] for change in changes), max(change["last"] for change in changes)
    times = set(movie.keyframes.filter(time_ms__range=span).values_list("time_ms", flat=True))
    stored = movie.boxes.present().filter(person__in=people.values(), time_ms__range=span)
    boxes = {(person, time): pk for person, time, pk in stored.values_list("person", "time_ms", "pk")}
    rows: dict[int, Step] = {}
    for change in changes:
        for time in editor.times(change, times):
            if (box := boxes.get((people[change["person"]], time))) is None:
                raise Outdated(f"That individual has no box at {clock(time)}.")
            if box in rows:
                raise BadInput(f"Two changes label the same box, at {clock(time)}.")
            rows[box] = {"box": box, **{name: change[name] for name in ("add", "remove", "model_in_view")}}
    # Even between the model's bouts nobody is blind, so a check there keeps only the score that it has now.
    by_model = ModelLabels.objects.filter(movie=movie).exists()
    if by_model or any(change["model_in_view"] for change in changes):
        store_scores(movie.project, movie=movie, score__isnull=True)
    seen = {"model_in_view": True} if by_model else {}
    return {"do": "label", "rows": [row | seen for row in rows.values()]}


def inverse(step: Step) -> Step:
    rows = [row | {"add": row["remove"], "remove": row["add"]} for row in step["rows"]]
    return step | {"rows": rows}


def perform(editor: Editor, step: Step) -> Step:
    """A row names the `answer` that it undoes, if any. While that is the last decision, it is taken back.

    The votes or the import beneath then stand again, or the person goes back to the queue.
    """
    movie, rows = editor.movie, {row["box"]: row for row in step["rows"]}
    rounds = _rounds(editor, rows)
    truth = truth_of(rounds)
    decisions = standing_answers().filter(round__in=rounds, stage=Stage.REVIEW)
    last_decisions = dict(decisions.values_list("round").annotate(Max("pk")))
    decided, taken_back, done = [], [], []
    for round in rounds:
        assert round.box
        row, had = rows[round.box.pk], set(truth[round.box_id])
        add, remove = set(row["add"]) - had, set(row["remove"])
        if not had.issuperset(remove):
            raise Outdated(f"The labels at {clock(round.time_ms)} have changed.")
        if "answer" in row and row["answer"] == last_decisions.get(round.pk):
            fields = {"counted": False, "supersedes_id": row["answer"]}
            taken_back.append(editor.answer(round, TAKEN_BACK, round.box.revision, **fields))
        elif add or remove or not (_is_settled(round) and round.keyframe.ready):
            body = _decision(editor, round, had, row)
            decided.append(editor.answer(round, body, round.box.revision))
        else:
            continue
        changed = {"add": sorted(add), "remove": sorted(remove), "model_in_view": row["model_in_view"]}
        done.append({"box": round.box.pk, "person": round.box.person, "time": round.time_ms, **changed})
    Answer.objects.bulk_create([*decided, *taken_back])
    answers = {answer.round.box_id: {"answer": answer.pk} for answer in decided}

    disputed = [round for round in rounds if round.stage == Stage.BAD_BOX]
    count_votes(movie, rounds, editor.vocabulary)
    call_off_rechecks(movie, disputed)
    _follow_with_gold(rounds)
    if taken_back and "accepted" in step:
        unaccept(editor, step["accepted"])
    accepted = accept(editor, [answer.round.keyframe for answer in decided])
    return {"do": "label", "rows": [row | answers.get(row["box"], {}) for row in done], "accepted": accepted}


def _rounds(editor: Editor, box_ids: Collection[int]) -> list[Round]:
    """The action rounds of these boxes, opened where there are none yet."""
    boxes = editor.movie.boxes.present().in_bulk(list(box_ids))
    if len(boxes) < len(box_ids):
        raise Outdated("A box there has been removed.")
    keyframes = editor.keyframes({box.time_ms for box in boxes.values()})
    for box in boxes.values():
        box.keyframe = keyframes[box.time_ms]
    rounds = list(Round.objects.filter(box__in=list(boxes), kind=Round.Kind.ACTIONS))
    for round in rounds:
        assert round.box_id
        round.box, round.keyframe = boxes.pop(round.box_id), keyframes[round.time_ms]
    opened = open_action_rounds(editor.movie, list(boxes.values()))
    recount(editor.movie, opened, editor.vocabulary)
    return sorted([*rounds, *opened], key=lambda round: round.time_ms)


def _is_settled(round: Round) -> bool:
    return round.stage == Stage.SETTLED or round.stands


def _decision(editor: Editor, round: Round, had: set[int], row: Step) -> Body:
    """Labels come one at a time here, so a required group may be empty. The person is then unsettled."""
    add, remove, groups = set(row["add"]), set(row["remove"]), editor.vocabulary.groups
    yes = (had | add) - remove
    growing = [replace(group, required=False) for group in groups if group.labels & add]
    if not too_many(growing, add) and (reason := too_many(growing, yes)):
        raise Outdated(f"At {clock(round.time_ms)}, with the labels that are there now, {reason}")
    # A label that is going round stays with the verifiers.
    going_round = (round.asked_again or ()) if round.stands and round.stage != Stage.SETTLED else ()
    question = Question(round.pk, 0, sorted(had | set(round.extra_candidates).difference(going_round)))
    body = checked_body({"yes": yes}, question, editor.ticket, replace(editor.vocabulary, groups=growing))
    # What was settled without some group, as an import can be, is not unsettled by a change to another.
    binding = [group for group in groups if group.labels & (add | remove) or not _is_settled(round)]
    marks = {"partial": bool(broken_limit(binding, yes)), "model_in_view": row["model_in_view"]}
    return body | {name: True for name, marked in marks.items() if marked}


def _follow_with_gold(rounds: Sequence[Round]) -> None:
    """A gold question's answer is the ground truth. Where that is no longer settled, it is withdrawn."""
    sources = {round.box_id: round for round in rounds}
    questions = Round.objects.filter(box__in=list(sources), kind=Round.Kind.GOLD).exclude(stage=Stage.SETTLED)
    asked = list(questions)
    truth, unsettled = truth_of(asked), []
    for question in asked:
        if _is_settled(sources[question.box_id]):
            set_solution(question, truth[question.box_id])
        else:
            unsettled.append(question.pk)
    withdraw(Round.objects.filter(pk__in=unsettled))
