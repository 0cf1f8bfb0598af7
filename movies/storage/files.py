"""The media storage, a folder or a bucket. Both add the same four methods to Django's storage."""

import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage, storages
from django.utils.crypto import salted_hmac

from core.errors import BadInput

if TYPE_CHECKING:
    from movies.storage.bucket import Bucket
    from movies.storage.folder import Folder

# Names the site whose media a bucket holds.
OWNER = "site"
AT_ONCE = 8  # requests to a bucket
T = TypeVar("T")

media = cast("Folder | Bucket", default_storage)


def has_file(name: str) -> bool:
    """An empty one does not count."""
    try:
        return media.size(name) > 0
    except FileNotFoundError:
        return False


def copy_out(name: str, path: Path) -> None:
    with media.open(name) as stored, path.open("wb") as copy:
        shutil.copyfileobj(stored, copy)


def overlapped(calls: Iterable[Callable[[], T]]) -> Iterator[T]:
    """Their results, in order. A few run at once in a bucket, where a small file is nearly all waiting."""
    if not settings.BUCKET:
        yield from (call() for call in calls)
        return
    with ThreadPoolExecutor(AT_ONCE) as pool:
        under_way: deque[Future[T]] = deque()
        for call in calls:
            under_way.append(pool.submit(call))
            if len(under_way) == AT_ONCE:
                yield under_way.popleft().result()
        yield from (future.result() for future in under_way)


def check_storage() -> None:
    """Refuses a bucket that cannot be listed, read and written, or that another site uses."""
    if not settings.BUCKET:
        return
    ours = theirs = salted_hmac("movies.storage", OWNER, algorithm="sha256").hexdigest().encode()
    # With a connection of its own: the server forks, and its processes must not share one.
    bucket = storages.create_storage(settings.STORAGES["default"])
    try:
        bucket.listdir(OWNER)  # without the right to list, a missing file is reported as forbidden
        with suppress(FileNotFoundError), bucket.open(OWNER) as file:
            theirs = file.read()
        if theirs == ours:
            bucket.save(OWNER, ContentFile(ours))
    except OSError as error:
        raise BadInput(
            f"{error}\nCheck TERCET_BUCKET, AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        ) from error
    if theirs != ours:
        raise BadInput(
            f"A site with another secret key uses {bucket}. Give every machine of one site the same "
            "TERCET_SECRET_KEY, and every site a bucket or prefix of its own. "
            f"If you changed the key on purpose, delete the file “{OWNER}” there."
        )
