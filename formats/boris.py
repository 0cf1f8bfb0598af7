"""BORIS projects, and what they share with its exports: events on a clock that runs through media files."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from core.errors import BadInput
from core.names import first_few
from formats.meanings import NOTHING, Kind, Meanings
from formats.spans import Observation, Span, Spans, Term, moment
from formats.text import bad_line, not_text, read_text, shown

MAX_MEGABYTES = 200
NOBODY = "No focal subject"
MODIFIERS, BEHAVIOURS = "Modifiers", "Actions"
MOST_NAMED = 5


class Event(NamedTuple):
    subject: str
    behaviour: str
    modifiers: str  # sets are parted by |, and the choices within a set by commas
    start_ms: int
    end_ms: int | None  # None for a state that was never stopped


@dataclass
class Session:
    """A BORIS observation, on its own clock."""

    name: str
    events: list[Event]
    # The first player's files, which play one after another, with their lengths. A live one has none.
    media: list[tuple[str, int | None]]
    offset_ms: int = 0
    variables: dict[str, str] = field(default_factory=dict)
    # Where each file starts on the clock, if not where the one before ends.
    starts_ms: list[int] | None = None
    window_ms: tuple[int, int] | None = None


def paired(marks: Iterable[tuple[str, str, str, int, str]]) -> list[Event]:
    """Marks are a subject, behaviour, modifiers, time, and POINT, START, STOP or, for either, STATE."""
    events: list[Event] = []
    began: dict[tuple[str, str, str], int] = {}
    for subject, behaviour, modifiers, time, status in sorted(marks, key=lambda mark: mark[3]):
        key = (subject, behaviour, modifiers)
        if status == "POINT":
            events.append(Event(*key, time, time))
        elif key in began and status != "START":
            events.append(Event(*key, began.pop(key), time))
        elif status == "STOP":  # the export begins after its start
            events.append(Event(*key, -1, time))
        else:
            began.setdefault(key, time)
    return events + [Event(*key, time, None) for key, time in began.items()]


def to_spans(path: Path, sessions: list[Session], terms: dict[str, Term], meanings: Meanings) -> Spans:
    spans, unpaired, outside = Spans([], dict(terms)), [], 0
    modified = any(_modifiers(event) for session in sessions for event in session.events)
    options = ["labels", NOTHING]
    keeps_modifiers = modified and meanings.take(path, Kind.SETTING, "modifiers", "labels", options).taken
    for session in sessions:
        parts = _parts(session)
        for event in session.events:
            start = parts[0][0] if event.start_ms == -1 else event.start_ms
            end = max(parts[-1][1], start) if event.end_ms is None else event.end_ms
            if event.end_ms is None or event.start_ms == -1:
                at = moment(start if event.end_ms is None else end)
                unpaired.append(f"{shown(event.behaviour)} at {at} in {shown(session.name)}")
            labels = [event.behaviour]
            for modifier in _modifiers(event) if keeps_modifiers else ():
                labels.append(f"{event.behaviour}: {modifier}")
                spans.terms.setdefault(labels[-1], Term(MODIFIERS))
            subject = "" if event.subject == NOBODY else event.subject
            is_inside = False
            for first, last, observation in parts:
                is_point = start == end and (first <= start < last or start == last == parts[-1][1])
                if is_point or max(start, first) < min(end, last):
                    times = max(start, first) - first, min(end, last) - first
                    observation.spans += [Span(subject, label, *times) for label in labels]
                    is_inside = True
            outside += not is_inside
        spans.observations += [observation for _, _, observation in parts if observation.covered]
    if unpaired:
        spans.notes.append(
            "States that lack a start or a stop run to the observation's edge: "
            f"{first_few(unpaired, MOST_NAMED)}."
        )
    if outside:
        spans.notes.append(f"Left out {outside:,} of the events, which fall outside their media files.")
    if unsized := [shown(s.name) for s in sessions if not s.media or s.media[-1][1] is None]:
        spans.notes.append(
            f"No video's length is given for {first_few(unsized, MOST_NAMED)}, as in live observations, "
            "so the time up to the last event counts as labelled."
        )
    return spans


def _modifiers(event: Event) -> list[str]:
    chosen = (part.strip() for part in event.modifiers.replace("|", ",").split(","))
    return [modifier for modifier in chosen if modifier not in ("", "None")]


def _parts(session: Session) -> list[tuple[int, int, Observation]]:
    """For each media file, where it starts and ends on the session's clock, and its observation so far."""
    media = session.media or [(session.name, None)]
    starts = session.starts_ms or [0, *accumulate(length or 0 for _, length in media[:-1])]
    latest = max(max(event.start_ms, event.end_ms or 0) for event in session.events)
    parts = []
    for (name, length), start in zip(media, starts, strict=True):
        first = start + session.offset_ms
        length = max(latest - first, 0) if length is None else length
        since, until = session.window_ms or (start, start + length)
        covered = max(since - start, 0), min(until - start, length)
        observation = Observation(name, session.name, [], columns=session.variables)
        observation.covered = covered if covered[0] <= covered[1] else None
        parts.append((first, first + length, observation))
    return parts


def read_boris_project(path: Path, meanings: Meanings) -> Spans:
    try:
        project = json.loads(read_text(path, MAX_MEGABYTES))
        # JSON's escapes can spell what is no text, and no database takes.
        if b"\\u0000" in json.dumps(project, ensure_ascii=False).encode():
            raise not_text(path)
        ethogram = list(project["behaviors_conf"].values())
        points = {entry["code"] for entry in ethogram if "point" in entry["type"].lower()}
        terms, observations = _terms(ethogram), project["observations"]
        timed = {name: o for name, o in observations.items() if o["events"] and o["type"] != "IMAGES"}
        sessions = [_session(name, observation, points) for name, observation in timed.items()]
        beside = [shown(name) for name, o in timed.items() if sum(map(bool, _players(o).values())) > 1]
    except json.JSONDecodeError as error:
        raise bad_line(path, error.lineno, f"this is not valid JSON: {error.msg}.") from None
    except BadInput:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError) as error:
        raise BadInput(
            f"{path.name} is not laid out as a BORIS project is. Save it again in BORIS."
        ) from error
    spans = to_spans(path, sessions, terms, meanings)
    spans.declared = list(terms)
    if idle := [shown(name) for name in observations if name not in timed]:
        spans.notes.append(
            f"Left out observations of pictures or with no events: {first_few(idle, MOST_NAMED)}."
        )
    if beside:
        spans.notes.append(
            f"Only the first player's videos take the labels of {first_few(beside, MOST_NAMED)}."
        )
    return spans


def _players(observation: dict[str, Any]) -> dict[str, list[str]]:
    return observation.get("file") or {}


def _ms(seconds: Any) -> int:
    return round(float(seconds) * 1000)


def _session(name: str, observation: dict[str, Any], points: set[str]) -> Session:
    info, files = observation.get("media_info", {}), _players(observation).get("1", [])
    lengths = [info.get("length", {}).get(file) for file in files]
    if not all(lengths[:-1]):
        raise BadInput(f"The lengths of the videos of {shown(name)} are missing. Open and save it in BORIS.")
    marks = (
        (subject.strip(), code.strip(), modifiers.strip(), _ms(time), "POINT" if code in points else "STATE")
        for time, subject, code, modifiers, *_ in observation["events"]
    )
    variables = {key: str(value) for key, value in observation.get("independent_variables", {}).items()}
    session = Session(
        name,
        paired(marks),
        [(str(file), _ms(length) if length else None) for file, length in zip(files, lengths, strict=True)],
        _ms(observation.get("time offset") or 0),
        {key: value for key, value in variables.items() if value},
    )
    if files and observation.get("media_creation_date_as_offset"):
        session.starts_ms = [_ms(info["media_creation_time"][file]) for file in files]
    elif any(window := observation.get("observation time interval") or [0, 0]):
        session.window_ms = _ms(window[0] or 0), _ms(window[1]) if window[1] else 2**62
    return session


def _terms(ethogram: list[dict[str, Any]]) -> dict[str, Term]:
    """Within a category, behaviours that all exclude each other are a group that takes one at a time."""
    terms = {
        entry["code"].strip(): Term(
            (entry.get("category") or BEHAVIOURS).strip(),
            str(entry.get("key") or "").lower(),
            str(entry.get("description") or ""),
            combines=True,
        )
        for entry in ethogram
    }
    excluded = {
        entry["code"].strip(): {code.strip() for code in (entry.get("excluded") or "").split(",")}
        for entry in ethogram
    }
    for category in dict.fromkeys(term.group for term in list(terms.values())):
        codes = [code for code, term in terms.items() if term.group == category]
        sets: list[list[str]] = []
        for code in codes:
            fitting = (s for s in sets if all(o in excluded[code] and code in excluded[o] for o in s))
            if (found := next(fitting, None)) is None:
                sets.append([code])
            else:
                found.append(code)
        for members in (members for members in sets if members[1:]):
            group = category if len(sets) == 1 else f"{category[:45]} ({members[0][:40]}, …)"
            terms |= {code: replace(terms[code], group=group, combines=False) for code in members}
    return terms
