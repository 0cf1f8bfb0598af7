"""Each `tercet` command, as a real process."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.doors.lab import Lab
from jobs.models import Job
from movies.new_movie import Placement
from projects.new_project import create_project
from releases.exports.catalogue import FORMATS
from tercet.cli import main
from tests.support.harness import running, wait_until
from tests.support.scenes import PASSWORD, SIT, STAND, cut_movie
from tests.support.videos import make_video

TERCET = [sys.executable, "-m", "tercet"]
SMALL_MODEL = "--recipe 2d --set trunk=resnet18 --set width=0.125 --set input_height=64 --set input_width=80"
LINES = [
    *("--help", "status", "invite", "password admin", "sweep --once", "keyframes video.mp4 stills"),
    *(f"release {words} --project lab" for words in ("list", "show v1", "compare v1", "freeze v2")),
    *(f"export {name} --format {name} --release v1 --project lab" for name in FORMATS),
    *("export truth.csv --split val --project lab", "stats truth.csv", "evaluate truth.csv detections.csv"),
    "evaluate detections.csv --project lab --release v1 --video --actors --intervals",
    "new cage --whole-scene",
    "release package v1 published.zip --project lab --licence CC-BY-4.0 --author Lab",
    *("backup site.tar", "restore site.tar", "import labels.csv --project second"),
    *("import filmed.csv --project filmed", "release freeze v1 --project filmed"),
    f"train --project filmed {SMALL_MODEL} --set epochs=1",
    *("predict video.mp4 --project filmed", "track video.mp4", "add video.mp4 --project lab"),
]


def time_commands(lab: Lab) -> Iterator[str]:
    """Yields those that it could not time."""
    lab.fill_footage()  # again, since a request deleted it
    Job.objects.filter(state=Job.State.QUEUED).delete()  # so that the workers start idle
    for name in ("serve", "start"):
        with lab.timed(f"tercet {name}"), running(name):
            pass
    with lab.timed("tercet worker"), subprocess.Popen([*TERCET, "worker", "--pulse", "pulse"]) as worker:
        wait_until(lambda: Path("pulse").exists() or worker.poll() is not None, "the worker")
        worker.send_signal(signal.SIGINT)
    _film(lab.movies)
    for line in LINES:
        env = os.environ | ({"TERCET_DATA": "restored"} if line.startswith("restore") else {})
        # In a session of its own, or the password would be read from the terminal.
        options = {"input": f"{PASSWORD}\n" * 2, "text": True, "start_new_session": True}
        with lab.timed(f"tercet {line}"):
            done = subprocess.run([*TERCET, *line.split()], env=env, capture_output=True, **options)
        if done.returncode:
            del lab.costs[f"tercet {line}"]
            yield f"tercet {line}: {done.stderr[-300:]}"
    for name in _commands(main, "tercet"):
        if not any(f"{door} ".startswith(f"{name} ") for door in lab.costs):
            yield name


def _film(seconds: int) -> None:
    """A project with footage behind every keyframe, to train on."""
    project = create_project("filmed")
    with Path("filmed.csv").open("w") as file:
        for fps, split in enumerate(("train", "val"), 10):
            cut_movie(project, make_video(Path(f"{split}.mp4"), seconds, fps), Placement(split))
            file.writelines(f"{split},{n},0.1,0.1,0.6,0.9,{(SIT, STAND)[n % 2]},0\n" for n in range(seconds))


def _commands(group: click.Group, prefix: str) -> Iterator[str]:
    for name in group.list_commands(context := click.Context(group)):
        command, words = group.get_command(context, name), f"{prefix} {name}"
        yield from _commands(command, words) if isinstance(command, click.Group) else [words]
