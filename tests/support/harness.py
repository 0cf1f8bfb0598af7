"""A throwaway Tercet for benchmarks and tests: its own data folder, and real processes on loopback."""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

# A script that makes an admin, and prints a token of theirs.
MAKE_TOKEN = """
from tercet.processes.startup import open_database
open_database()
from django.contrib.auth.models import User
from projects.tokens import create_api_token
print(create_api_token(User.objects.create_superuser("admin"), "script"))
"""


@contextmanager
def scratch_site(database_url: str = "") -> Iterator[Path]:
    """Starts Django in this process on an empty data folder. Import models only inside it."""
    with tempfile.TemporaryDirectory(prefix="tercet-") as folder:
        os.environ["TERCET_DATA"] = folder
        for name in ("DATABASE_URL", "REDIS_URL", "TERCET_URL", "TERCET_BUCKET"):  # never anyone's real site
            os.environ.pop(name, None)
        os.environ["DATABASE_URL"] = database_url

        from tercet.processes.startup import open_database

        open_database()
        yield Path(folder)


def free_port() -> int:
    """A connection just closed keeps the system from giving the port to anyone else for a minute."""
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return listener.getsockname()[1]


def wait_until(condition: Callable[[], T | None], what: str, seconds: float = 300, every: float = 0.05) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds:.0f} s for {what}.")
        time.sleep(every)
    return result


def family(pid: int) -> list[int]:
    """A living process and all that descend from it, parents first."""
    table = subprocess.check_output(["ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat="], text=True)
    children, found = defaultdict(list), []
    for own, parent, state in map(str.split, table.splitlines()):
        if not state.startswith("Z"):
            children[int(parent)].append(int(own))
            found += [pid] * (int(own) == pid)
    for member in found:
        found += children[member]
    return found


def signal_all(pids: Iterable[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


@dataclass(frozen=True)
class Site:
    url: str
    process: subprocess.Popen[str]

    def admin_link(self) -> str:
        """The one-time link that the command prints while there is no admin."""
        assert self.process.stdout
        return next(link[0] for line in self.process.stdout if (link := re.search(r"http\S+/join/\S+", line)))


@contextmanager
def running(
    *arguments: str | Path, port: int | None = None, env: Mapping[str, str] | None = None
) -> Iterator[Site]:
    """Runs `tercet serve` or `tercet start VIDEO…` until the block ends, then presses Ctrl-C."""
    port = port or free_port()
    command = [sys.executable, "-m", "tercet", *map(str, arguments), "--port", str(port)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env={**os.environ, **(env or {})}
    ) as process:
        try:
            site = Site(f"http://127.0.0.1:{port}", process)
            _wait_until_healthy(site)
            yield site
        finally:
            process.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(120)
            process.kill()


def _wait_until_healthy(site: Site) -> None:
    deadline = time.monotonic() + 300
    while site.process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), urllib.request.urlopen(f"{site.url}/healthz", timeout=60):
            return
        time.sleep(0.02)
    raise RuntimeError("The site did not come up.")
