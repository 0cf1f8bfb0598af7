"""Each individual's budget is corrected by their own part of the checks."""

from dataclasses import asdict

import numpy as np
import polars as pl

from assistant.scoring import Seen, score
from bouts.activity import INDIVIDUAL, activity_of
from bouts.observations import MODEL, Observations
from core.boxes import WHOLE_PICTURE
from releases.corrected_budgets import corrected_budget
from releases.manifest import Manifest, MovieEntry

SECONDS, STRETCH, REST, PLAY = 2000, 4, 1, 2


def test_errors_that_cancel_between_two_individuals_are_corrected_for_each():
    """The model has the mother always at play and the pup always at rest. Each does so 60% of the time."""
    rng = np.random.default_rng(0)
    guess = np.array([PLAY, REST])
    right = rng.random((SECONDS // STRETCH, 2)).repeat(STRETCH, 0) < 0.6
    truth = np.where(right, guess, guess[::-1])
    rows = [(0, 1000 * time, who, guess[who], MODEL) for time in range(SECONDS) for who in (0, 1)]
    labels = pl.DataFrame(rows, ["movie", "time_ms", "person", "label", "source"], orient="row")
    movies = pl.DataFrame({"movie": [0], "interval_ms": [1000], "start_ms": [0], "end_ms": [1000 * SECONDS]})
    activity = activity_of(Observations(movies, labels))
    fit = {"footage": SECONDS, "left": SECONDS, "seconds": {}}

    def check(start):
        places = [(time, who) for time in range(start, start + STRETCH) for who in (0, 1)]
        model, people = (
            [Seen(1000 * t, 2 * t + who, who, WHOLE_PICTURE, [int(side[t, who])]) for t, who in places]
            for side in (np.broadcast_to(guess, truth.shape), truth)
        )
        scored = asdict(score([1000 * t for t, _ in places[::2]], 1000, model, people))
        scored["boxes"] = [[box % 2, *sides] for box, *sides in scored["boxes"]]
        return {"movie": "nest", "fit": fit, "score": scored}

    movie = {"step": 1, "left": SECONDS, "room": [[0, SECONDS], [1, SECONDS]], "waiting": [], "undone": []}
    entry, held = MovieEntry(1, "nest", "train", "", 1, 1, 25, 1000, 3000, 0, 1000 * SECONDS), []
    for _draw in range(20):
        checks = [check(STRETCH * int(cell)) for cell in rng.choice(SECONDS // STRETCH, 40, replace=False)]
        model = {"labels": [PLAY], "batches": [{"fit": fit, "movies": {"nest": movie}, "checks": checks}]}
        manifest = Manifest("lab", "rat", {}, [], [], [entry], {}, model=model)
        budget = corrected_budget(manifest, activity, activity, [PLAY], INDIVIDUAL)
        for who, raw, low, high in budget.select("person", "seconds", "seconds_low", "seconds_high").rows():
            assert not low <= raw <= high
            held.append(low <= (truth[:, who] == PLAY).sum() <= high)
    assert np.mean(held) >= 0.9
