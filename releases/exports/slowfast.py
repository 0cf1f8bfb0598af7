"""A bundle for SlowFast, which takes only whole seconds and at most 80 classes."""

from collections.abc import Iterator

import polars as pl

from formats.ava import write_detections
from releases.exports.bundles import AVA_CLASSES, Bundle, Trainer
from releases.exports.catalogue import File
from releases.exports.stretches import FIRST_SECOND, FPS


def _address(bundle: Bundle) -> tuple[pl.Expr, pl.Expr]:
    """Keyframes n frames past a whole second go to a video NAME+n: the same files, from the nth on."""
    lead = pl.col("frame") % FPS
    video_id = pl.when(lead == 0).then("stretch").otherwise(pl.format("{}+{}", "stretch", lead))
    return video_id, FIRST_SECOND + pl.col("frame") // FPS


TRAINER = Trainer("SlowFast", AVA_CLASSES, _address, "{stretch}/{stretch}_{number:06d}.jpg", first_frame=0)


def files(bundle: Bundle) -> Iterator[File]:
    yield File("config.yaml", bundle.rendered("slowfast.yaml.txt"))
    for split in bundle.splits:
        yield File(f"annotations/{split}_boxes.csv", write_detections(bundle.boxes(split)))
        yield File(f"frame_lists/{split}.csv", _frame_list(bundle, split))


def _frame_list(bundle: Bundle, split: str) -> Iterator[bytes]:
    yield b"original_vido_id video_id frame_id path labels\n"  # SlowFast's own spelling
    index = 0
    for stretch in bundle.stretches:
        if stretch.movie.split != split:
            continue
        paths = [TRAINER.frame_path(stretch, frame) for frame in range(stretch.length)]
        for lead in sorted({frame % FPS for frame in stretch.by_frame()}):
            video_id = f"{stretch.name}+{lead}" if lead else stretch.name
            rows = (f'{video_id} {index} {place} {path} ""\n' for place, path in enumerate(paths[lead:]))
            yield "".join(rows).encode()
            index += 1
