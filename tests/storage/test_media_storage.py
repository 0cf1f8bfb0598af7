import hashlib
import io
import os
import random
import subprocess
import sys
import tracemalloc
import urllib.request

import pytest
from botocore.response import StreamingBody
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from core.errors import BadInput
from movies.decoding import frames_at
from movies.storage.files import check_storage, media
from movies.storage.removals import sweep
from movies.storage.scratch import scratch_folder
from tests.support.videos import make_video, read_number

MEGABYTE = 2**20
KILLED_WITH_A_COPY = """
import io
import os
from movies.storage.scratch import scratch_folder
with scratch_folder() as folder:
    (folder / "source").touch()
    os._exit(9)
"""


def test_both_storages_overwrite_and_name_what_is_missing(either_storage):
    for content in (b"first", b""):
        assert media.save("imports/1/é +%.csv", ContentFile(content)) == "imports/1/é +%.csv"
        with media.open("imports/1/é +%.csv") as file:
            assert file.read() == content
    assert list(media.names()) == ["imports/1/é +%.csv"]
    with pytest.raises(FileNotFoundError, match="imports/2"):
        media.open("imports/2")


def test_a_save_that_fails_leaves_the_old_file_whole(project, settings):
    class Failing(io.BytesIO):
        def read(self, size):
            if self.tell():
                raise OSError("No space left on device")
            return super().read(1)

    media.save("still.jpg", ContentFile(b"whole"))
    with pytest.raises(OSError, match="No space"):
        media.save("still.jpg", Failing(b"new"))

    assert [path.read_bytes() for path in settings.MEDIA_ROOT.iterdir()] == [b"whole"]


def test_a_large_file_is_read_from_a_bucket_in_flat_memory_and_its_copy_is_private(bucket, tmp_path):
    content = random.Random(0).randbytes(30 * MEGABYTE)
    (tmp_path / "large").write_bytes(content)
    media.put("large", tmp_path / "large")

    tracemalloc.start()
    with media.open("large") as file:
        digest = hashlib.file_digest(file, "sha256").digest()
        file.seek(-10, os.SEEK_END)
        end = file.read()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert (digest, end) == (hashlib.sha256(content).digest(), content[-10:])
    assert peak < 15 * MEGABYTE
    with media.local_copy("large") as copy:
        assert (copy.read_bytes() == content, copy.parent.stat().st_mode & 0o777) == (True, 0o700)
    assert not copy.parent.exists()


def test_frames_are_read_straight_from_a_bucket_and_a_failed_read_is_not_the_end(
    bucket, tmp_path, monkeypatch
):
    monkeypatch.setattr("movies.storage.bucket.BLOCK_BYTES", 10_000)
    media.put("source", make_video(tmp_path / "numbers.mp4", 200, fps=10))

    with media.open("source") as source:
        assert [read_number(frame.rgb()) for frame in frames_at(source, [55_000, 1000])] == [550, 10]
        frames = frames_at(source, range(0, 200_000, 500))
        next(frames)
        media.delete("source")
        with pytest.raises(FileNotFoundError):
            list(frames)


def test_a_download_that_breaks_off_is_tried_again_but_not_for_ever(bucket):
    def break_off(parsed, **event):
        if next(failures, False):
            parsed["Body"] = StreamingBody(io.BytesIO(b"wh"), 5)

    media.save("still", ContentFile(b"whole"))
    default_storage.bucket.meta.client.meta.events.register("after-call.s3.GetObject", break_off)

    failures = iter([True] * 2)
    assert media.open("still").read() == b"whole"
    failures = iter([True] * 3)
    with pytest.raises(OSError, match="Cannot use the bucket"):
        media.open("still")


def whole_keys_only(params, **_):
    """As MinIO lists unfinished uploads: a folder's prefix matches nothing."""
    if params.get("Prefix"):
        params["Prefix"] += "nothing"


def test_deleting_a_folder_takes_every_page_and_unfinished_uploads_but_no_neighbour(
    bucket, s3_server, monkeypatch
):
    monkeypatch.setattr("movies.storage.bucket.MOST_DELETIONS", 2)
    default_storage.bucket.meta.client.meta.events.register(
        "before-parameter-build.s3.ListObjectsV2", lambda params, **_: params.update(MaxKeys=3)
    )
    for name in [*(f"movies/1/stills/{number}.jpg" for number in range(7)), "movies/10/source"]:
        media.save(name, ContentFile(b"x"))
    default_storage.bucket.meta.client.meta.events.register(
        "before-parameter-build.s3.ListMultipartUploads", whole_keys_only
    )
    client = s3_server.client()
    others = ["site/a/movies/10/source", "site/b/movies/1/source"]
    for key in ("site/a/movies/1/source", *others):
        client.create_multipart_upload(Bucket=bucket, Key=key)

    media.delete_folder("movies/1/")

    assert list(media.names()) == ["movies/10/source"]
    assert sorted(left["Key"] for left in client.list_multipart_uploads(Bucket=bucket)["Uploads"]) == others
    with pytest.raises(ValueError, match="served by Tercet"):
        default_storage.url("movies/10/source")


def test_a_wrong_bucket_wrong_credentials_and_another_sites_bucket_are_explained(bucket, settings, s3_server):
    def check_credentials_after(requests):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        text = {"Content-Type": "text/plain"}
        direct.open(urllib.request.Request(f"{s3_server.url}/moto-api/reset-auth", requests, text)).close()

    check_storage()
    check_storage()
    settings.SECRET_KEY = "another site's"
    with pytest.raises(BadInput, match=f"another secret key uses the bucket {bucket}/site/a"):
        check_storage()

    check_credentials_after(b"0")
    try:
        with pytest.raises(BadInput, match=r"(?s)InvalidAccessKeyId.*AWS_ACCESS_KEY_ID"):
            check_storage()
    finally:
        check_credentials_after(b"inf")

    settings.STORAGES["default"]["OPTIONS"]["bucket_name"] = "misspelt"
    with pytest.raises(BadInput, match=r"(?s)the bucket misspelt.*does not exist.*TERCET_BUCKET"):
        check_storage()


def test_a_killed_processs_scratch_is_swept_and_a_living_ones_is_not(db, settings):
    site = {"TERCET_DATA": str(settings.DATA_FOLDER), "DJANGO_SETTINGS_MODULE": "tercet.settings"}
    with scratch_folder() as living:
        subprocess.run([sys.executable, "-c", KILLED_WITH_A_COPY], env={**os.environ, **site})
        (abandoned,) = living.parent.glob("*/source")

        sweep()

        assert (abandoned.parent.exists(), living.exists()) == (False, True)
