"""What a task shows around its rounds, read in one statement."""

import json
from dataclasses import dataclass
from typing import Any

from annotation.queue.leases import Run
from consensus.ballots import Stage
from db import sql
from movies.addresses import Clip, clip_over
from movies.models import Keyframe

# Adding 0 keeps SQLite from reading all of a user's answers by their index.
NEARBY = """
    SELECT k.time_ms, k.status, CASE WHEN k.time_ms = %(before)s THEN (
        SELECT a.body FROM annotation_round r JOIN annotation_answer a ON a.round_id = r.id
        WHERE r.box_id = b.id AND a.user_id + 0 = %(user)s AND a.stage = %(stage)s AND a.counted
        ORDER BY a.id DESC LIMIT 1
    ) END, b.x1, b.y1, b.x2, b.y2
    FROM movies_keyframe k LEFT JOIN detection_box b
        ON b.movie_id = k.movie_id AND b.person = %(person)s AND b.time_ms = k.time_ms AND b.removed = ''
    WHERE k.movie_id = %(movie)s AND k.time_ms BETWEEN %(start)s AND %(end)s ORDER BY k.time_ms"""


@dataclass(frozen=True)
class Surroundings:
    clip: Clip
    # The flagged or excluded times that the clip keeps away from.
    withheld: list[int]
    # The person's boxes over the clip.
    track: list[dict[str, Any]]
    # The user's own last answer about the person, on the keyframe before the run.
    carried: dict[str, list[int]] | None


def surroundings_of(run: Run, user_id: int) -> Surroundings:
    movie, first, step = run.movie, run.rounds[0], run.movie.interval_ms
    first_ms, last_ms = first.time_ms - (run.stage == Stage.LINKS) * step, run.rounds[-1].time_ms
    reach = movie.segment_ms // 2 + step
    rows = sql.run(
        NEARBY,
        movie=movie.pk,
        start=first_ms - reach,
        end=last_ms + reach,
        person=first.box.person if first.box else None,
        before=first.time_ms - step,
        user=user_id,
        stage=run.stage,
    )
    closed = [time for time, status, *_ in rows if status != Keyframe.Status.OPEN]
    # One within the run is the user's own flag, which they may be about to take back.
    withheld = [time for time in closed if not first_ms <= time <= last_ms]
    clip = clip_over(movie, first_ms, last_ms, withheld)
    boxes = {time: box for time, _, _, *box in rows if box[0] is not None and time not in withheld}
    boxes |= {round.time_ms: list(round.box.corners) for round in run.rounds if round.box}  # even if removed
    track = [
        {"time": time, "box": boxes[time]}
        for time in sorted(boxes)
        if clip["start"] - step <= time <= clip["end"] + step
    ]
    body = next((json.loads(body) for _, _, body, *_ in rows if body), None)
    if body is None or "flag" in body or run.stage == Stage.REVIEW:
        return Surroundings(clip, withheld, track, None)
    return Surroundings(clip, withheld, track, {"yes": body["yes"], "no": body.get("no", [])})
