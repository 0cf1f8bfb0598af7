"""What is past a limit is refused by real processes that have too little memory to hold it."""

import io
import re
import subprocess
import sys
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from core.errors import BadInput
from formats import safe_pickle, safe_xml, table
from tests.security.world import script_of
from tests.support.videos import make_video

GB = 10**9
CAPPED = """
import os, resource, sys
os.environ.update(POLARS_MAX_THREADS="2", OPENBLAS_NUM_THREADS="1")  # each thread's stack counts
resource.setrlimit(resource.RLIMIT_DATA, (512 * 2**20,) * 2)
from click.testing import CliRunner
from tercet.cli import main
for line in sys.stdin:
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    print(result.exit_code, repr(result.stderr))
try:
    bytearray(512 * 2**20)
except MemoryError:
    print("The cap holds.")
"""


class Unread(io.RawIOBase):
    def read(self, size=-1):
        raise AssertionError("The body was read.")


def announce(client, path, length):
    """A form of files whose headers say that it is this long."""
    claimed = {"CONTENT_LENGTH": str(length), "wsgi.input": Unread()}
    return client.generic("POST", path, "-", "multipart/form-data; boundary=-", **claimed)


def checking_csrf(person):
    client = Client(enforce_csrf_checks=True)
    client.cookies.load({"sessionid": person.client.cookies["sessionid"].value, "csrftoken": "a" * 32})
    return client


def test_a_large_body_is_refused_before_any_of_it_is_read(cast):
    admin, annotator, nobody = checking_csrf(cast.admin), checking_csrf(cast.annotators[0]), Client(True)
    nobody.cookies["csrftoken"] = "a" * 32

    for client, path, length, status, cause in [
        (nobody, "/login/", GB, 413, "at most 5 MB"),
        (nobody, "/p/lab/scores/", GB, 302, ""),
        (nobody, "/api/projects/lab/scores", GB, 401, "credentials"),
        (annotator, "/api/projects/lab/answers", 6 * 10**6, 413, "at most 5 MB"),
        (annotator, "/p/lab/scores/", GB, 403, "may not use the dataset"),
        (annotator, "/api/projects/lab/imports", GB, 403, "may not manage"),
        (script_of(cast.annotators[0]), "/api/projects/lab/imports", GB, 403, "may not manage"),
        (admin, "/p/lab/import/", 2 * GB, 413, "larger than 1,000 MB"),
        (admin, "/api/projects/lab/scores", 3 * GB, 413, "2 GB"),
    ]:
        response = announce(client, path, length)
        assert (response.status_code, cause in response.text) == (status, True), path
        assert path.startswith("/api/") == ("json" in response["Content-Type"]), path


def test_the_routes_for_files_take_large_ones(cast):
    for path, field, status in [
        ("/p/lab/import/", "files", 302),
        ("/api/projects/lab/imports", "files", 202),
        ("/p/lab/scores/", "file", 302),
        ("/api/projects/lab/scores", "file", 202),
    ]:
        sent = {field: SimpleUploadedFile("a.csv", bytes(6 * 10**6)), "proposals": 0, "split": "val"}
        assert cast.admin.client.post(path, sent).status_code == status


def test_json_is_limited_in_size_and_depth(cast):
    def post(text):
        response = cast.admin.client.post("/api/projects/lab/tasks/next", text, "application/json")
        return response.status_code, response.json().get("detail", "")[-24:]

    def nested(levels):
        return '{"extra":' + "[" * (levels - 1) + "]" * (levels - 1) + "}"

    assert post(nested(32)) == (200, "")
    assert post(nested(33)) == post(nested(10**6)) == (400, " The limit is 32 levels.")
    assert post(f'{{"extra": "{"a" * 2_500_000}"}}') == (413, "ge. The limit is 2.5 MB.")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_DATA")
def test_files_past_a_limit_are_refused_under_a_memory_cap(own_site, tmp_path, monkeypatch):
    def write(name, start, size=0):
        with (tmp_path / name).open("wb") as file:
            file.write(start)
            file.truncate(size or len(start))  # with a hole, which takes no disk

    row = b"ward,1,0.1,0.1,0.5,0.5,1,0.9\n"
    write("wide.y4m", b"YUV4MPEG2 W8000 H6000 F25:1 Ip C420\nFRAME\n", GB)
    make_video(tmp_path / "long.mkv", 0, times_ms=[0, 49 * 3_600_000])
    write("rows.csv", row + b"\n" * (table.MAX_LINES + 1), GB)
    write("blank.csv", row + b"\n" * 10**7)
    write("line.csv", row + b"a" * 2 * table.BLOCK_BYTES, 300 * 10**6)
    write("map.pbtxt", b'item { name: "a" id: 1 }\n' * 200_000, GB)
    write("good.csv", row)
    write("big.xml", b"<annotations>", 2 * GB)
    write("deep.xml", b"<a>" * 10**6)
    write("big.pkl", b"\x80", GB)
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w") as archive:
        archive.writestr("train.csv", row)
        archive.filelist[0].file_size = 5 * 2**30
    refusals = {
        "keyframes wide.y4m out": "8192×4320",
        "keyframes long.mkv out": "The limit is 48 hours",
        "evaluate good.csv rows.csv": "more than 100,000,000 lines",
        "evaluate good.csv blank.csv": "lines from here on are empty",
        "evaluate good.csv line.csv": "at most 100,000 bytes",
        "evaluate good.csv good.csv --labels map.pbtxt": "larger than 4 MB",
        "import big.xml": "larger than 1000 MB",
        "import deep.xml": "nested more than 32 deep",
        "import big.pkl": "larger than 100 MB",
        "import bomb.zip": "unpacks to more than 4 GB",
    }
    for name, value in own_site.items():
        monkeypatch.setenv(name, value)

    ran = subprocess.run(
        [sys.executable, "-c", CAPPED],
        input="\n".join(refusals),
        cwd=tmp_path,
        text=True,
        capture_output=True,
    )

    *answers, last = ran.stdout.splitlines() or [""]
    assert last == "The cap holds.", (answers, ran.stderr)
    for answer, cause in zip(answers, refusals.values(), strict=True):
        assert re.match(f"1 .*{cause}", answer)


def test_a_small_file_cannot_stand_for_any_amount_of_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(safe_xml, "MAX_HELD", 10)
    monkeypatch.setattr(safe_pickle, "MAX_STEPS", 10)
    path = tmp_path / "file"

    path.write_text("<a>" + f"<track>{'<box/>' * 10}</track>" * 3 + "</a>")
    assert len(list(safe_xml.top_elements(path))) == 3
    path.write_text(f"<a><track>{'<box/>' * 11}</track></a>")
    with pytest.raises(BadInput, match="holds more than 10 others"):
        list(safe_xml.top_elements(path))
    path.write_bytes(b"]" * 11 + b".")
    with pytest.raises(BadInput, match="more than 10 instructions"):
        safe_pickle.load_plain_pickle(path)
