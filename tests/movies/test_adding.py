import os

import pytest

from formats.errors import BadInput
from movies.adding import Placement
from pipeline.intake import add_movie
from tests.videos import make_video


def test_a_file_refused_for_its_split_is_not_lost(project, tmp_path):
    project.movies.create(name="hall", split="val", interval_ms=1000, segment_ms=3000)
    upload = make_video(tmp_path / "hall.mp4", 1)

    with pytest.raises(BadInput, match="are in the val split"):
        add_movie(project, upload, Placement(split="train"), move=True)

    assert add_movie(project, upload, move=True).split == "val"
    assert not upload.exists()


def test_a_copy_left_by_a_killed_process_is_cleared_and_one_under_way_is_not(project, settings, tmp_path):
    folder = settings.MEDIA_ROOT / "incoming"
    folder.mkdir(parents=True)
    for name in ("abandoned", "under way"):
        (folder / name).touch()
    os.utime(folder / "abandoned", (0, 0))

    add_movie(project, make_video(tmp_path / "hall.mp4", 1))

    assert [path.name for path in folder.iterdir()] == ["under way"]
