"""The real settings on a throwaway data folder, with quick password hashing."""

import atexit
import os
import shutil
import tempfile

os.environ["TERCET_DATA"] = tempfile.mkdtemp(prefix="tercet-tests-")
atexit.register(shutil.rmtree, os.environ["TERCET_DATA"], ignore_errors=True)
os.environ["TERCET_PROPOSER"] = "detr"
os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests run side by side, and torch's idle threads spin
os.environ["DATABASE_URL"] = os.environ.get("TERCET_TEST_DATABASE_URL", "")  # never anyone's real site
for name in ("REDIS_URL", "TERCET_URL"):
    os.environ.pop(name, None)

import tercet.celery  # noqa: E402, F401
from tercet.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or every test client lists all static files first
