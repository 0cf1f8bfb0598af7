"""Runs docker-compose.yml's Tercet services as plain processes, with its commands and environment.

Only addresses and paths are changed, to ones on loopback and in a scratch folder.
"""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import yaml

from tests.support.harness import family, free_port, signal_all, wait_until
from tests.support.services import Postgres, Redis

FILE = Path(__file__).parents[2] / "docker-compose.yml"


def read_services(variables: Mapping[str, str]) -> dict[str, Any]:
    """`variables` stands for the .env file."""
    text = re.sub(r"\$\{(\w+):[-?](.*?)\}", lambda found: variables.get(found[1], found[2]), FILE.read_text())
    return yaml.safe_load(text)["services"]


class Replica:
    def __init__(self, service: dict[str, Any], folder: Path, local: dict[str, str], env: dict[str, str]):
        folder.mkdir()
        self._service, self._env = service, env
        self._pulse, self._log = folder / "pulse", folder / "log"
        self._local = {**local, "/tmp/pulse": str(self._pulse)}
        self.name = folder.name
        self.start()

    def start(self) -> None:
        self._pulse.unlink(missing_ok=True)
        command = [localised(part, self._local) for part in self._service["command"]]
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                command, env=self._env, stdout=log, stderr=log, cwd=self._log.parent, start_new_session=True
            )

    def healthy(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.name} stopped:\n{self.log()[-3000:]}")
        how, *check = (localised(part, self._local) for part in self._service["healthcheck"]["test"])
        checked = subprocess.run(check, shell=how == "CMD-SHELL", env=self._env, capture_output=True)
        return checked.returncode == 0

    def wait_until_healthy(self) -> None:
        wait_until(self.healthy, f"{self.name} to be healthy", every=0.5)

    def log(self) -> str:
        return self._log.read_text()

    def kill(self) -> None:
        doomed = family(self.process.pid)
        signal_all(doomed, signal.SIGKILL)
        self.process.wait()
        wait_until(lambda: not any(map(family, doomed)), f"{self.name} to die")

    def stop(self) -> int:
        """As `docker compose stop` does. Returns the exit status."""
        self.process.terminate()
        return self.process.wait(120)


class Deployment:
    def __init__(self, folder: Path, postgres: Postgres, redis: Redis, variables: Mapping[str, str]) -> None:
        self.postgres, self.redis = postgres, redis
        self.data, self.port = folder / "data", free_port()
        self._folder, self._services = folder, read_services(variables)
        self._local = {
            "postgres:5432": f"127.0.0.1:{postgres.port}",
            "redis:6379": f"127.0.0.1:{redis.port}",
            "/data": str(self.data),
            "0.0.0.0": "127.0.0.1",
            "8000": str(self.port),
        }
        self._variables = variables
        self.replicas: list[Replica] = []
        made = self._services["postgres"]["environment"]
        postgres.execute(f"CREATE ROLE {made['POSTGRES_USER']} LOGIN SUPERUSER")
        postgres.execute(f"CREATE DATABASE {made['POSTGRES_DB']} OWNER {made['POSTGRES_USER']}")

    def environment(self, service: str) -> dict[str, str]:
        """Of this process's own settings, none gets through: they may name a real site or bucket."""
        env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("TERCET_", "AWS_", "PG", "DJANGO_", "CELERY_"))
        }
        env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
        for name, value in self._services[service]["environment"].items():
            if value is not None:
                env[name] = localised(value, self._local)
            elif name in self._variables:
                env[name] = self._variables[name]
        return env

    def up(self) -> None:
        """All at once on an empty database, so that they also race to migrate it."""
        for name, service in self._services.items():
            if "build" in service and "profiles" not in service:
                for number in range(int(service.get("deploy", {}).get("replicas", 1))):
                    folder = self._folder / f"{name}-{number + 1}"
                    self.replicas.append(Replica(service, folder, self._local, self.environment(name)))
        for replica in reversed(self.replicas):
            replica.wait_until_healthy()

    def named(self, service: str) -> list[Replica]:
        return [replica for replica in self.replicas if replica.name.startswith(service)]

    def kill_all(self) -> None:
        for replica in self.replicas:
            if replica.process.poll() is None:
                replica.kill()


def localised(text: str, local: Mapping[str, str]) -> str:
    return re.sub("|".join(map(re.escape, local)), lambda found: local[found[0]], text)


@contextmanager
def deployment(folder: Path, variables: Mapping[str, str]) -> Iterator[Deployment]:
    with ExitStack() as stack:
        site = Deployment(folder, stack.enter_context(Postgres()), stack.enter_context(Redis()), variables)
        stack.callback(site.kill_all)
        yield site
