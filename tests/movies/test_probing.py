import os
import wave
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from av.stream import Disposition

from core.errors import BadInput
from movies.probing import VideoInfo, probe
from tests.support.videos import make_video, numbered_picture


def test_a_video_is_described(tmp_path):
    path = make_video(tmp_path / "a.mp4", 2.002, Fraction(30000, 1001), sound=True)
    assert probe(path) == VideoInfo(160, 96, pytest.approx(29.97, abs=0.001), 2002)


def test_tags_in_another_encoding_do_not_matter(tmp_path):
    path = make_video(
        tmp_path / "a.mp4", 1, prepare=lambda stream: stream.metadata.update(handler_name="cafe")
    )
    content = path.read_bytes()
    assert b"cafe" in content and b"isom" in content
    path.write_bytes(content.replace(b"cafe", b"caf\xe9").replace(b"isom", b"is\xf6m"))
    assert probe(path).duration_ms == 1000


@pytest.mark.parametrize("name", ["café crème 50%d.mp4", "concat:a|b.mp4", "-i.jpg", "no suffix"])
def test_the_name_does_not_matter(tmp_path, name):
    assert probe(make_video(tmp_path / "a.mp4", 1).rename(tmp_path / name)).duration_ms == 1000


def test_a_late_start_does_not_count_toward_the_duration(tmp_path):
    assert probe(make_video(tmp_path / "a.mkv", 2, start_s=5)).duration_ms == 2000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"some notes\n" * 500, "not a video"),
        (np.random.default_rng(0).bytes(50_000), "not a video"),
        *[(cv2.imencode(kind, numbered_picture(1))[1].tobytes(), "not a video") for kind in (".jpg", ".png")],
    ],
    ids=["empty", "text", "noise", "jpeg", "png"],
)
def test_other_files_are_refused(tmp_path, content, message):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(BadInput, match=message):
        probe(tmp_path / "a.mp4")


@pytest.mark.parametrize("suffix", [".mp4", ".m3u8", ".ffconcat"])
@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile secret.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "playlist"],
)
def test_a_reference_to_another_file_is_refused(tmp_path, text, suffix):
    path = tmp_path / f"upload{suffix}"
    path.write_text(text.format(make_video(tmp_path / "secret.ts", 1)))
    with pytest.raises(BadInput, match="not a video"):
        probe(path)


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(BadInput, match="not a file"):
        probe(tmp_path)


def test_sound_alone_has_no_video_stream(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16_000))
    with pytest.raises(BadInput, match="no video stream"):
        probe(tmp_path / "a.wav")


def test_cover_art_is_not_video(tmp_path):
    def as_cover(stream):
        stream.disposition = Disposition.attached_pic

    path = make_video(tmp_path / "a.mp4", 1, 1, sound=True, codec="png", pix_fmt="rgb24", prepare=as_cover)
    with pytest.raises(BadInput, match="no video stream"):
        probe(path)


def test_of_several_streams_the_default_one_is_shown(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as output:
        streams = [output.add_stream("mpeg4", 10, width=width, height=48) for width in (96, 64, 32)]
        streams[1].disposition = Disposition.default
        for stream in streams:
            frame = av.VideoFrame.from_ndarray(numbered_picture(0), "rgb24")
            output.mux(stream.encode(frame) + stream.encode(None))
    assert probe(tmp_path / "a.mkv").width == 64


@pytest.mark.parametrize(
    ("suffix", "codec", "container_options"),
    [
        (".mp4", "libx264", None),
        (".mp4", "libx264", {"movflags": "+faststart"}),
        (".mkv", "libx264", None),
        (".avi", "mpeg4", None),
        (".ts", "libx264", None),
        (".mts", "libx264", {"mpegts_m2ts_mode": "1"}),
        (".flv", "libx264", None),
        (".wmv", "wmv2", None),
    ],
)
def test_a_file_cut_short_is_refused(tmp_path, suffix, codec, container_options):
    path = make_video(tmp_path / f"a{suffix}", 20, codec=codec, container_options=container_options)
    assert probe(path).width == 160
    os.truncate(path, path.stat().st_size * 3 // 4 | 1)
    with pytest.raises(BadInput, match="cut short"):
        probe(path)


@pytest.mark.parametrize("size", [(8400, 16), (8000, 6000)])
def test_too_large_a_picture_is_refused(tmp_path, size):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W%d H%d F25:1 Ip C420\nFRAME\n" % size + bytes(1000))
    with pytest.raises(BadInput, match=f"{size[0]}×{size[1]}. The limit is 8192×4320"):
        probe(tmp_path / "a.y4m")


def test_too_long_a_video_is_refused(tmp_path):
    with pytest.raises(BadInput, match="limit is 48 hours"):
        probe(make_video(tmp_path / "a.mkv", 0, times_ms=[0, 49 * 3_600_000]))
