"""Following a drawn box through real proxies, by the API."""

import numpy as np
import pytest

from core.boxes import paired_iou
from movies.models import Keyframe
from tests.linking.stage import RED, cloth, draw
from tests.support.scenes import cut_movie
from tests.support.videos import make_video


def walking_out(seconds):
    return draw([(cloth(RED), 220 + 70 * seconds, 100)])


def test_a_box_follows_its_person_until_they_leave_or_the_footage_is_withheld(project, cast, tmp_path):
    video = make_video(tmp_path / "walk.mp4", 6, size=(480, 270), draw=lambda n: walking_out(n / 10)[0])
    movie, me = cut_movie(project, video), cast.annotators[0]
    asked = {"movie": movie.pk, "time": 0, "box": walking_out(0)[1][0].tolist()}

    def times(**changes):
        return [point["time"] for point in me.post("tasks/follow", **asked | changes).json()["track"]]

    track = me.post("tasks/follow", **asked).json()["track"]
    true = np.concatenate([walking_out(second)[1] for second in (1, 2, 3)])
    assert paired_iou([point["box"] for point in track], true) == pytest.approx([1] * 3, abs=0.2)
    assert times(keyframes=1) == [1000]
    movie.keyframes.filter(time_ms=3000).update(shot_cut=True)
    assert times() == [1000, 2000]
    movie.keyframes.filter(time_ms=2000).update(status=Keyframe.Status.FLAGGED)
    assert times() == [1000]
    assert times(box=[0, 0, 1, 1]) == [1000]
    assert times(box=[0.997, 0.997, 1, 1]) == []
    for wrong in ({"time": 2000}, {"time": 500}, {"box": [0.5, 0.5, 0.4, 0.6]}, {"keyframes": 31}):
        assert me.post("tasks/follow", **asked | wrong).status_code == 400
    assert me.post("tasks/follow", **asked | {"movie": movie.pk + 1}).status_code == 404
