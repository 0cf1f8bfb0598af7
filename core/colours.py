"""A label's colour follows from its number, so it is the same on every page, chart and video."""

import colorsys

# Far apart, and light enough to carry dark text on a dark page.
FIRST = (
    *("#6cb2f5", "#f5a65b", "#7ed492", "#f08aa8", "#b9a1f7", "#ead964"),
    *("#5fd4d9", "#d9a889", "#e79cf0", "#b5d46b", "#f58a7a", "#a3b8d6"),
)
GOLDEN_TURN = 0.381966  # no two multiples of it fall close together


def label_colour(number: int) -> str:
    if 1 <= number <= len(FIRST):
        return FIRST[number - 1]
    channels = colorsys.hls_to_rgb(number * GOLDEN_TURN % 1, 0.68 + 0.06 * (number % 3), 0.65)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)
