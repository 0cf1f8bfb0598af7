import pytest

from core.errors import BadInput
from movies.new_movie import Placement
from pipeline.ingest.intake import add_movie
from tests.support.videos import make_video


def test_a_file_refused_for_its_split_is_not_lost(project, tmp_path):
    project.movies.create(name="hall", split="val", interval_ms=1000, segment_ms=3000)
    upload = make_video(tmp_path / "hall.mp4", 1)

    with pytest.raises(BadInput, match="are in the val split"):
        add_movie(project, upload, Placement(split="train"), move=True)

    assert add_movie(project, upload, move=True).split == "val"
    assert not upload.exists()
