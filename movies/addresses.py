"""The addresses of stills and clips. `movies.views` serves them."""

from typing import TypedDict

from movies.models import Keyframe, Movie


class Clip(TypedDict):
    url: str
    start: int
    end: int


def still_url(movie_id: int, time_ms: int) -> str:
    return f"/media/movies/{movie_id}/{time_ms}.jpg"


def clip_over(movie: Movie, first_ms: int, last_ms: int, barred: list[int] | None = None) -> Clip:
    """The clip that holds the segments of the keyframes from `first_ms` to `last_ms`.

    It keeps half an interval away from a flagged or excluded keyframe on either side. A caller that has
    read the times of those nearby gives them as `barred`.
    """
    start = max(first_ms - movie.segment_ms // 2, movie.cut_from_ms)
    end = min(last_ms + movie.segment_ms // 2, movie.cut_to_ms)
    margin = movie.interval_ms // 2
    withheld = withheld_times(movie, start - margin, end + margin) if barred is None else barred
    if not any(first_ms <= time <= last_ms for time in withheld):  # otherwise it is for an admin to judge
        start = max([start, *(min(time + margin, first_ms) for time in withheld if time < first_ms)])
        end = min([end, *(max(time - margin, last_ms + 1) for time in withheld if time > last_ms)])
    return {"url": f"/media/movies/{movie.pk}/{start}-{end}.mp4", "start": start, "end": end}


def withheld_times(movie: Movie, start_ms: int, end_ms: int) -> list[int]:
    within = movie.keyframes.filter(time_ms__gte=start_ms, time_ms__lt=end_ms)
    return list(within.exclude(status=Keyframe.Status.OPEN).values_list("time_ms", flat=True))
