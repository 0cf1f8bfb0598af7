import av
import pytest

from core.errors import BadInput
from movies.cutting import CutPlan, cut, stills
from movies.files import still_name
from movies.mends import mend_movie
from movies.probing import probe
from movies.storage.files import media
from movies.video.gaps import Gaps
from tests.support.scenes import cut_movie, drain
from tests.support.videos import make_video, read_number


def x264(parameters):
    return {"options": {"preset": "veryfast", "g": "20", "x264-params": f"scenecut=0:{parameters}"}}


MPEG2 = {"codec": "mpeg2video", "options": {"g": "12", "bf": "2"}}
X265 = {"preset": "ultrafast", "x265-params": "keyint=20:log-level=none:pools=none"}
RAW = {
    "plain.h264": x264("bframes=0"),
    "reordered.h264": x264("b-adapt=0"),
    "interlaced.h264": x264("b-adapt=0:interlaced=1:open-gop=1:cqm=jvt"),
    "a.hevc": {"codec": "libx265", "options": X265},
    "a.m1v": {"codec": "mpeg1video"},
    "a.m2v": MPEG2,
}


def without_frames(path, first, count):
    with av.open(str(path)) as container:
        places = [packet.pos for packet in container.demux(video=0) if packet.size]
    whole = path.read_bytes()
    path.write_bytes(whole[: places[first]] + whole[places[first + count] :])
    return path


@pytest.mark.parametrize("name", RAW)
def test_a_raw_stream_is_cut_only_as_far_as_a_gap(tmp_path, name):
    path = make_video(tmp_path / name, 13, 25, **RAW[name])
    whole = path.read_bytes()
    assert [read_number(still.jpeg) for still in stills(path, CutPlan())] == list(range(0, 325, 25))

    for first, count in [(283, 1), (284, 1), (277, 7)]:
        path.write_bytes(whole)
        kept = []
        with pytest.raises(BadInput, match=r"frames are missing at about 0:1[01]"):
            kept.extend(stills(without_frames(path, first, count), CutPlan()))
        assert [read_number(still.jpeg) for still in kept] == list(range(0, 250, 25))


@pytest.mark.parametrize("name", RAW)
def test_a_raw_stream_has_the_rate_that_its_encoder_states(tmp_path, name):
    assert probe(make_video(tmp_path / name, 1, 30, **RAW[name])).fps == 30


def test_a_raw_stream_that_states_no_rate_is_refused(tmp_path):
    options = X265 | {"x265-params": X265["x265-params"] + ":vui-timing-info=0"}
    with pytest.raises(BadInput, match="does not state its frame rate"):
        probe(make_video(tmp_path / "a.hevc", 1, codec="libx265", options=options))


def test_the_loss_of_a_whole_group_of_pictures_shows_in_the_timecodes(tmp_path):
    path = without_frames(
        make_video(tmp_path / "a.m2v", 4, 25, codec="mpeg2video", options={"g": "12"}), 48, 12
    )
    with pytest.raises(BadInput, match="frames are missing"):
        list(stills(path, CutPlan()))


def test_a_gap_stops_a_window_after_it_and_not_one_before_it(tmp_path):
    path = without_frames(make_video(tmp_path / "a.h264", 10, 25, **RAW["plain.h264"]), 125, 2)
    assert [still.time_ms for still in stills(path, CutPlan(window=(0, 4000)))] == [2000]
    with pytest.raises(BadInput, match="frames are missing"):
        list(stills(path, CutPlan(window=(6000, 10_000))))


@pytest.mark.parametrize("name", RAW)
def test_recordings_that_are_joined_or_stopped_abruptly_have_no_gap(tmp_path, name):
    path = make_video(tmp_path / name, 2, 25, **RAW[name])
    with av.open(str(path)) as container:
        end = [packet.pos for packet in container.demux(video=0) if packet.size][-2]
    path.write_bytes(path.read_bytes() + path.read_bytes()[:end])
    assert [read_number(still.jpeg) for still in stills(path, CutPlan())] == [0, 25, 0, 25]


@pytest.mark.parametrize("encoding", [MPEG2, x264("")])
def test_a_program_stream_withholds_the_keyframes_around_a_gap_and_goes_on(tmp_path, encoding):
    path = make_video(tmp_path / "a.mpg", 24, 25, **encoding)
    whole, plan = path.read_bytes(), CutPlan(400)
    assert not any(still.damaged for still in stills(path, plan))
    middle = len(whole) // 2 // 2048 * 2048
    path.write_bytes(whole[:middle] + whole[middle + 2048 :])

    parts = list(cut(path, plan))

    sound = [still for part in parts for still in part.stills if not still.damaged]
    assert [read_number(still.jpeg) for still in sound] == [still.time_ms // 40 for still in sound]
    assert sound[0].time_ms == 0
    assert sound[-1].time_ms > 23_000
    for part in parts:
        assert next(cut(path, plan, part.index)).stills == part.stills


def test_a_movie_that_was_cut_past_a_gap_before_is_mended_to_the_same_stills(project, tmp_path, monkeypatch):
    path = without_frames(make_video(tmp_path / "a.h264", 12, 25, **RAW["plain.h264"]), 125, 2)
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr("movies.cutting.find_gaps", lambda *arguments: Gaps())
        movie = cut_movie(project, path)
    media.delete(name := still_name(movie.pk, 11_000))

    mend_movie.enqueue(movie)
    drain("media")

    with media.open(name) as still:
        assert read_number(still.read()) == 277
