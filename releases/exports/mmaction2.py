"""A bundle for MMAction2."""

import pickle
import struct
from collections.abc import Iterable, Iterator
from itertools import groupby

import polars as pl

from formats.annotations import BOX
from releases.exports.bundles import Bundle, Trainer
from releases.exports.catalogue import File
from releases.exports.stretches import FIRST_SECOND, FPS

TOP_K = (3, 5)


def _counts_frames(bundle: Bundle) -> bool:
    """Timestamps are whole numbers, so with keyframes between seconds they count frames instead."""
    return any(frame % FPS for stretch in bundle.stretches for frame in stretch.by_frame())


def _address(bundle: Bundle) -> tuple[pl.Expr, pl.Expr]:
    frame = pl.col("frame")
    return pl.col("stretch"), frame if _counts_frames(bundle) else FIRST_SECOND + frame // FPS


# Its sampler adds the first file's number twice, and so looks for frame 0 in the second file.
TRAINER = Trainer("MMAction2", None, _address, "{stretch}/img_{number:05d}.jpg", first_frame=-1)


def files(bundle: Bundle) -> Iterator[File]:
    top_k = tuple(k for k in TOP_K if k <= max(bundle.class_ids.values())) or (1,)
    config = bundle.rendered("mmaction2.py.txt", counts_frames=_counts_frames(bundle), top_k=repr(top_k))
    yield File("config.py", config)
    for split in bundle.splits:
        yield File(f"annotations/{split}_proposals.pkl", _proposals(bundle.boxes(split)))


def _proposals(batches: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    """A pickle of {"video,0902": numpy.array(boxes and scores)}.

    Spelled out, since that streams, and since NumPy 2's own pickles do not load in MMAction2's NumPy 1.
    """
    yield pickle.PROTO + b"\x02" + pickle.EMPTY_DICT
    for batch in batches:
        pieces = []
        rows = batch.select("video_id", pl.col("time_ms") // 1000, *BOX, "score").iter_rows()
        for (video_id, timestamp), people in groupby(rows, lambda row: row[:2]):
            key = f"{video_id},{timestamp:04d}".encode()
            boxes = _list(_list(pickle.BINFLOAT + struct.pack(">d", x) for x in row[2:]) for row in people)
            array = pickle.GLOBAL + b"numpy\narray\n" + boxes + pickle.TUPLE1 + pickle.REDUCE
            pieces.append(pickle.BINUNICODE + struct.pack("<I", len(key)) + key + array + pickle.SETITEM)
        yield b"".join(pieces)
    yield pickle.STOP


def _list(items: Iterable[bytes]) -> bytes:
    return pickle.MARK + b"".join(items) + pickle.LIST
