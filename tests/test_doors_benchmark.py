import subprocess
import sys
from pathlib import Path

import click
from tercet_client import Project, Tercet

from tercet.cli import main
from tests.security.expectations import EXPECTED


def commands(group, prefix):
    for name in group.list_commands(context := click.Context(group)):
        command, words = group.get_command(context, name), f"{prefix} {name}"
        yield from commands(command, words) if isinstance(command, click.Group) else [words]


def test_every_route_command_and_client_call_is_timed():
    """tests/test_access.py holds EXPECTED to the site's routes."""
    listing = [sys.executable, "-m", "benchmarks.doors", "--list"]
    doors = subprocess.check_output(listing, cwd=Path(__file__).parent.parent, text=True).splitlines()
    wanted = [
        *(f"{verb} {address} " for address, by in EXPECTED.items() for verb in by if by[verb]),
        *(f"{words} " for words in commands(main, "tercet")),
        *(f"client {name}(" for name in [*vars(Tercet), *vars(Project)] if not name.startswith("_")),
    ]

    assert [start for start in wanted if not any(f"{door} ".startswith(start) for door in doors)] == []
