"""Throwaway PostgreSQL, Redis and S3 servers on free loopback ports, to use, kill and start again."""

import importlib.util
import itertools
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from tests.support.harness import family, free_port, signal_all, wait_until


class Missing(Exception):
    """The server's program is not installed."""


class Server:
    """Runs for the length of a `with` block. Its port and its files outlast `kill` and `start`."""

    run_as: dict[str, Any] = {}
    stop_signal = signal.SIGKILL

    def __enter__(self) -> Self:
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="tercet-server-"))
        self._process: subprocess.Popen[bytes] | None = None
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if self._process and self._process.poll() is None:
            self.thaw()
            self._process.send_signal(self.stop_signal)
            self._process.wait()
        shutil.rmtree(self.folder)

    def prepare(self) -> None:
        pass

    def command(self) -> list[str]:
        raise NotImplementedError

    def ready(self) -> bool:
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def start(self) -> None:
        log = self.folder / "log"
        with log.open("ab") as output:
            self._process = process = subprocess.Popen(
                self.command(), stdout=output, stderr=output, cwd=self.folder, **self.run_as
            )
        wait_until(lambda: process.poll() is not None or self.ready(), f"{type(self).__name__} to start")
        if process.poll() is not None:
            raise RuntimeError(f"{type(self).__name__} did not start:\n{log.read_text()[-2000:]}")

    def freeze(self) -> None:
        """Connections stay open and nothing answers, as when its machine hangs."""
        assert self._process
        self._process.send_signal(signal.SIGSTOP)
        signal_all(family(self._process.pid), signal.SIGSTOP)

    def thaw(self) -> None:
        assert self._process
        signal_all(family(self._process.pid), signal.SIGCONT)

    def kill(self) -> None:
        """kill -9, for every one of its processes."""
        assert self._process
        self._process.send_signal(signal.SIGSTOP)  # so that it starts no more of them
        doomed = family(self._process.pid)
        signal_all(doomed, signal.SIGKILL)
        self._process.wait()
        wait_until(lambda: not any(map(family, doomed)), f"{type(self).__name__} to die")


class Postgres(Server):
    """Without `durable` it never waits for the disk, which still loses nothing to kill -9."""

    stop_signal = signal.SIGQUIT

    def __init__(self, durable: bool = False) -> None:
        self._durable = durable
        self._numbers = itertools.count(1)
        installed = [*sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), *os.get_exec_path()]
        if not (initdb := shutil.which("initdb", path=os.pathsep.join(map(str, installed)))):
            raise Missing("PostgreSQL is not installed")
        self._programs = Path(initdb).resolve().parent
        if os.geteuid() == 0:  # it refuses to run as root
            self.run_as = {"user": "postgres", "group": "postgres", "extra_groups": []}

    @property
    def url(self) -> str:
        return self._url_of("postgres")

    def _url_of(self, database: str) -> str:
        return f"postgres://postgres@127.0.0.1:{self.port}/{database}"

    def prepare(self) -> None:
        if self.run_as:
            shutil.chown(self.folder, "postgres")
        options = ["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(
            [self._programs / "initdb", *options],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            check=True,
            **self.run_as,
        )

    def command(self) -> list[str]:
        options = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [str(self._programs / "postgres"), *options, "-c", f"fsync={self._durable}"]

    def ready(self) -> bool:
        import psycopg

        with suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True
        return False

    def execute(self, statement: str) -> None:
        import psycopg

        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self) -> str:
        """The URL of an empty database."""
        name = f"tercet{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name}")
        return self._url_of(name)


class Redis(Server):
    """Keeps nothing on disk, so it starts again empty."""

    def __init__(self) -> None:
        if not shutil.which("redis-server"):
            raise Missing("redis-server is not installed")

    @property
    def url(self) -> str:
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self) -> list[str]:
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]


class S3(Server):
    """moto's server. It keeps objects in memory, so it starts again empty."""

    def __init__(self) -> None:
        self._numbers = itertools.count(1)
        if not all(map(importlib.util.find_spec, ("moto", "flask"))):
            raise Missing("moto's server is not installed")

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def environment(self) -> dict[str, str]:
        """Sends boto3 to this server, and keeps it from looking for anyone's real credentials."""
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }

    def command(self) -> list[str]:
        return [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(self.port)]

    def client(self) -> Any:
        import boto3
        from botocore.config import Config

        session = boto3.Session("testing", "testing", region_name="us-east-1")
        return session.client("s3", endpoint_url=self.url, config=Config(proxies={}))

    def new_bucket(self) -> str:
        name = f"tercet{next(self._numbers)}"
        self.client().create_bucket(Bucket=name)
        return name
