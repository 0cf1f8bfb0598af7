from collections import defaultdict
from pathlib import Path

import click

from movies.windows import parse_window
from tercet.cli import options


@click.command()
@click.argument("video", type=options.FILE)
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@options.interval
@click.option("--window", metavar="15:00-30:00", help="Only keyframes whose 3-second segment fits in this.")
def command(video: Path, folder: Path, interval: float, window: str | None) -> None:
    """Write the stills that annotators would see: 0000.jpg, 0001.jpg, … by second."""
    from tempfile import TemporaryDirectory

    from tqdm import tqdm

    from movies.cutting import CutPlan, stills
    from movies.probing import probe

    plan = CutPlan(interval_ms=round(interval * 1000), window=parse_window(window) if window else None)
    duration_ms = probe(video).duration_ms
    expected = len(plan.keyframes(0, duration_ms)) if duration_ms else None
    folder.mkdir(parents=True, exist_ok=True)
    names: dict[Path, list[str]] = defaultdict(list)
    # A file can fail late, and must not leave a set of stills that looks complete.
    with TemporaryDirectory(dir=folder, prefix=".") as staging:
        for still in tqdm(stills(video, plan), total=expected, unit="keyframe", disable=None, leave=False):
            name = _file_name(still.time_ms, plan.interval_ms)
            Path(staging, name).write_bytes(still.jpeg)
            names[folder / "damaged" if still.damaged else folder].append(name)
        for target, written in names.items():
            target.mkdir(exist_ok=True)
            for name in written:
                Path(staging, name).replace(target / name)
            click.echo(f"Wrote {len(written)} keyframe{'s' * (len(written) != 1)} to {target}", err=True)


def _file_name(time_ms: int, interval_ms: int) -> str:
    seconds, fraction = divmod(time_ms, 1000)
    return f"{seconds:04}.{fraction:03}.jpg" if interval_ms % 1000 else f"{seconds:04}.jpg"
