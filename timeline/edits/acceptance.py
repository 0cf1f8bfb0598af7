"""Accepts keyframes' boxes and links as shown: where someone is labelled, or nobody is in view."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q

from annotation.keyframe_stages import OPEN
from annotation.models import Round
from annotation.rounds import standing_answers
from consensus.ballots import Stage
from detection.models import Box
from movies.models import Keyframe
from pipeline.stages import advance
from timeline.edits.editor import Change, Editor, Step


def plan_empty(editor: Editor, change: Change) -> list[Step]:
    """Only keyframes that the proposer has seen, as it may yet find someone on the others."""
    span = change["first"], change["last"]
    stretch = editor.movie.keyframes.filter(time_ms__range=span)
    times = editor.times(change, set(stretch.values_list("time_ms", flat=True)))
    unchecked = stretch.filter(time_ms__in=times, checked=False, proposed=True)
    return [{"do": "empty", "keyframes": list(unchecked.values_list("pk", flat=True)), "taken_back": False}]


def perform_empty(editor: Editor, step: Step) -> Step:
    if step["taken_back"]:
        unaccept(editor, step["accepted"])
        return step
    anyone = Box.objects.present().filter(keyframe=OuterRef("pk"))
    empty = editor.movie.keyframes.filter(~Exists(anyone), pk__in=step["keyframes"], status=OPEN)
    return step | {"accepted": accept(editor, list(empty))}


def inverse_empty(step: Step) -> Step:
    return step | {"taken_back": not step["taken_back"]}


def accept(editor: Editor, keyframes: Sequence[Keyframe]) -> Step:
    """Whoever labels a keyframe accepts its boxes and links as shown, or the label would reach no export.

    One that someone has sent back to the boxes step still waits for that.
    """
    movie = editor.movie
    times = {keyframe.time_ms for keyframe in keyframes if not (keyframe.checked and keyframe.links_verified)}
    sent_back = Q(stage=Stage.BAD_BOX) | Q(kind=Round.Kind.BOXES) & ~Q(reason="")
    times -= set(movie.rounds.filter(sent_back, time_ms__in=times).values_list("time_ms", flat=True))
    checked = list(movie.keyframes.filter(time_ms__in=times, checked=False).values_list("pk", flat=True))
    unconfirmed = Box.objects.present().filter(keyframe__in=checked, confirmed=False)
    confirmed = list(unconfirmed.values_list("pk", flat=True))
    Keyframe.objects.filter(pk__in=checked).update(checked=True)
    Box.objects.filter(pk__in=confirmed).update(confirmed=True)
    linked, verified = editor.verify_links(times)
    advance(movie, times)
    flags = {"checked": checked, "links_verified": linked, "confirmed": confirmed, "link_verified": verified}
    return flags | {"submission": editor.submission.pk}


def unaccept(editor: Editor, accepted: Step) -> None:
    """Boxes and links go back to the queue, but not where someone has built on them since."""
    keyframes = Keyframe.objects.filter(pk__in=[*accepted["checked"], *accepted["links_verified"]])
    since = standing_answers().filter(round__keyframe__in=keyframes, submission__gte=accepted["submission"])
    used = since.filter(round__kind=Round.Kind.ACTIONS).values("round__keyframe")
    idle = dict(keyframes.exclude(pk__in=used).values_list("pk", "time_ms"))
    for flag in ("checked", "links_verified"):
        Keyframe.objects.filter(pk__in=idle.keys() & accepted[flag]).update(**{flag: False})
    for flag in ("confirmed", "link_verified"):
        Box.objects.filter(pk__in=accepted[flag], keyframe__in=list(idle)).update(**{flag: False})
    advance(editor.movie, idle.values())
