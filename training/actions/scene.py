"""Any recipe, for a whole-scene project.

Its individuals share one picture, so a model that was asked about each in turn would say the same of all.
The recipe's model therefore looks at the picture once, and has an output for each individual's each class.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from django.utils.module_loading import import_string

from training.actions.footage import Example, Footage
from training.actions.model import ActionModel, Inputs, Reader
from training.actions.people import scene_example
from training.actions.recipe import Spec
from training.actions.recipes import RECIPES


class SceneModel(ActionModel):
    """A person id is an individual's place in `spec.individuals`. One who was added later scores zero."""

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self._count, people = len(spec.people), spec.people
        classes = [replace(one, group=f"{person} {one.group}") for person in people for one in spec.classes]
        exclusive = {
            f"{person} {name}": needed for person in people for name, needed in spec.exclusive.items()
        }
        kind: type[ActionModel] = import_string(RECIPES[spec.recipe].model)
        self.recipe = kind(replace(spec, classes=classes, exclusive=exclusive))
        self.reads_video = self.recipe.reads_video

    def reader(self, footage: Footage) -> Reader:
        (reader,) = self.readers([footage])
        return reader

    def readers(self, movies: Sequence[Footage]) -> Iterator[Reader]:
        reads = self.recipe.readers([self._as_one_picture(footage) for footage in movies])
        return (self._naming_individuals(read, footage) for read, footage in zip(reads, movies, strict=True))

    def _as_one_picture(self, footage: Footage) -> Footage:
        examples, around = (list(map(self._as_one, some)) for some in (footage.examples, footage.around))
        return replace(footage, examples=examples, around=around)

    def _naming_individuals(self, read: Reader, footage: Footage) -> Reader:
        return lambda index, generator: {
            **read(index, generator),
            "individuals": torch.tensor(footage.examples[index].people),
        }

    def _as_one(self, example: Example) -> Example:
        """With everyone's labels side by side in one row."""
        picture = scene_example(example.time_ms, [0])
        if example.labels is None:
            return picture
        labels = np.zeros((self._count, len(self.spec.classes)), bool)
        labels[example.people] = example.labels
        unasked = np.ones_like(labels)
        unasked[example.people] = False
        unasked[:, list(example.not_asked)] = True
        return replace(picture, labels=labels.reshape(1, -1), not_asked=np.flatnonzero(unasked).tolist())

    def begin(self, keyframes: Sequence[tuple[Reader, int]]) -> None:
        self.recipe.begin(keyframes)

    def optimiser(self) -> torch.optim.Optimizer:
        return self.recipe.optimiser()

    def forward(self, batch: list[Inputs]) -> torch.Tensor:
        return self.recipe(batch) / self._count

    def classify(self, batch: list[Inputs]) -> list[np.ndarray]:
        scores = []
        for inputs, row in zip(batch, self.recipe.classify(batch), strict=True):
            with_stranger = np.pad(row.reshape(self._count, -1), ((0, 1), (0, 0)))
            scores.append(with_stranger[inputs["individuals"].numpy(force=True).clip(max=self._count)])
        return scores
