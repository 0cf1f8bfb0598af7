"""Each `tercet` command, as a lab would give it."""

import shutil
from collections.abc import Iterable, Iterator

import click

from benchmarks.doors.floors import Floors
from benchmarks.doors.lab import RELEASE, SLUG, Lab
from benchmarks.doors.shell import Shell
from benchmarks.doors.timings import HELP_LIMIT, RIVAL_START
from releases.exports.catalogue import FORMATS
from tercet.cli import main

PASSWORD = "a simulated password"
RUN_MODELS = ("track", "train", "predict", "start")


def every_command(group: click.Group = main, prefix: str = "") -> Iterator[str]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from every_command(command, f"{prefix}{name} ")
        else:
            yield prefix + name


def commands_not_timed(doors: Iterable[str]) -> dict[str, str]:
    given = [f"{door} " for door in doors if not {"--help", "--check"} & set(door.split())]
    return {
        f"tercet {name}": "it runs a model; give --models" if name in RUN_MODELS else "no step gives it"
        for name in every_command()
        if not any(door.startswith(f"tercet {name} ") for door in given)
    }


def time_help(shell: Shell) -> None:
    for words in ("", *every_command()):
        shell.run(f"{words} --help".strip(), HELP_LIMIT)


def time_commands(shell: Shell, lab: Lab, floors: Floors) -> None:
    """Those that change anything leave the lab's own project as it was, but for a second release."""
    on_lab, start = f"--project {SLUG}", floors.django
    tables = start.plus(floors.polars)
    reading = tables.plus(floors.truth)

    shell.run("keyframes video.mp4 stills", floors.polars.plus(floors.decode))
    shell.run("stats truth.csv", floors.polars.plus(floors.truth_file))
    shell.run("evaluate truth.csv detections.csv", floors.polars.plus(floors.detections_file))
    shell.run(
        f"evaluate detections.csv {on_lab} --release {RELEASE} --video --actors --intervals",
        tables.plus(floors.detections_file),
    )

    for line in ("status", "invite", "sweep --once", f"release list {on_lab}"):
        shell.run(line, start)
    shell.run("password simulated00", start, typed=f"{PASSWORD}\n" * 2)
    shell.serve("serve", RIVAL_START, TERCET_LOG="warning")
    shell.work(RIVAL_START)

    shell.run(f"release show {RELEASE} {on_lab}", tables)
    shell.run(f"release compare {RELEASE} {on_lab}", reading)
    shell.run(f"train --check {on_lab}", tables)
    shell.run(f"export live.csv --split train {on_lab}", reading)
    for name in FORMATS:
        baseline = tables.plus(floors.answers) if name == "votes" else reading
        shell.run(f"export {name} --format {name} --release {RELEASE} {on_lab}", baseline)
    shell.run(f"release freeze v2 {on_lab}", tables.plus(floors.answers))

    # The restored site takes the commands that would make the lab's larger.
    other = {"TERCET_DATA": str(lab.file("restored"))}
    shell.run("backup site.tar", start.plus(floors.tar))
    shell.run("restore site.tar", start.plus(floors.untar), **other)
    shell.run(f"add video.mp4 {on_lab}", start.plus(floors.copy), **other)
    shell.run("import labels.csv --project second --preview", tables.plus(floors.insert), **other)
    shell.run("import labels.csv --project second", tables.plus(floors.insert), **other)
    lab.file("site.tar").unlink()
    shutil.rmtree(lab.file("restored"))
