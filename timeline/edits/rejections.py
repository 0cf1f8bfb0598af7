"""Says that someone who is otherwise unlabelled lacks one label. It settles nothing, and accepts no box."""

from annotation.models import Round
from annotation.rejections import rejection, standing_rejections
from annotation.rounds import open_action_rounds
from core.errors import BadInput
from movies.windows import clock
from pipeline.stages import advance
from timeline.edits.editor import Change, Editor, Outdated, Step
from timeline.edits.labels import TAKEN_BACK


def plan(editor: Editor, change: Change) -> list[Step]:
    if change["label"] not in editor.vocabulary.ids:
        raise BadInput(f"The project has no label {change['label']}.")
    own = editor.movie.boxes.present().filter(person=editor.person(change["person"]), time_ms=change["first"])
    if (box := own.first()) is None:
        raise Outdated(f"That individual has no box at {clock(change['first'])}.")
    return [{"do": "reject", "box": box.pk, "label": change["label"], "answer": None}]


def perform(editor: Editor, step: Step) -> Step:
    """A step that names an `answer` takes it back."""
    box = editor.movie.boxes.present().filter(pk=step["box"]).first()
    if box is None:
        raise Outdated("A box there has been removed.")
    box.keyframe = editor.keyframes([box.time_ms])[box.time_ms]
    round = Round.objects.filter(box=box, kind=Round.Kind.ACTIONS).first()
    if round is None:
        (round,) = open_action_rounds(editor.movie, [box])
        advance(editor.movie, [box.time_ms])
    if step["answer"]:
        if standing_rejections().filter(pk=step["answer"]).exists():
            editor.answer(round, TAKEN_BACK, box.revision, counted=False, supersedes_id=step["answer"]).save()
        return step | {"answer": None}
    if box.truth.filter(label__number=step["label"]).exists():
        raise Outdated(f"The labels at {clock(box.time_ms)} have changed.")
    answer = editor.answer(round, rejection([step["label"]]), box.revision, counted=False)
    answer.save()
    return step | {"answer": answer.pk}


def inverse(step: Step) -> Step:
    return step
