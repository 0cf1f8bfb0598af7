"""Media in an S3-compatible bucket. It fails as a disk would, with OSError."""

import io
import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, IncompleteReadError, ResponseStreamingError
from django.core.files import File
from storages.backends.s3 import S3Storage
from storages.utils import safe_join

from movies.storage.scratch import scratch_folder

ATTEMPTS = 3
BLOCK_BYTES = 4 * 2**20
MOST_DELETIONS = 1000  # in one request


class Bucket(S3Storage):
    client_config = Config(
        connect_timeout=5,
        read_timeout=30,
        retries={"mode": "standard", "total_max_attempts": ATTEMPTS},
        max_pool_connections=32,
        request_checksum_calculation="when_required",  # not every server knows the newer checksums
        response_checksum_validation="when_required",
    )
    transfer_config = TransferConfig(max_concurrency=4)

    def __str__(self) -> str:
        return f"the bucket {PurePosixPath(self.bucket_name, self.location)}"

    def open(self, name: str, mode: str = "rb") -> File:
        """The library's own file takes three requests, and holds all of a download in memory."""
        return File(io.BufferedReader(_Download(self, name)), name)

    def save(self, name: str, content: IO[Any] | File, max_length: int | None = None) -> str:
        with self._explained(name):
            return super().save(name, content, max_length)

    def exists(self, name: str) -> bool:
        with self._explained(name):
            return super().exists(name)

    def size(self, name: str) -> int:
        with self._explained(name):
            return super().size(name)

    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        with self._explained(name):
            return super().listdir(name)

    def delete(self, name: str) -> None:
        with self._explained(name):
            super().delete(name)

    def url(self, *arguments: Any, **options: Any) -> str:
        raise ValueError("Footage is served by Tercet, which checks who is asking.")

    def put(self, name: str, path: Path, disposable: bool = False) -> None:
        with self._explained(name):
            self.bucket.upload_file(str(path), self._key(name), Config=self.transfer_config)

    @contextmanager
    def local_copy(self, name: str) -> Iterator[Path]:
        with scratch_folder() as folder:
            path = folder / PurePosixPath(name).name
            with self._explained(name), path.open("wb") as file:
                self.bucket.download_fileobj(self._key(name), file, Config=self.transfer_config)
            yield path

    def names(self, folder: str = "") -> Iterator[str]:
        start = len(self._prefix(""))
        # Consoles make a key for each folder that someone creates.
        return (key[start:] for key in self._keys(folder) if not key.endswith("/"))

    def delete_folder(self, folder: str) -> None:
        keys = self._keys(folder)
        with self._explained(folder):
            while batch := [{"Key": key} for key in itertools.islice(keys, MOST_DELETIONS)]:
                try:
                    reply = self.bucket.delete_objects(Delete={"Objects": batch, "Quiet": True})
                    left = reply.get("Errors", [])  # with a status of 200
                except ClientError:  # older servers refuse the checksum that boto3 sends with a batch
                    left = batch
                for entry in left:
                    self.bucket.Object(entry["Key"]).delete()
            # What a killed process had sent of a large file is kept, though no listing of keys shows it.
            # MinIO finds none by a folder's prefix, so all are listed.
            for unfinished in self.bucket.multipart_uploads.all():
                if unfinished.object_key.startswith(self._prefix(folder)):
                    unfinished.abort()

    def read_block(self, name: str, start: int) -> tuple[bytes, int]:
        """With the size of the whole file."""
        with self._explained(name):
            # boto3 tries a request again only until its headers arrive, not if its body breaks off.
            for _ in range(ATTEMPTS - 1):
                with suppress(IncompleteReadError, ResponseStreamingError):
                    return self._get(name, start)
            return self._get(name, start)

    def _get(self, name: str, start: int) -> tuple[bytes, int]:
        try:
            reply = self.bucket.meta.client.get_object(
                Bucket=self.bucket_name,
                Key=self._key(name),
                Range=f"bytes={start}-{start + BLOCK_BYTES - 1}",
            )
        except ClientError as error:
            if start == 0 and error.response["Error"].get("Code") == "InvalidRange":
                return b"", 0
            raise
        block = reply["Body"].read()
        return block, int(reply["ContentRange"].rpartition("/")[2]) if "ContentRange" in reply else len(block)

    def _key(self, name: str) -> str:
        return safe_join(self.location, name)

    def _prefix(self, folder: str) -> str:
        return f"{self._key(folder).rstrip('/')}/".lstrip("/")

    def _keys(self, folder: str) -> Iterator[str]:
        with self._explained(folder):
            pages = self.bucket.meta.client.get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self.bucket_name, Prefix=self._prefix(folder)):
                yield from (entry["Key"] for entry in page.get("Contents", ()))

    @contextmanager
    def _explained(self, name: str) -> Iterator[None]:
        try:
            yield
        except (Boto3Error, BotoCoreError, ClientError, ValueError) as error:  # the last for a bad address
            if isinstance(error, ClientError) and error.response["Error"].get("Code") in ("NoSuchKey", "404"):
                raise FileNotFoundError(f"There is no {name} in {self}.") from error
            raise OSError(f"Cannot use {self}. {error}") from error


class _Download(io.RawIOBase):
    """Fetches only the block that is being read, so a still takes one request."""

    def __init__(self, bucket: Bucket, name: str) -> None:
        self._bucket, self._name = bucket, name
        self._position = self._start = 0
        self._block, self.size = bucket.read_block(name, 0)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = (0, self._position, self.size)[whence] + offset
        if position < 0:
            raise OSError(f"Cannot seek to before the start of {self._name}.")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self.size:
            return 0
        if not self._start <= self._position < self._start + len(self._block):
            self._block, _ = self._bucket.read_block(self._name, self._position)
            self._start = self._position
        piece = memoryview(self._block)[self._position - self._start :][: len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)
