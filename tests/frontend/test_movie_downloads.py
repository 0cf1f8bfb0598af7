import io

import av
import numpy as np
import pytest

from core.colours import label_colour
from detection.models import Individual
from jobs.models import Job
from movies.models import Keyframe
from pipeline.reopen import set_status
from tests.frontend.quality_pages import text_of
from tests.support.scenes import STAND, cut_movie, drain, finish, use_preset
from tests.support.videos import make_video, read_number


def pictures(response):
    """By time in milliseconds. It includes any that an edit list hides."""
    with av.open(io.BytesIO(response.getvalue()), options={"ignore_editlist": "1"}) as video:
        return {round(frame.time * 1000): frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)}


def test_a_clip_of_any_length_holds_its_own_frames_and_no_flagged_ones(project, cast, tmp_path):
    project.interval_ms = 400
    movie = cut_movie(project, make_video(tmp_path / "long.mp4", 24, sound=True))
    set_status(movie, [2000], Keyframe.Status.FLAGGED)

    def clip(start, end):
        address = f"/p/lab/movies/{movie.pk}/clip.mp4"
        return cast.admin.client.get(address, {"start": start, "end": end}, follow=True)

    shown = pictures(clip("2.2000001", "0:23"))

    assert {time: read_number(picture) for time, picture in shown.items()} == {
        number * 100 - 2200: number for number in range(22, 230)
    }
    with av.open(io.BytesIO(clip(9, 12).getvalue())) as video:
        assert sum(sound.samples / sound.rate for sound in video.decode(audio=0)) == pytest.approx(3, abs=0.1)
    assert "at 0:02 is flagged or excluded" in clip(2.1, 5).text
    assert "has no footage from 30 to 40" in clip(30, 40).text
    assert "must end after it starts" in clip(5, 3).text


def test_a_drawn_movie_has_its_labels_and_is_withdrawn_by_a_flag(project, cast, film):
    use_preset(project, "solo")
    movie = film(3)
    finish([cast.admin], STAND)
    client, page = cast.researcher.client, f"movies/{movie.pk}/downloads/"

    def draw():
        client.post(f"/p/lab/{page}")
        assert "Waiting for a worker" in text_of(cast.researcher, page)
        drain("models")
        assert "Download the movie" in text_of(cast.researcher, page)
        return pictures(client.get(f"/p/lab/movies/{movie.pk}/drawn.mp4"))

    def in_its_colour(picture):
        colour = np.array(list(bytes.fromhex(label_colour(STAND)[1:])))
        return (abs(picture - colour).max(axis=2) < 14).sum() > 50

    assert in_its_colour(draw()[1000])
    Individual.objects.create(movie=movie, person=0, name="Ada")
    assert "have changed since it was drawn" in text_of(cast.researcher, page)
    set_status(movie, [1000], Keyframe.Status.FLAGGED)
    assert client.get(f"/p/lab/movies/{movie.pk}/drawn.mp4").status_code == 302

    again = draw()

    assert in_its_colour(again[2000]) and again[1000][:10].max() < 40
    movie.delete()
    assert not Job.objects.filter(kind="draw_movie").exists()
