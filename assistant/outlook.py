"""What more labelling would bring, from how the checks have improved so far.

Errors tend to fall as a power of the amount labelled. Every such curve is weighed by how well it explains the
checks, each of which is one observation. The result is a rough guide, and no confidence interval.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from assistant.scoring import Score

FEWEST = 12
# Only the last three doublings of the labelled footage say much about the next.
REACH = 8
# More labelling has stopped helping if doubling it would probably gain less than this.
SMALL_GAIN, PROBABLY, FEWEST_FOR_A_PLATEAU = 0.03, 0.75, 40

_ERRORS, _POWERS = (
    grid.ravel() for grid in np.meshgrid(np.linspace(0.005, 0.995, 100), np.linspace(0, 1, 26))
)
# Powers near a third are the usual ones. A tenth of the weight is on none at all.
_PRIOR = np.exp(-0.5 * ((_POWERS - 0.35) / 0.25) ** 2)
_PRIOR[_POWERS == 0] = _PRIOR.sum() / 9 / 100


@dataclass(frozen=True)
class Outlook:
    """Seconds of footage still to label for the target. Infinite where labelling may never reach it."""

    likely: float
    least: float
    most: float
    stopped_helping: bool


def outlook(labelled: Sequence[float], scores: Sequence[Score], now: float, target: float) -> Outlook | None:
    """`labelled` gives the seconds that people had labelled when each check was drawn, and `now` by now."""
    seen = [
        (then / now, score.agreed / score.compared)
        for then, score in zip(labelled, scores, strict=True)
        if score.compared and then * REACH >= now > 0
    ]
    if len(seen) < FEWEST:
        return None
    # Many checks share a model.
    amounts, model = np.unique([amount for amount, _ in seen], return_inverse=True)
    right, checks = np.bincount(model, [share for _, share in seen]), np.bincount(model)
    errors = np.minimum(_ERRORS[:, None] * amounts ** -_POWERS[:, None], 0.999)
    fit = np.log1p(-errors) @ right + np.log(errors) @ (checks - right)
    weights = _PRIOR * np.exp(fit - fit.max())
    weights /= weights.sum()

    excess = np.maximum(_ERRORS / (1 - target), 1)
    with np.errstate(divide="ignore", over="ignore"):
        more = now * (excess ** (1 / _POWERS) - 1)
    gains_little = weights[_ERRORS * (1 - 2**-_POWERS) < SMALL_GAIN].sum()
    likely, least, most = _quantiles(more, weights, [0.5, 0.1, 0.9])
    return Outlook(likely, least, most, bool(len(seen) >= FEWEST_FOR_A_PLATEAU and gains_little >= PROBABLY))


def _quantiles(values: NDArray, weights: NDArray, shares: Sequence[float]) -> list[float]:
    order = np.argsort(values)
    return values[order][np.searchsorted(np.cumsum(weights[order]), shares)].tolist()
