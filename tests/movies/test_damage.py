import av
import pytest
from click.testing import CliRunner
from django.urls import reverse

from movies.cutting import CutPlan, cut
from movies.decoding import frames
from tercet.cli import main
from tests.support.scenes import cut_movie, place_people
from tests.support.videos import make_video, read_number

X264 = {"options": {"preset": "veryfast", "g": "20", "x264-params": "scenecut=0"}}


def glitched(path, seconds, lost, **settings):
    """Overwrites the packets with these numbers."""
    content = bytearray(make_video(path, seconds, **settings).read_bytes())
    with av.open(str(path)) as container:
        packets = [(packet.pos, bytes(packet)) for packet in container.demux(video=0) if packet.size]
    for position, packet in (packets[number] for number in lost):
        start = content.index(packet, position)
        content[start : start + len(packet)] = b"\xff" * len(packet)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize(
    ("name", "lost", "settings", "damaged_s"),
    [
        ("a.mp4", [25], X264, [3]),
        ("threads.mp4", [25], {**X264, "size": (1296, 720)}, [3]),
        ("i_frame.mkv", [20], X264, [2, 3]),
        ("near_the_end.mp4", [49], X264, []),
        ("near_the_start.avi", [1], X264, [0, 1]),
        ("mpeg4.avi", [30], {"codec": "mpeg4", "options": {"g": "20"}}, [3]),
        ("mjpeg.avi", range(18, 23), {"codec": "mjpeg", "pix_fmt": "yuvj420p"}, [2]),
    ],
)
def test_cutting_goes_on_past_a_glitch_and_only_right_stills_pass(tmp_path, name, lost, settings, damaged_s):
    [part] = cut(glitched(tmp_path / name, 5, lost, **settings), CutPlan())
    assert [still.time_ms // 1000 for still in part.stills if still.damaged] == damaged_s
    sound = {still.time_ms: read_number(still.jpeg) for still in part.stills if not still.damaged}
    assert sound == {1000 * second: 10 * second for second in range(5) if second not in damaged_s}


@pytest.mark.parametrize("lost", [80, 81, 100, 105])
def test_a_resumed_cut_finds_the_same_damage(tmp_path, lost):
    path = glitched(tmp_path / "a.mp4", 13, [lost], **X264)
    [_, unbroken], [resumed] = cut(path, CutPlan()), cut(path, CutPlan(), first_part=1)
    assert resumed.stills == unbroken.stills


def test_a_transport_stream_is_read_on_past_a_long_run_of_junk(tmp_path):
    whole = make_video(tmp_path / "a.ts", 20, **X264).read_bytes()
    middle = len(whole) * 3 // 4 // 188 * 188
    (tmp_path / "a.ts").write_bytes(whole[:middle] + bytes(188 * 1000) + whole[middle:])
    *_, last = frames(tmp_path / "a.ts")
    assert (last.time_ms, read_number(last.rgb())) == (19_900, 199)


def test_the_keyframes_command_sets_damaged_stills_apart(tmp_path):
    video = glitched(tmp_path / "a.mp4", 5, [25], **X264)
    result = CliRunner().invoke(main, ["keyframes", str(video), str(tmp_path / "out")])
    assert result.exit_code == 0
    assert sorted(path.stem for path in tmp_path.glob("out/*.jpg")) == ["0000", "0001", "0002", "0004"]
    assert [path.stem for path in tmp_path.glob("out/damaged/*")] == ["0003"]
    assert f"Wrote 1 keyframe to {tmp_path / 'out' / 'damaged'}" in result.stderr


def test_a_damaged_keyframe_is_asked_of_nobody_until_an_admin_puts_it_back(project, cast, tmp_path):
    movie = place_people(cut_movie(project, glitched(tmp_path / "a.mp4", 5, [25], **X264)), stage="boxes")

    def asked():
        return set(movie.rounds.exclude(rank=None).values_list("time_ms", flat=True))

    assert movie.fully_cut
    assert asked() == {0, 1000, 2000, 4000}
    page = reverse("quality-flagged", args=[project.slug])
    assert "The video is damaged here" in cast.admin.client.get(page).text
    cast.admin.client.post(page, {"keyframe": movie.keyframes.get(time_ms=3000).pk, "decision": "open"})
    assert 3000 in asked()
