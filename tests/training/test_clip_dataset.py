"""The torch Dataset over a release, on the server and from an export."""

import re
from pathlib import Path

import pytest
import torch
from torch.utils.data import DataLoader

from annotation.movie_lock import changing
from core.errors import BadInput
from pipeline.project_settings import add_label
from projects.vocabulary import NewLabel
from releases.freeze import freeze_now
from tercet.clips import ClipDataset, collate
from tests.releases.helpers import tercet
from tests.support.scenes import LEFT, RIGHT, SIT, STAND, cut_movie, drain, finish, place_people, use_preset
from tests.support.videos import make_video, read_number

FPS = 25
SECONDS = [0, 1, 9, 10, 11]  # a part of the proxy ends at 10


@pytest.fixture
def released(project, cast, tmp_path, monkeypatch):
    """Second 11 was flagged after the release, and nobody was asked about juggling."""
    monkeypatch.chdir(tmp_path)
    Path("videos").mkdir()
    use_preset(project, "solo")
    movie = cut_movie(project, make_video(tmp_path / "videos/hall.mp4", 12, FPS))
    place_people(movie, lambda time: {3: LEFT, 4: RIGHT} if time // 1000 in SECONDS else {})
    finish([cast.admin], STAND)
    add_label(project, NewLabel("juggle"))
    drain("labels")
    freeze_now(project, "v1")
    with changing(movie.pk):
        movie.keyframes.filter(time_ms=11_000).update(status="flagged")
    tercet("export", "v1.zip", "--release", "v1", "--format", "torch")


def numbers(clip):
    return [read_number(frame.permute(1, 2, 0).numpy()) for frame in clip]


def test_clips_centre_on_the_labelled_frame_and_never_show_flagged_footage(released):
    shape = {"frames": 5, "seconds": 2, "size": (96, 128)}
    on_server = ClipDataset.of_release("lab", "v1", **shape)
    Path("videos/hall.mp4").rename("videos/renamed.mp4")
    for clips in (on_server, ClipDataset.of_export("v1.zip", "videos", **shape)):
        items = list(clips)
        assert [item["second"] for item in items] == SECONDS[:-1]
        assert [numbers(item["clip"]) for item in items] == [
            [0, 0, 0, 10, 20],
            [5, 15, 25, 35, 45],
            [205, 215, 225, 235, 245],
            [230, 240, 250, 260, 262],
        ]
        item = items[0]
        assert item["clip"].shape == (5, 3, 96, 128) and item["people"].tolist() == [3, 4]
        assert torch.allclose(item["boxes"], torch.tensor([LEFT, RIGHT]))
        assert item["labels"].nonzero()[:, 1].tolist() == [clips.class_ids.index(STAND)] * 2
        assert (~item["asked"]).nonzero()[:, 1].tolist() == [clips.classes.index("juggle")] * 2
        assert item["asked"][:, clips.class_ids.index(SIT)].all()

    with_empty = ClipDataset.of_release("lab", "v1", empty=True, **shape)
    assert collate([with_empty[1], with_empty[2], with_empty[9]])["index"].tolist() == [0, 0, 2, 2]
    [batch] = DataLoader(on_server, 4, num_workers=1, collate_fn=collate, multiprocessing_context="spawn")
    assert [numbers(clip)[2] for clip in batch["clip"]] == [second * FPS for second in SECONDS[:-1]]

    make_video(Path("videos/hall.mp4"), 1)
    Path("videos/renamed.mp4").unlink()
    with pytest.raises(BadInput, match="the very file that was labelled"):
        ClipDataset.of_export("v1.zip", "videos")
    with pytest.raises(BadInput, match="Choose from: train"):
        ClipDataset.of_release("lab", "v1", "val")


@pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*fork")
def test_the_manuals_examples_run_as_written(released, capsys):
    manual = (Path(__file__).parents[2] / "docs/torch-dataset.md").read_text()
    names = {"__name__": "__main__"}
    for example in re.findall(r"```python\n(.*?)```", manual, re.S):
        exec(example, names)

    assert "torch.Size([4, 16, 3, 224, 224]) torch.Size([8, 4])" in capsys.readouterr().out
    assert len(names["clips"]) == 4
