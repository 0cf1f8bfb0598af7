"""The secret key, network shares, full disks and poolers: what a start meets outside the usual laptop."""

import errno
import logging
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import polars as pl
import psycopg
import pytest
from django.db import OperationalError

from core.errors import BadInput
from tercet import home, shares
from tercet.logs import Formatter
from tests.support.harness import free_port

FULL = "Error: The disk is full. Make room, and retry.\n"


def run(env, *arguments, before="pass"):
    code = f"{before}; from tercet.cli import main; main()"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True, timeout=300)


def test_first_starts_agree_on_one_private_key_without_hard_links(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "link")

    with ThreadPoolExecutor(8) as threads:
        keys = set(threads.map(home.secret_key, [tmp_path] * 8))

    assert keys == {(tmp_path / "secret-key").read_text()}
    assert len(keys.pop()) >= home.SHORTEST_KEY
    assert (tmp_path / "secret-key").stat().st_mode & 0o777 == 0o600


def test_the_key_is_on_the_disk_before_it_has_its_name(tmp_path, monkeypatch):
    key, synced = tmp_path / "secret-key", []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file).st_ino, key.exists())))

    home.secret_key(tmp_path)

    assert synced == [(key.stat().st_ino, False), (tmp_path.stat().st_ino, True)]


def test_an_empty_key_stops_the_start_with_one_message(own_site, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/secret-key").touch()

    result = run(own_site, "start", "--port", free_port())

    [message] = result.stderr.splitlines()
    assert result.returncode == 1
    assert message.startswith(f"Error: The secret key in {tmp_path / 'data/secret-key'} is empty.")
    assert not (tmp_path / "data/secret-key").read_text()


@pytest.mark.parametrize("content", ["\n", "\0" * 67])
def test_a_blank_key_counts_as_empty(tmp_path, content):
    (tmp_path / "secret-key").write_text(content)

    with pytest.raises(BadInput, match="is empty"):
        home.secret_key(tmp_path)


def test_sqlite_is_refused_on_a_network_share_and_postgresql_is_not(own_site, tmp_path, postgres_server):
    (tmp_path / "mounts").write_text(f"/dev/sda1 / ext4 rw 0 0\nnas:/lab {tmp_path} nfs4 rw 0 0\n")
    mounted = f"import tercet.shares as s; s.LINUX_MOUNTS = s.Path({str(tmp_path / 'mounts')!r})"

    refused = run(own_site, "status", before=mounted)

    assert refused.returncode == 1
    assert refused.stderr.startswith(f"Error: {tmp_path / 'data'} is on a network share (nfs4)")
    assert "TERCET_DATA" in refused.stderr and "DATABASE_URL" in refused.stderr
    assert not list(tmp_path.glob("data/*.sqlite3*"))
    on_postgres = own_site | {"DATABASE_URL": postgres_server.new_database()}
    assert run(on_postgres, "status", before=mounted).returncode == 0


@pytest.mark.parametrize("system", ["linux", "darwin"])
@pytest.mark.parametrize(
    ("path", "kind"),
    [("/mnt/our lab/data", "smbfs"), ("/mnt/our lab/local/data", ""), ("/mnt/our lab 2", ""), ("/home", "")],
)
def test_the_nearest_mount_says_whether_a_path_is_on_a_share(tmp_path, monkeypatch, system, path, kind):
    mounts = [
        ("/", "ext4"),
        ("/mnt/our lab", "autofs"),
        ("/mnt/our lab", "smbfs"),
        ("/mnt/our lab/local", "apfs"),
    ]
    escaped = [(point.replace(" ", "\\040"), kind) for point, kind in mounts]
    (tmp_path / "mounts").write_text("".join(f"source {point} {kind} rw 0 0\n" for point, kind in escaped))
    listing = "".join(f"source on {point} ({kind}, nodev)\n" for point, kind in mounts)
    monkeypatch.setattr(shares, "sys", SimpleNamespace(platform=system))
    monkeypatch.setattr(shares, "LINUX_MOUNTS", tmp_path / "mounts")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: SimpleNamespace(stdout=listing))

    assert shares.share_type(PurePosixPath(path)) == kind


def test_on_windows_a_share_is_known_by_its_path():
    assert shares.share_type(PureWindowsPath(r"\\nas\lab\tercet")) == "SMB"
    assert shares.share_type(PureWindowsPath(r"D:\tercet")) == ""


def fill_sqlite():
    database = sqlite3.connect(":memory:")
    try:
        database.executescript("PRAGMA max_page_count = 1; CREATE TABLE more (pages)")
    except sqlite3.Error as error:
        raise OperationalError(*error.args) from error


def fill_postgresql():
    raise OperationalError from psycopg.errors.DiskFull()


def fill_behind_another_message():
    raise BadInput("It could not be downloaded.") from OSError(errno.EDQUOT, "Disk quota exceeded")


@pytest.mark.parametrize(
    "fill",
    [
        fill_sqlite,
        fill_postgresql,
        fill_behind_another_message,
        lambda: pl.DataFrame({"a": [1]}).write_parquet("/dev/full"),
        lambda: pl.DataFrame({"a": [1]}).write_csv("/dev/full"),
    ],
)
def test_a_full_disk_gives_one_message_whichever_library_met_it(tercet, monkeypatch, fill):
    monkeypatch.setattr("tercet.processes.startup.open_database", fill)

    result = tercet("status")

    assert (result.exit_code, result.stderr) == (1, FULL)


def test_the_log_names_a_full_disk_without_a_traceback(caplog):
    caplog.handler.setFormatter(Formatter())

    logging.getLogger("tercet").error("A chore failed.", exc_info=OSError(errno.ENOSPC, "No space"))

    assert caplog.text.endswith("A chore failed.\n    The disk is full. Make room, and retry.\n")


@pytest.mark.parametrize(("free", "full"), [(0, True), (2**30, False)])
def test_sqlites_input_output_error_is_a_full_disk_only_if_there_is_no_room(tercet, monkeypatch, free, full):
    def fail():
        error = sqlite3.OperationalError("disk I/O error")
        error.sqlite_errorcode = sqlite3.SQLITE_IOERR_SHMSIZE
        raise BadInput("Cannot open the database") from error

    monkeypatch.setattr("tercet.processes.startup.open_database", fail)
    monkeypatch.setattr("shutil.disk_usage", lambda folder: SimpleNamespace(free=free))

    assert (tercet("status").stderr == FULL) == full


def test_postgresql_gets_its_timeouts_without_the_options_that_pgbouncer_refuses(own_site, postgres_server):
    code = """from tercet.processes.startup import start_django; start_django()
from django.db import connection
[idle] = connection.cursor().execute("SHOW tcp_keepalives_idle").fetchone()
print(idle, repr(connection.connection.info.options))
"""
    env = os.environ | own_site | {"DATABASE_URL": postgres_server.url}

    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True) == "15 ''\n"
