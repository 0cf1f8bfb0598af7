"""Names every door, and goes through them on one throwaway site."""

import os
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import call

from releases.exports.catalogue import FORMATS
from tests.security.expectations import EXPECTED
from tests.support.harness import scratch_site

# Every request that the access tests allow an admin, and some that have more to do.
REQUESTS = [f"{verb} {address}" for address, by in EXPECTED.items() for verb in by if "admin" in by[verb]]
REQUESTS += [
    *(f"GET /p/{{slug}}/statistics/{name}?by=column:dose" for name in ("", "budget.csv", "ethogram.csv")),
    "GET /p/{slug}/similar/?search=1",
    "GET /api/projects/{slug}/movies/{movie}/timeline/keyframes?stride=8",
]
CALLS = [
    *(call.projects(), call.project("lab"), call.create_project("new"), call.request("GET", "runs")),
    *(call.settings(preset="paper"), call.delete(sure=True), call.labels(), call.add_labels(["juggle"])),
    *(call.change_label("walk", name="stroll"), call.set_group("filmed", limit=2), call.members()),
    *(call.set_member("filmed", "reviewer"), call.remove_member("simulated00"), call.hours()),
    *(call.threads(), call.read_thread(1), call.reply(1, "Why?"), call.invite(), call.invitations()),
    *(call.withdraw_invitation(""), call.movies(), call.add_videos("video.mp4"), call.set_splits(seed=1)),
    *(call.change_movie("simulated-001", columns={"dose": "9"}), call.delete_movie("simulated-001", True)),
    *(call.import_files("labels.csv"), call.push_detections("new", "detections.csv"), call.pushed_models()),
    *(call.delete_pushed_model("outside"), call.wait(), call.table(), call.bouts(), call.budget()),
    *(call.ground_truth(), call.freeze("v2"), call.export("ava.zip")),
    *(call.assistant(), call.accept_the_rest()),
]
CLIENT = {str(each).replace("call.", "client ", 1): each for each in CALLS}
SMALL_MODEL = "--recipe 2d --set trunk=resnet18 --set width=0.125 --set input_height=64 --set input_width=80"
# Some read what an earlier one wrote.
LINES = [
    *("serve", "start", "worker --pulse pulse"),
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
DOORS = [*REQUESTS, *CLIENT, *(f"tercet {line}" for line in LINES)]


def tour(doors: list[str], seed: int, movies: int) -> tuple[dict[str, Any], list[str]]:
    """What each door cost, and why any were not timed."""
    os.environ.setdefault("TERCET_PROPOSER", "detr")
    sys.path.append(str(Path(__file__).parents[2] / "client"))  # a package of its own, so not installed
    with scratch_site() as data, TemporaryDirectory() as files, chdir(files):
        from benchmarks.doors.lab import Lab
        from benchmarks.doors.visitor import Visitor

        visitor, failed = Visitor(Lab(data, movies, seed)), []
        for door in doors:
            try:
                visitor.visit(door)
            except Exception as error:
                visitor.costs.pop(door, None)  # a refusal says nothing of the work
                failed.append(f"{door}: {error!r}")
        return visitor.costs, failed
