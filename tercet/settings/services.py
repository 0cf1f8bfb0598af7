"""The database, the storage, the message broker and the log."""

import sqlite3
import ssl
from pathlib import Path
from typing import Any

from core.errors import BadInput
from tercet.connections import TIMEOUTS
from tercet.settings.environment import DATA_FOLDER, REDIS_URL, env
from tercet.shares import share_type

database: dict[str, Any]
if url := env.str("DATABASE_URL", ""):
    if not url.startswith(("postgres://", "postgresql://", "sqlite://")):
        raise BadInput("DATABASE_URL must look like postgres://USER:PASSWORD@HOST:5432/NAME.")
    try:
        database = env.db_url_config(url)
    except ValueError:  # its message may quote part of the password
        raise BadInput(
            "DATABASE_URL cannot be read. In a password, write / ? # and @ as %2F %3F %23 %40."
        ) from None
else:
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_FOLDER / "tercet.sqlite3"}
if database["ENGINE"].endswith("sqlite3"):
    file = Path(database["NAME"]).resolve()
    if share := share_type(file):  # the write-ahead log needs memory and locks that shares do not keep
        raise BadInput(
            f"{file.parent} is on a network share ({share}), where SQLite can lose or damage data. "
            "Set TERCET_DATA to a folder on this machine's own disk, and move the site there if it has one. "
            "Its folder “media” may be a link to the share. Or use PostgreSQL, with DATABASE_URL."
        )
    if not url and not file.exists():
        file.touch(0o600)  # SQLite would let everyone read it
    if sqlite3.sqlite_version_info < (3, 35):  # before it, bulk_create gives no ids back
        raise BadInput(
            f"This Python has SQLite {sqlite3.sqlite_version}, and Tercet needs 3.35. "
            "Use a newer Python, or PostgreSQL with DATABASE_URL."
        )
    # IMMEDIATE makes writers wait their turn; without it, most concurrent claims fail.
    database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 600,  # publishing a large import can hold the lock for a while
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
    database["TEST"] = {"NAME": DATA_FOLDER / "test.sqlite3"}
else:
    database["OPTIONS"] = {"connect_timeout": 10, **TIMEOUTS, **database.get("OPTIONS", {})}
    database["CONN_HEALTH_CHECKS"] = True  # a restart of the server leaves every kept connection dead
DATABASES = {"default": {**database, "CONN_MAX_AGE": 600}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

MEDIA_ROOT = DATA_FOLDER / "media"
BUCKET, _, prefix = env.str("TERCET_BUCKET", "").removeprefix("s3://").strip("/").partition("/")

# Both overwrite, since a resumed job writes the same names again.
in_a_folder = {"BACKEND": "movies.storage.folder.Folder", "OPTIONS": {"allow_overwrite": True}}
in_a_bucket = {
    "BACKEND": "movies.storage.bucket.Bucket",
    "OPTIONS": {"bucket_name": BUCKET, "location": prefix},
}
STORAGES: dict[str, dict[str, Any]] = {
    "default": in_a_bucket if BUCKET else in_a_folder,
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0

CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False  # workers also look for jobs unasked
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_URL = REDIS_URL or "files://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
if REDIS_URL:
    if not REDIS_URL.startswith(("redis://", "rediss://")):
        raise BadInput("REDIS_URL must look like redis://HOST:6379/0, or rediss:// for TLS.")
    if REDIS_URL.startswith("rediss:") and "ssl_cert_reqs" not in REDIS_URL:
        # kombu would accept any certificate, and redis-py before version 6 one for any host.
        CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "global_keyprefix": "tercet:",
        "socket_connect_timeout": 2,
        "socket_timeout": 3,  # by default, a hung server is waited on for ever
        "max_retries": 0,
        "ack_emulation": False,  # no message is worth delivering twice
    }
else:
    messages = DATA_FOLDER / "messages"
    messages.mkdir(mode=0o700, exist_ok=True)
    CELERY_BROKER_TRANSPORT = "jobs.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"folder": str(messages)}

LOG_LEVEL = env.str("TERCET_LOG", "").upper() or "WARNING"
if LOG_LEVEL not in ("INFO", "WARNING", "ERROR"):
    raise BadInput("TERCET_LOG must be info, warning or error.")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "tercet.logs.Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain", "level": LOG_LEVEL}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "detection": {"level": "INFO"},
        "jobs": {"level": "INFO"},
        "tercet": {"level": "INFO"},
        "django": {"level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "axes": {"level": "ERROR"},
    },
}
