"""The real settings on a throwaway data folder, with quick password hashing."""

import atexit
import os
import shutil
import tempfile

from tests.support.servers import database_url

os.environ["TERCET_DATA"] = tempfile.mkdtemp(prefix="tercet-tests-")
atexit.register(shutil.rmtree, os.environ["TERCET_DATA"], ignore_errors=True)
os.environ["TERCET_PROPOSER"] = "detr"
os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests run side by side, and torch's idle threads spin
os.environ["DATABASE_URL"] = database_url()  # never anyone's real site
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
for name in (
    "REDIS_URL",
    "TERCET_URL",
    "TERCET_LOG",
    "TERCET_BUCKET",
    "TERCET_SECRET_KEY",
    "TERCET_PROXY",
    "TERCET_RATE_LIMIT",
):
    os.environ.pop(name, None)

import tercet.celery  # noqa: E402, F401
from tercet.settings import *  # noqa: E402, F403

if not os.environ["DATABASE_URL"]:  # nothing here has to outlast a power cut
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"  # noqa: F405
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or every test client lists all static files first
