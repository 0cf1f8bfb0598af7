"""A movie's features: computed a chunk at a time, and cached with the movie.

It imports no model library until it must, so that a run on cached features starts quickly.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from huggingface_hub import snapshot_download

from core.downloads import downloading
from core.errors import BadInput, explained
from training.actions.crew import ALONE, Crew, helper_count
from training.actions.footage import Footage, Source
from training.actions.frozen import layout, motion, pixels
from training.actions.frozen.appearance import Appearance
from training.actions.frozen.cache import CachedLooks, cached
from training.actions.frozen.looks import SCENE, Look, chunks_of_looks

if TYPE_CHECKING:
    from training.actions.frozen.backbone import Backbone

WANTED = ["*.json", "merges.txt", "vocab.txt", "model.safetensors", "model-*.safetensors"]
SAMPLES, SAMPLE_BYTES = 256, 4096


class Extractor:
    """Loads the backbone only if something is missing from the cache."""

    def __init__(self, name: str, frames: int, device: torch.device, side: int | None = None) -> None:
        """A convolutional backbone is quicker on crops with a smaller `side` than its own."""
        self._name, self._frames, self._device, self._side = name, frames, device, side
        self._folder = folder_of(name)
        self.fingerprint = _weights_digest(self._folder)

    @cached_property
    def _backbone(self) -> "Backbone":
        with blaming(self._name):
            return _load(self._folder, self.fingerprint, self._device)

    def crew(self) -> Crew:
        helpers = helper_count(self._device.type == "cuda")
        return Crew(helpers, helpers)

    def described(self, movies: Iterable[Footage]) -> Iterator[list[tuple[Look, np.ndarray]]]:
        """Each movie's looks with their features. Chunks are read side by side, across movies too."""

        def describe(footage: Footage, looks: list[Look]) -> list[tuple[Look, np.ndarray]]:
            scenes = [look for look in looks if look.person is SCENE]
            people = [look for look in looks if look.person is not SCENE]
            return list(zip(scenes + people, self._rows(footage, scenes, people, crew), strict=True))

        def tasks(footage: Footage) -> Iterator[Callable[[], list[tuple[Look, np.ndarray]]]]:
            for chunk in chunks_of_looks(footage):
                yield partial(describe, footage, chunk)
            yield list  # an empty result ends the movie

        with self.crew() as crew:
            found: list[tuple[Look, np.ndarray]] = []
            for some in crew.in_order(chain.from_iterable(map(tasks, movies))):
                found += some
                if not some:
                    yield found
                    found = []

    def people(self, footage: Footage, looks: Sequence[Look], crew: Crew = ALONE) -> np.ndarray:
        """(looks, layout.SIZE), for the looks at people in one chunk."""
        return np.stack(self._rows(footage, [], looks, crew))

    def _rows(
        self, footage: Footage, scenes: Sequence[Look], people: Sequence[Look], crew: Crew
    ) -> list[np.ndarray]:
        """A row for each look at the scene, and then for each at a person. One pass gives what is missing."""
        wholes = CachedLooks(footage, ("scenes", self.fingerprint), scenes, layout.WHOLE)
        crops = CachedLooks(
            footage, ("people", self.fingerprint, self._frames, self._side), people, layout.APPEARANCE
        )
        moves = CachedLooks(footage, ("motion",), people, motion.SIZE)
        if wholes.missing or crops.missing or moves.missing:
            backbone = crew.in_turn(lambda: self._backbone)
            appearances = [
                Appearance(footage, wholes.missing, backbone, 1, None, crew),
                Appearance(footage, crops.missing, backbone, self._frames, self._side, crew),
            ]
            made = pixels.described(footage, appearances, motion.Motion(footage, moves.missing, people), crew)
            wholes.add(made[0][:, : layout.WHOLE])
            crops.add(made[1])
            moves.add(made[2])
        return wholes.rows() + [np.hstack(parts) for parts in zip(crops.rows(), moves.rows(), strict=True)]

    def directions(self, source: Source, texts: list[str]) -> np.ndarray:
        def read() -> np.ndarray:
            backbone = self._backbone
            with blaming(self._name):
                return backbone.directions(texts)

        return cached(source, ("texts", self.fingerprint, texts), read).reshape(len(texts), -1)


@lru_cache(maxsize=2)  # a run's, and the assistant's
def _load(folder: Path, _fingerprint: bytes, device: torch.device) -> "Backbone":
    from training.actions.frozen.backbone import Backbone  # transformers takes seconds to import.

    backbone = Backbone(folder, device)
    # Trying it now lets a model that takes other inputs be refused by name.
    frames, size = backbone.clip_frames or 1, backbone.size
    backbone.describe(np.zeros((1, frames, size, size, 3), np.uint8), np.zeros((1, frames, 4), np.float32))
    return backbone


def blaming(name: str) -> AbstractContextManager[None]:
    return explained(f"The backbone “{name}” cannot be used")


def folder_of(name: str) -> Path:
    """The folder of that name, or else a hub model's, downloaded the first time."""
    with blaming(name):
        if not name.strip():
            raise BadInput("it has no name.")
        if Path(name).is_absolute() or Path(name).is_dir():
            return _complete(Path(name))
        try:
            return _complete(Path(snapshot_download(name, allow_patterns=WANTED, local_files_only=True)))
        except (OSError, BadInput):
            with downloading(name) as counter:
                return _complete(Path(snapshot_download(name, allow_patterns=WANTED, tqdm_class=counter)))


def _complete(folder: Path) -> Path:
    if not (folder / "config.json").is_file() or not any(folder.glob("model*.safetensors")):
        raise BadInput("it needs a config.json and a model.safetensors. Pickled weights are never read.")
    return folder


def _weights_digest(folder: Path) -> bytes:
    """Tells weights apart wherever they are kept, from evenly spread samples of them."""
    digest = hashlib.sha256()
    for path in [*sorted(folder.glob("model*.safetensors")), *folder.glob("preprocessor_config.json")]:
        size = path.stat().st_size
        with path.open("rb") as file:
            for start in range(0, size, max(SAMPLE_BYTES, size // SAMPLES)):
                file.seek(start)
                digest.update(file.read(SAMPLE_BYTES))
    return digest.digest()
