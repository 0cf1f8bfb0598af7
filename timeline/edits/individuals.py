"""Joins, splits and names individuals."""

from collections.abc import Collection

from annotation.models import Round
from core.errors import BadInput
from core.names import name_key
from linking.individuals import boxes_of, hold_together
from linking.tracklets import pairs_at
from movies.windows import clock
from timeline.edits.editor import Change, Editor, Outdated, Step

GONE = "That individual has been joined to another, split or removed."


def plan_join(editor: Editor, change: Change) -> list[Step]:
    """All of `person` becomes `to`, who keeps their name, or else takes this one's."""
    person, to = editor.person(change["person"]), editor.person(change["to"])
    if person == to:
        raise BadInput("An individual cannot be joined to themselves.")
    steps = [_transfer(editor, person, to, first=0, new=False)]
    if name := editor.movie.individuals.filter(person=person).first():
        naming = {"do": "name", "time": name.time_ms}
        steps.insert(0, naming | {"person": person, "before": name.name, "after": ""})
        if not editor.movie.individuals.filter(person=to).exists():
            steps.append(naming | {"person": to, "before": "", "after": name.name})
    return steps


def plan_split(editor: Editor, change: Change) -> list[Step]:
    """From `first` on, `person` is someone new. The name stays with the earlier part."""
    person, to = editor.person(change["person"]), editor.person(change["to"], may_be_new=True)
    if not boxes_of(editor.movie, person).filter(time_ms__lt=change["first"]).exists():
        raise Outdated(f"That individual has no box before {clock(change['first'])}.")
    return [_transfer(editor, person, to, change["first"], new=True)]


def _transfer(editor: Editor, person: int, to: int, first: int, new: bool) -> Step:
    boxes = list(boxes_of(editor.movie, person).filter(time_ms__gte=first).values_list("pk", flat=True))
    if not boxes:
        raise Outdated(GONE)
    return {"do": "transfer", "person": person, "to": to, "boxes": boxes, "new": new}


def inverse_transfer(step: Step) -> Step:
    return step | {"person": step["to"], "to": step["person"], "new": step["emptied"]}


def transfer(editor: Editor, step: Step) -> Step:
    """Gives boxes to another person id, which is `new` if nobody is to have it yet."""
    movie, person, to = editor.movie, step["person"], step["to"]
    moving = boxes_of(movie, person).filter(pk__in=step["boxes"])
    times = set(moving.values_list("time_ms", flat=True))
    theirs = set(boxes_of(movie, to).values_list("time_ms", flat=True))
    if len(times) < len(step["boxes"]) or bool(theirs) == step["new"]:
        raise Outdated(GONE)
    if together := times & theirs:
        raise Outdated(f"Both are in view at {clock(min(together))}, so they cannot be one individual.")
    moving.update(person=to)
    left = set(boxes_of(movie, person).values_list("time_ms", flat=True))
    if not left and (named := movie.individuals.filter(person=person).first()):
        raise Outdated(f"That individual has since been named “{named.name}”.")
    interval, others = movie.interval_ms, left | theirs
    borders = [time for time in times if time - interval in others]
    borders += [time + interval for time in times if time + interval in others]
    relink(editor, [person, to], borders)

    keyframes = {keyframe.time_ms: keyframe for keyframe in movie.keyframes.filter(time_ms__in=borders)}
    answers = {
        keyframes[pair.time_ms]: {"links": [{"from": a, "to": b} for b, (a, _) in pair.links().items()]}
        for pair in pairs_at(movie, keyframes)
    }
    editor.answer_keyframes(Round.Kind.LINKS, answers)
    return step | {"emptied": not left, "first": min(times), "last": max(times)}


def relink(editor: Editor, people: Collection[int], times: Collection[int]) -> None:
    """Their boxes at these times are linked to their own boxes before, or to none. The linker leaves that."""
    movie, interval = editor.movie, editor.movie.interval_ms
    for person in people:
        own = boxes_of(movie, person)
        before = own.filter(time_ms__in=[time - interval for time in times]).values_list("time_ms", flat=True)
        linked = [time + interval for time in before]
        own.filter(time_ms__in=times).update(link_verified=True, link_score=None)
        own.filter(time_ms__in=linked).update(link_score=1, joined_ms=None)
        hold_together(movie, person)


def plan_name(editor: Editor, change: Change) -> list[Step]:
    person = editor.person(change["person"])
    step = {"do": "name", "person": person, "time": change["first"]}
    return [step | {"before": change["was"], "after": change["name"]}]


def name(editor: Editor, step: Step) -> Step:
    movie, person, wanted = editor.movie, step["person"], step["after"]
    names = {individual.person: individual for individual in movie.individuals.all()}
    old = names.pop(person, None)
    if (old.name if old else "") != step["before"]:
        raise Outdated(f"That individual is now called “{old.name}”." if old else "That name was taken off.")
    if wanted and not boxes_of(movie, person).exists():
        raise Outdated(GONE)
    for other in names.values():
        if name_key(other.name) == name_key(wanted):
            if boxes_of(movie, other.person).exists():
                raise Outdated(f"Someone else in this movie is called “{other.name}”. Join them instead.")
            other.delete()  # all of their boxes have been removed
    movie.individuals.filter(person=person).delete()
    if wanted:
        movie.individuals.create(person=person, name=wanted, time_ms=step["time"])
        hold_together(movie, person)
    return step


def inverse_name(step: Step) -> Step:
    return step | {"before": step["after"], "after": step["before"]}
