"""The data folder, which holds the database, the footage and the secret key."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

import platformdirs

from core.errors import BadInput

SHORTEST_KEY = 50
KEY_FILE = "secret-key"


def data_folder() -> Path:
    folder = Path(os.environ.get("TERCET_DATA") or platformdirs.user_data_dir("tercet")).expanduser()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder.resolve()


def secret_key(folder: Path) -> str:
    if given := os.environ.get("TERCET_SECRET_KEY"):
        if len(given) < SHORTEST_KEY or len(set(given)) < 5:
            raise BadInput(
                f"TERCET_SECRET_KEY needs at least {SHORTEST_KEY} random characters. "
                "Make one with: openssl rand -hex 32"
            )
        return given
    path = folder / KEY_FILE
    if not path.exists():
        from filelock import FileLock

        lock = path.with_suffix(".lock")
        with FileLock(lock):  # so that two first starts agree on one key
            if not path.exists():
                store_secret_key(folder, secrets.token_urlsafe(50))
        with suppress(OSError):  # whoever still waits for it will find the key
            lock.unlink()
    if not (key := path.read_text()).strip("\0 \t\n"):  # a power cut can also leave zeros
        raise BadInput(
            f"The secret key in {path} is empty. Put the old key back, or delete the file to have a new one "
            "made. A new key signs everyone out, voids answers that are not sent yet, "
            "and changes annotators' pseudonyms."
        )
    return key


def store_secret_key(folder: Path, key: str) -> None:
    """After a power cut the file holds the old key or the new one, whole."""
    draft = folder / f"{KEY_FILE}.draft"
    draft.touch(mode=0o600)
    with draft.open("w") as file:
        file.write(key)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(folder / KEY_FILE)
    with suppress(OSError):  # Windows and some file systems cannot sync a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
