"""Label Studio's video regions: rectangles as tracks, and timeline labels as spans."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from core.errors import BadInput
from formats.annotations import MAX_SECONDS, Annotations
from formats.keyframe_boxes import MovieShape, Sampling, gathered, normalised, with_shapes
from formats.label_studio_tasks import MAX_MEGABYTES, Json, Work, chosen_work, frame_rate, well_formed
from formats.meanings import NOTHING, Kind, Meanings, how_to_correct
from formats.spans import Observation, Span, Spans
from formats.terms import ACTION, action_of, class_meaning, holds_actions, is_thing, of_people
from formats.text import read_text, shown, standard_text
from formats.tracks import STEPS, interpolated

REGIONS, RECTANGLES, TIMELINE = "regions", "rectangles", "timeline"
PERCENT = 100
# A model's region always has a score under 1, which is how an import knows it from ground truth.
MOST_SURE = 0.999
SCORED_STEPS = pl.Schema([*STEPS.items(), ("score", pl.Float64())])


def has_only_timeline(path: Path) -> bool:
    text = read_text(path, MAX_MEGABYTES)
    return '"timelinelabels"' in text and '"sequence"' not in text


def read_timeline(path: Path, meanings: Meanings, as_proposals: bool) -> Spans:
    """Frames count from 1, and a range includes its last. One of a single frame is a point event."""
    spans = Spans([])
    with well_formed(path):
        for work in _having("ranges", TIMELINE, path, meanings, spans.notes):
            if work.by_model and not as_proposals:
                raise BadInput(
                    f"{path.name} holds a model's labels, not ground truth. Import it as proposals."
                )
            rate, found = frame_rate(path, work, meanings, spans.notes), []
            for region in work.regions:
                for own in region.get("ranges", ()):
                    first, last = _number(own["start"]), _number(own["end"])
                    if not 0 <= first <= last < MAX_SECONDS * rate:
                        raise BadInput(
                            f"{path.name}: {shown(work.video_id)} cannot have frames {first:g} to {last:g}."
                        )
                    start = max(first - 1, 0)
                    times = (round(frame * 1000 / rate) for frame in (start, last if last > first else start))
                    start_ms, end_ms = times
                    found += [
                        Span("", name, start_ms, end_ms) for name in _names(region.get("timelinelabels"))
                    ]
            spans.observations += [Observation(work.video_id, path.name, found)] * bool(found)
    return spans


def read_rectangles(path: Path, sampling: Sampling, video_id: str | None = None) -> Annotations:
    """Each region is one person. Its labels are classes, and its choices attributes."""
    notes: list[str] = []
    with well_formed(path):
        chosen = _having("sequence", RECTANGLES, path, sampling.meanings, notes)
        if video_id and len(chosen) == 1:
            chosen[0].video_id = video_id
        rates = {work.video_id: frame_rate(path, work, sampling.meanings, notes) for work in chosen}
        tracks = [(work, region) for work in chosen for region in work.regions if region.get("sequence")]
        classes = dict.fromkeys(name for _, region in tracks for name in _names(region.get("labels")))
        uses = {
            name: class_meaning(path, sampling.meanings, name, classes, sampling.actions) for name in classes
        }
        rows = gathered(path, _all_steps(path, chosen, rates, uses, sampling), SCORED_STEPS)
        if turned := sum(any(point.get("rotation") for point in r["sequence"]) for _, r in tracks):
            notes.append(f"Took the upright box around {turned:,} of the regions, which are rotated.")

    def on_its_clock(name: str) -> MovieShape | None:
        shape = sampling.shape_of(name)
        return shape and MovieShape(shape.width, shape.height, rates[name], shape.interval_ms)

    timed = replace(sampling, shape_of=on_its_clock)
    rows, things = of_people(path, rows, uses)
    rows, unknown = with_shapes(path, rows.with_columns(in_fractions=True), timed)
    return normalised(interpolated(path, rows, timed), [*notes, *things, *unknown])


def _having(key: str, kind: str, path: Path, meanings: Meanings, notes: list[str]) -> list[Work]:
    """The work that has this kind of region, with a note on its others."""
    chosen = chosen_work(path, meanings, notes)
    regions = [region for work in chosen for region in work.regions]
    having = [work for work in chosen if any(region.get(key) for region in work.regions)]
    has_both = all(any(region.get(own) for region in regions) for own in ("sequence", "ranges"))
    if has_both or REGIONS in meanings.corrections.get(Kind.SETTING, {}):
        meanings.take(path, Kind.SETTING, REGIONS, RECTANGLES, (RECTANGLES, TIMELINE))
    if not having:
        raise BadInput(
            f"{path.name} is Label Studio's, but has no video rectangles or timeline labels to import. "
            + " ".join(notes)
        )
    if others := sum(not region.get(key) for region in regions):
        what = "rectangles on a video" if kind == RECTANGLES else "timeline labels"
        notes.append(f"Left out {others:,} of the results, which are not {what}.")
    if has_both and kind == RECTANGLES:
        notes.append(
            f"For the timeline labels, import it again {how_to_correct(Kind.SETTING, REGIONS, TIMELINE)}."
        )
    return having


def _all_steps(
    path: Path, chosen: Sequence[Work], rates: dict[str, float], uses: dict[str, str], sampling: Sampling
) -> Iterator[tuple]:
    for work in chosen:
        shape = sampling.shape_of(work.video_id) or MovieShape(1, 1, 1)
        width, height = shape.player_size or (shape.width, shape.height)
        end = math.ceil(shape.times_ms[-1] / 1000 * rates[work.video_id]) + 1
        for person_id, region in enumerate(region for region in work.regions if region.get("sequence")):
            classes = _names(region.get("labels"))
            # A "car" that is also "moving" is nobody.
            things = [name for name in classes if uses[name] == NOTHING and is_thing(name)]
            kinds: Sequence[str | None] = things or classes
            actions: Sequence[str | None] = list(_chosen_actions(path, region, sampling))
            for point, frame, box, until, next_box in _steps(region, width / height, end):
                scores = (own for own in (point.get("score"), region["score"], 1) if own is not None)
                score = min(_number(next(scores)), MOST_SURE) if work.by_model else None
                rest = person_id, PERCENT, PERCENT, until, *next_box
                for name in kinds or [None]:
                    for action in actions or [None]:
                        yield work.video_id, frame, *box, action, *rest, name, score


def _steps(region: Json, aspect: float, video_end: int) -> Iterator[tuple]:
    """As Label Studio draws it: from an enabled point on to the next, or the end. Otherwise on one frame."""
    by_frame = {max(_number(point["frame"]) - 1, 0): point for point in region["sequence"]}
    points = [(frame, point, _box(point, aspect)) for frame, point in sorted(by_frame.items())]
    end = _number(region.get("framesCount") or video_end)
    for (frame, point, box), following in zip(points, [*points[1:], None], strict=True):
        until, _, next_box = following or (max(end, frame + 1), point, box)
        yield (
            (point, frame, box, until, next_box)
            if point.get("enabled")
            else (point, frame, box, frame + 1, box)
        )


def _box(point: Json, aspect: float) -> tuple[float, float, float, float]:
    """In percent. A rectangle is rotated clockwise about its first corner."""
    x, y, width, height = (_number(point[name]) for name in ("x", "y", "width", "height"))
    angle = math.radians(_number(point.get("rotation") or 0))
    cos, sin = math.cos(angle), math.sin(angle)
    corners = [(across, down) for across in (0, width) for down in (0, height)]
    xs = [x + across * cos - down * sin / aspect for across, down in corners]
    ys = [y + across * sin * aspect + down * cos for across, down in corners]
    return min(xs), min(ys), max(xs), max(ys)


def _chosen_actions(path: Path, region: Json, sampling: Sampling) -> Iterator[str]:
    for tag, choices in region["choices"].items():
        (name,), values = _names([tag or "choices"]), _names(choices)
        known = sampling.meanings.parts[Kind.ATTRIBUTE].get(name)
        default = ACTION if holds_actions(name, values, False, sampling.actions) else NOTHING
        example = ", ".join(values)
        meaning = known or sampling.meanings.take(
            path, Kind.ATTRIBUTE, name, default, (ACTION, NOTHING), example
        )
        if meaning.taken == ACTION:
            yield from filter(None, (action_of(name, value) for value in values))


def _names(listed: list[str] | str | None) -> list[str]:
    given = [listed] if isinstance(listed, str) else listed or ()
    names = [" ".join(standard_text(name).split()) for name in given]
    "".join(names).encode()  # JSON can spell halves of characters, which are not text
    return list(filter(None, names))


def _number(value: float | str) -> float:
    if not abs(number := float(value)) < 2**53:
        raise ValueError(value)
    return number
