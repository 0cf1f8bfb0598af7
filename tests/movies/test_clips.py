import base64
import io
import shutil
from fractions import Fraction

import av
import numpy as np
import pytest

from movies.clips import clip, proxy_frames
from movies.cutting import CutPlan, cut
from movies.decoding import frames
from tests.support.videos import beep_times_ms, make_video, read_jpeg, read_number

NTSC = Fraction(30000, 1001)

SEEK_AND_DRAW = """async ([source, timesMs]) => {
  const video = document.body.appendChild(document.createElement("video"));
  const event = (name) => new Promise((resolve, reject) => {
    video.addEventListener(name, resolve, {once: true});
    setTimeout(() => reject(new Error(`no ${name}: ${video.error?.message}`)), 60000);
  });
  video.src = source;
  await event("loadeddata");
  const canvas = Object.assign(document.createElement("canvas"), {width: 160, height: 96});
  const pictures = [];
  for (const timeMs of timesMs) {
    video.currentTime = timeMs / 1000;
    await event("seeked");
    canvas.getContext("2d").drawImage(video, 0, 0);
    pictures.push(canvas.toDataURL("image/jpeg").split(",")[1]);
  }
  const bytes = await (await fetch(source)).arrayBuffer();
  const sound = (await new OfflineAudioContext(1, 1, 32000).decodeAudioData(bytes)).getChannelData(0);
  return [video.duration, pictures, sound.findIndex((sample) => Math.abs(sample) > 0.2) / 32];
}"""


def proxies(path):
    return [(part.start_ms, io.BytesIO(part.proxy)) for part in cut(path, CutPlan())]


def on_screen(time_ms):
    return int(time_ms * NTSC / 1000)


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    return proxies(make_video(tmp_path_factory.mktemp("clips") / "a.mp4", 23.023, NTSC, sound=True))


@pytest.mark.parametrize(
    ("start_ms", "end_ms"), [(0, 1500), (8500, 11_500), (500, 22_500), (20_500, 24_500), (10_777, 11_234)]
)
def test_a_clip_shows_the_movie_to_the_millisecond(parts, start_ms, end_ms):
    shown = [
        number
        for frame in frames(io.BytesIO(clip(parts, start_ms, end_ms)))
        for number in [read_number(frame.rgb())] * (frame.end_ms - frame.time_ms)
    ]
    assert shown == [on_screen(time_ms) for time_ms in range(start_ms, min(end_ms, 23_023))]


def test_sound_stays_in_sync_across_parts(parts):
    assert beep_times_ms(clip(parts, 8500, 21_500)) == pytest.approx(list(range(500, 13_000, 1000)), abs=2)


def test_sound_has_no_gap_where_parts_join(parts):
    with av.open(io.BytesIO(clip(parts, 9500, 10_500))) as container:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    beep = samples[505 * 32 : 595 * 32].reshape(-1, 3 * 32)
    assert np.abs(beep).max(axis=1) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(("name", "codec"), [("a.ts", "mp2"), ("a.mkv", "flac"), ("a.avi", "pcm_s16le")])
def test_sound_is_in_sync_whatever_the_container(tmp_path, name, codec):
    path = make_video(tmp_path / name, 4, sound=codec, start_s=0 if name == "a.avi" else 7)
    assert beep_times_ms(clip(proxies(path), 500, 3500)) == pytest.approx([500, 1500, 2500], abs=15)


def test_a_clip_has_its_index_first_and_no_sound_if_the_movie_has_none(tmp_path):
    mp4 = clip(proxies(make_video(tmp_path / "a.mp4", 1)), 0, 1500)
    assert mp4.index(b"moov") < mp4.index(b"mdat")
    with av.open(io.BytesIO(mp4)) as container:
        assert [stream.codec_context.name for stream in container.streams] == ["h264"]


def test_proxy_frames_are_in_movie_time(parts):
    shown = [(frame.time_ms, read_number(frame.rgb())) for frame in proxy_frames(parts, 9950, 10_050)]
    assert shown == [(9944, 298), (9977, 299), (10_000, 299), (10_010, 300), (10_044, 301)]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_chromium_shows_the_same_frames_and_plays_the_sound_on_time(parts):
    from playwright.sync_api import sync_playwright

    start_ms, times_ms = 8500, [1500, 0, 1509, 1510, 500, 11_500, 12_500, 2500]
    source = "data:video/mp4;base64," + base64.b64encode(clip(parts, start_ms, 21_500)).decode()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        duration, pictures, first_beep_ms = page.evaluate(SEEK_AND_DRAW, [source, times_ms])
    shown = [read_number(read_jpeg(base64.b64decode(picture))) for picture in pictures]
    assert shown == [on_screen(start_ms + time_ms) for time_ms in times_ms]
    assert duration == pytest.approx(13, abs=0.001)
    assert first_beep_ms == pytest.approx(500, abs=3)
