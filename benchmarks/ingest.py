"""The CPU time of cutting a movie, against one ffmpeg call per segment and against decoding alone."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import click

from movies.cutting import STILL_LONG_SIDE, CutPlan, cut
from movies.decoding import Video
from movies.video import proxies, sound

DEFAULT_VIDEO = "tracks/MOT16-09/MOT16-09.mp4"


def cpu_seconds(work: Callable[[], object]) -> float:
    """Of this process and its children."""
    before = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - before


def decode_alone(path: Path) -> None:
    with av.open(str(path)) as container:
        container.streams.video[0].codec_context.thread_count = 1
        for _ in container.decode(video=0):
            pass


def cut_once(path: Path, folder: Path) -> None:
    for part in cut(path, CutPlan()):
        (folder / f"{part.index}.mp4").write_bytes(part.proxy)
        for still in part.stills:
            (folder / f"{still.time_ms}.jpg").write_bytes(still.jpeg)


def ffmpeg_settings(path: Path) -> tuple[str, str]:
    """For a proxy and for a still like Tercet's, on one thread, which costs the least CPU."""
    layout = Video(path).layout
    proxy_size, still_size = proxies.proxy_size(layout), layout.fitted(long_side=STILL_LONG_SIDE)
    encoder = " ".join(f"-{name} {value}" for name, value in proxies.X264.items())
    return (
        f"-vf scale={proxy_size[0]}:{proxy_size[1]}:flags=bilinear -pix_fmt yuv420p -c:v libx264 {encoder} "
        f"-threads 1 -ac 1 -ar {sound.RATE} -b:a {sound.BIT_RATE} -aac_coder fast",
        f"scale={still_size[0]}:{still_size[1]} -q:v 3 -threads 1",
    )


def ffmpeg(before: str, path: Path, after: str, folder: Path) -> None:
    start = f"ffmpeg -nostdin -v error -filter_threads 1 -threads 1 {before} -i"
    subprocess.run([*start.split(), str(path.resolve()), *after.split()], cwd=folder, check=True)


def call_per_segment(path: Path, keyframes_ms: list[int], folder: Path) -> None:
    """Each call seeks and writes its segment and its still."""
    (proxy, still), half_ms = ffmpeg_settings(path), CutPlan().segment_ms // 2
    for time_ms in keyframes_ms:
        start_ms = max(0, time_ms - half_ms)
        keyframe = f"-vf trim=start={time_ms - start_ms}ms,{still} -frames:v 1 {time_ms}.jpg"
        outputs = f"{proxy} {time_ms}.mp4 {keyframe}"
        ffmpeg(f"-ss {start_ms}ms -t {time_ms + half_ms - start_ms}ms", path, outputs, folder)


def one_pass(path: Path) -> None:
    """One proxy, and a still every second."""
    proxy, still = ffmpeg_settings(path)
    with TemporaryDirectory() as folder:
        ffmpeg("", path, f"{proxy} proxy.mp4 -vf fps=1,{still} %d.jpg", Path(folder))


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.iterdir()) / 1e6


def measure(path: Path) -> dict[str, float]:
    with TemporaryDirectory() as our_name, TemporaryDirectory() as their_name:
        ours, theirs = Path(our_name), Path(their_name)
        decoding = cpu_seconds(lambda: decode_alone(path))
        cutting = cpu_seconds(lambda: cut_once(path, ours))
        keyframes_ms = sorted(int(still.stem) for still in ours.glob("*.jpg"))
        per_segment = cpu_seconds(lambda: call_per_segment(path, keyframes_ms, theirs))
        return {
            "keyframes": len(keyframes_ms),
            "tercet_cpu_s": cutting,
            "ffmpeg_per_segment_cpu_s": per_segment,
            "decoding_alone_cpu_s": decoding,
            "ratio_to_ffmpeg_per_segment": cutting / per_segment,
            "ratio_to_decoding_alone": cutting / decoding,
            "tercet_mb": megabytes(ours),
            "ffmpeg_per_segment_mb": megabytes(theirs),
        }


@click.command(help=__doc__)
@click.argument("video", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True)
def main(video: Path | None, as_json: bool) -> None:
    if not shutil.which("ffmpeg"):
        raise click.ClickException("The baseline needs the ffmpeg program.")
    if not video and "TERCET_TEST_DATA" not in os.environ:
        raise click.ClickException("Name a video, or set TERCET_TEST_DATA.")
    figures = measure(video or Path(os.environ["TERCET_TEST_DATA"], DEFAULT_VIDEO))
    figures = {name: round(value, 3) for name, value in figures.items()}
    click.echo(
        json.dumps(figures) if as_json else "\n".join(f"{name:30}{value}" for name, value in figures.items())
    )


if __name__ == "__main__":
    main()
