"""The media storage, with what Tercet needs of it beyond Django's `open`, `save`, `exists` and `delete`."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any, Protocol, cast

from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import Storage, default_storage, storages
from django.utils.crypto import salted_hmac

from core.errors import BadInput

# Names the site whose media a bucket holds.
OWNER = "site"


class Media(Protocol):
    def open(self, name: str) -> File: ...
    def save(self, name: str, content: IO[Any] | File) -> str: ...
    def exists(self, name: str) -> bool: ...
    def size(self, name: str) -> int: ...
    def delete(self, name: str) -> None: ...
    def delete_folder(self, folder: str) -> None: ...

    def put(self, name: str, path: Path, disposable: bool = False) -> None:
        """Stores a file of any size. One that is about to be deleted need not be copied."""

    def local_copy(self, name: str) -> AbstractContextManager[Path]:
        """The file on this machine, for reading until the block ends."""

    def names(self, folder: str = "") -> Iterator[str]:
        """Every file under the folder, at any depth."""


media = cast(Media, default_storage)


def has_file(name: str) -> bool:
    """An empty one does not count."""
    try:
        return media.size(name) > 0
    except FileNotFoundError:
        return False


def check_storage() -> None:
    """Refuses a bucket that cannot be listed, read and written, or that another site uses."""
    if not settings.BUCKET:
        return
    ours = salted_hmac("movies.storage", OWNER, algorithm="sha256").hexdigest().encode()
    # With a connection of its own: the server forks, and its processes must not share one.
    bucket = storages.create_storage(settings.STORAGES["default"])
    try:
        bucket.listdir(OWNER)  # without the right to list, a missing file is reported as forbidden
        theirs = _owner(bucket)
        if theirs in (None, ours):
            bucket.save(OWNER, ContentFile(ours))
    except OSError as error:
        raise BadInput(
            f"{error}\nCheck TERCET_BUCKET, AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        ) from error
    if theirs not in (None, ours):
        raise BadInput(
            f"A site with another secret key uses {bucket}. Give every machine of one site the same "
            "TERCET_SECRET_KEY, and every site a bucket or prefix of its own. "
            f"If you changed the key on purpose, delete the file “{OWNER}” there."
        )


def _owner(bucket: Storage) -> bytes | None:
    try:
        with bucket.open(OWNER) as file:
            return file.read()
    except FileNotFoundError:
        return None
