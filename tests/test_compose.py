"""No image is built here. tests/faults runs the services as plain processes."""

import json
import os
import shutil
import subprocess
import tomllib

import pytest

from tests.faults.composed import FILE, read_services

VARIABLES = {"POSTGRES_PASSWORD": "chosen-by-the-user", "WORKERS": "3"}


def config(tmp_path, variables):
    programs = ([shutil.which("docker-compose")], [shutil.which("docker"), "compose"])
    for program in (program for program in programs if program[0]):
        version = subprocess.run([*program, "version", "--short"], capture_output=True, text=True)
        if version.returncode == 0 and not version.stdout.startswith("1."):
            break
    else:
        pytest.skip("Docker Compose, version 2 or later, is not installed")
    (tmp_path / "env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    options = ["--file", FILE, "--env-file", tmp_path / "env", "--profile", "gpu"]
    return subprocess.run(
        [*program, *options, "config", "--format", "json"],
        env={name: os.environ.get(name, "") for name in ("PATH", "HOME")},
        capture_output=True,
        text=True,
    )


@pytest.fixture
def services(tmp_path):
    result = config(tmp_path, VARIABLES)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


def test_compose_would_run_what_the_plain_processes_run(services):
    def run_as(service):
        return service["command"], service.get("environment"), service["healthcheck"]["test"]

    plain = read_services(VARIABLES)

    assert set(services) == {"web", "worker", "gpu-worker", "sweeper", "postgres", "redis"}
    assert {name: run_as(each) for name, each in services.items()} == {
        name: run_as(each) for name, each in plain.items()
    }
    assert services["worker"]["deploy"]["replicas"] == 3


def test_credentials_proxies_and_hub_settings_reach_every_part(tmp_path):
    names = ("AWS_SESSION_TOKEN", "AWS_CA_BUNDLE", "HTTPS_PROXY", "no_proxy", "HF_TOKEN", "HF_HUB_OFFLINE")
    given = {name: f"my-{name}" for name in names}

    services = json.loads(config(tmp_path, VARIABLES | given).stdout)["services"]

    for name in ("web", "worker", "gpu-worker", "sweeper"):
        assert given.items() <= services[name]["environment"].items()
        assert services[name]["build"]["args"]["HTTPS_PROXY"] == "my-HTTPS_PROXY"


def test_only_the_site_is_published_and_only_on_loopback(services):
    ports = [(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", [])]

    assert ports == [("web", "127.0.0.1")]


def test_only_the_gpu_profile_asks_for_a_gpu(services):
    wanting = {
        name: each.get("profiles") for name, each in services.items() if "gpu" in str(each.get("deploy"))
    }

    assert wanting == {"gpu-worker": ["gpu"]}


def test_there_is_no_default_password(tmp_path):
    result = config(tmp_path, {})

    assert result.returncode != 0
    assert "POSTGRES_PASSWORD" in result.stderr


def test_the_image_gets_every_package_and_nothing_else():
    packages = tomllib.loads((FILE.parent / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    rules = (FILE.parent / ".dockerignore").read_text().splitlines()

    assert "*" in rules
    assert {rule[1:] for rule in rules if rule.startswith("!")} == {
        "pyproject.toml",
        "README.md",
        *(name.rstrip("*") for name in packages["find"]["include"]),
    }
