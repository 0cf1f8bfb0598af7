"""Where each kind of feature lies in the row of numbers that describes a look."""

from collections.abc import Callable
from typing import Any

from training.actions.frozen import motion

WHOLE, STRIPES, STRIPE = 768, 3, 384
APPEARANCE = WHOLE + STRIPES * STRIPE
SIZE = APPEARANCE + motion.SIZE
_MIRRORED = motion.mirror_order()


def blocks_of(looks: Any, join: Callable[[list[Any]], Any]) -> dict[str, Any]:
    """The head's blocks, for (n, SIZE) features in an array or a tensor. `join` is its `hstack`."""
    flow = looks[:, APPEARANCE : APPEARANCE + motion.HISTOGRAMS]
    # Most actions are the same in a mirror, and few examples cannot teach that.
    mirror = flow[:, _MIRRORED]
    return {
        "whole": looks[:, :WHOLE],
        "stripes": looks[:, WHOLE:APPEARANCE],
        "flow either way": join([flow + mirror, abs(flow - mirror)]),
        "flow left or right": flow - mirror,
        "speeds": looks[:, APPEARANCE + motion.HISTOGRAMS : -motion.PATH],
        "path": looks[:, -motion.PATH :],
    }
