"""Times and windows as people write them: `15:00`, `1:02:03.5`, `15:00-30:00`."""

import re

from core.errors import BadInput

_TIME = re.compile(r"(?:(?:(\d{1,3}):)?(\d{1,5}):)?(\d{1,7})(?:\.(\d{1,3}))?")


def parse_window(text: str) -> tuple[int, int]:
    """The start and end, in milliseconds, of a window such as `15:00-30:00` or `900-1800`."""
    times = [_milliseconds(side.strip()) for side in re.split("[-–—]", text)]
    if len(times) != 2 or times[0] is None or times[1] is None:
        raise BadInput(f"{text!r} is not a window. Write its start and end, such as 15:00-30:00.")
    if times[1] <= times[0]:
        raise BadInput(f"The window {text!r} must end after it starts.")
    return times[0], times[1]


def clock(time_ms: int) -> str:
    """`15:00`, `1:02:03` or `0:01.5`."""
    seconds, fraction = divmod(time_ms, 1000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    whole = f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
    return f"{whole}.{fraction:03}".rstrip("0") if fraction else whole


def _milliseconds(text: str) -> int | None:
    match = _TIME.fullmatch(text)
    if not match:
        return None
    hours, minutes, seconds, fraction = match.groups("")
    if (minutes and int(seconds) >= 60) or (hours and int(minutes) >= 60):
        return None
    return ((int(hours or 0) * 60 + int(minutes or 0)) * 60 + int(seconds)) * 1000 + int(
        fraction.ljust(3, "0")
    )
