"""The commands that run models, on a few seconds of video each. Their weights must be cached already."""

import os

from benchmarks.doors.lab import write_video
from benchmarks.doors.shell import Shell
from benchmarks.doors.timings import RIVAL_FIRST_START, Baseline
from benchmarks.evaluate import measure
from movies.models import Split
from movies.new_movie import Placement
from movies.video.sample import write_sample
from projects.new_project import create_project
from releases.freeze import freeze_now
from releases.imports.importer import import_files
from releases.imports.report import Choices
from tests.support.scenes import SIT, STAND, cut_movie, drain

SLUG, SECONDS = "tiny", 4
LIBRARIES = "import timm, torch; from transformers import AutoModel, PreTrainedModel"


def time_models(shell: Shell, seed: int) -> None:
    os.environ.setdefault("TERCET_PROPOSER", "detr")
    folder, project = shell.folder, create_project(SLUG)
    write_sample(folder / "sample.mp4")
    with (folder / "tiny.csv").open("w") as file:
        for number, split in enumerate((Split.TRAIN, Split.VAL)):
            video = write_video(folder / f"{split}.mp4", SECONDS, seed + 10 + number)
            cut_movie(project, video, Placement(split))
            for second in range(SECONDS):
                file.write(f"{split},{second},0.1,0.1,0.4,0.9,{SIT},0\n")
                file.write(f"{split},{second},0.6,0.1,0.9,0.9,{STAND},1\n")
    import_files(SLUG, [folder / "tiny.csv"], Choices())
    drain("labels")
    freeze_now(project, "v1")

    torch = Baseline("importing torch, timm and transformers", measure(folder, "-c", LIBRARIES)[1]["cpu_s"])
    shell.run("track sample.mp4", torch)
    shell.run(f"train --project {SLUG}", torch)
    shell.run(f"predict sample.mp4 --project {SLUG}", torch)
    shell.serve("start", RIVAL_FIRST_START, folder / "sample.mp4", TERCET_DATA=str(folder / "started"))
