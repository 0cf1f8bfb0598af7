"""Finds a backbone's files. It imports no model library, so that a run on cached features starts quickly."""

import hashlib
from contextlib import AbstractContextManager
from pathlib import Path

from huggingface_hub import snapshot_download

from core.errors import BadInput, explained

WANTED = ["*.json", "merges.txt", "vocab.txt", "model.safetensors", "model-*.safetensors"]
SAMPLES, SAMPLE_BYTES = 256, 4096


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
            return _complete(Path(snapshot_download(name, allow_patterns=WANTED)))


def _complete(folder: Path) -> Path:
    if not (folder / "config.json").is_file() or not any(folder.glob("model*.safetensors")):
        raise BadInput("it needs a config.json and a model.safetensors. Pickled weights are never read.")
    return folder


def fingerprint(folder: Path) -> bytes:
    """Tells weights apart wherever they are kept, from evenly spread samples of them."""
    digest = hashlib.sha256()
    for path in [*sorted(folder.glob("model*.safetensors")), *folder.glob("preprocessor_config.json")]:
        size = path.stat().st_size
        with path.open("rb") as file:
            for start in range(0, size, max(SAMPLE_BYTES, size // SAMPLES)):
                file.seek(start)
                digest.update(file.read(SAMPLE_BYTES))
    return digest.digest()
