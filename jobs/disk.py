"""Recognises a full disk, which each library reports in its own way."""

import errno
import os
import shutil
import sqlite3

FULL_DISK = "The disk is full. Make room, and retry."
ERRNOS = (errno.ENOSPC, errno.EDQUOT)
POSTGRESQL_FULL = "53100"
LEAST_ROOM = 2**20  # bytes


def is_full_disk(error: BaseException | None) -> bool:
    """Also where the error only follows from one, as a failed rollback does."""
    while error:
        if _says_full(error):
            return True
        error = error.__cause__ or error.__context__
    return False


def _says_full(error: BaseException) -> bool:
    if code := getattr(error, "sqlite_errorcode", 0) & 0xFF:
        # With no room for its index of the write-ahead log, SQLite says only "disk I/O error".
        vague = code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
        return code == sqlite3.SQLITE_FULL or (vague and _data_folder_is_full())
    return (
        getattr(error, "errno", None) in ERRNOS
        or getattr(error, "sqlstate", None) == POSTGRESQL_FULL
        # Libraries written in Rust give the cause only as text.
        or any(f"{os.strerror(number)} (os error {number})" in str(error) for number in ERRNOS)
    )


def _data_folder_is_full() -> bool:
    from django.conf import settings

    return shutil.disk_usage(settings.DATA_FOLDER).free < LEAST_ROOM
