"""The data folder, which holds the database, the footage and the secret key."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

from formats.errors import BadInput

SHORTEST_KEY = 50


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
    path = folder / "secret-key"
    if not path.exists():
        # Linking a finished file means that two first starts agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text()
