"""What a prediction's video says beside each box: the person, and their likeliest labels with scores."""

from collections.abc import Iterator, Sequence

import numpy as np

from movies.overlay.lettering import Text, written
from movies.overlay.painter import Cast, Figure, Line, person_colour
from training.actions.recipe import ActionClass
from training.prediction.moments import DOUBTFUL, Moment

MOST_LABELS = 4


class Captions:
    def __init__(self, classes: Sequence[ActionClass], threshold: float, names: Sequence[str] = ()) -> None:
        """`names` are those of a whole scene's individuals, by person id."""
        self._threshold = threshold
        self._names = dict(enumerate(map(written, names)))
        texts = [(entry, written(entry.name)) for entry in classes]
        self._labels = [text or Text(f"label {entry.id}") for entry, text in texts]
        # The classes that are shown by number, since no font here has their letters.
        self.unwritable = [entry for entry, text in texts if not text]

    def cast(self, moment: Moment) -> Cast:
        figures = {
            person: Figure(box, person_colour(person), list(self._lines(person, scores)))
            for person, box, scores in zip(moment.people, moment.boxes, moment.scores, strict=True)
            if person != DOUBTFUL
        }
        return Cast(moment.time_ms, figures)

    def _lines(self, person: int, scores: np.ndarray) -> Iterator[Line]:
        likely = int((scores >= self._threshold).sum())
        best = np.argsort(-scores, kind="stable")[: min(max(likely, 1), MOST_LABELS)]
        name, space = self._names.get(person), Text(" ")
        who = [space, name, Text(": ")] if name else [Text(f" #{person} ")]
        for index in best:
            opening, score = who if index == best[0] else [space], Text(f" {scores[index]:.0%} ")
            yield Line([*opening, self._labels[index], score], person_colour(person))
