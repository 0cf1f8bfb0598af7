"""Baselines measured in the same run: the plainest way to do the heart of each job, in CPU seconds."""

import csv
import hashlib
import shutil
import sqlite3
import tarfile
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import av
from django.conf import settings
from django.db import connections

from benchmarks.doors.lab import Lab
from benchmarks.doors.timings import Baseline
from benchmarks.evaluate import measure
from benchmarks.exchange import bare_insert_cpu_s
from benchmarks.ingest import cpu_seconds, one_pass

BARE_DJANGO = """
import django
from django.conf import settings
settings.configure(
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
)
django.setup()
django.db.connection.cursor()
"""
GROUND_TRUTH = ["movies_keyframe", "detection_box", "consensus_truth"]


@dataclass(frozen=True)
class Floors:
    django: Baseline
    polars: Baseline
    truth: Baseline
    answers: Baseline
    insert: Baseline
    truth_file: Baseline
    detections_file: Baseline
    decode: Baseline
    one_pass: Baseline
    copy: Baseline
    tar: Baseline
    untar: Baseline


def floors_of(lab: Lab) -> Floors:
    connections.close_all()  # closing the database's file, as tarfile will, drops this process's locks on it
    database, archive = Path(settings.DATABASES["default"]["NAME"]), lab.file("floor.tar")

    def start(name: str, code: str) -> Baseline:
        return Baseline(name, min(measure(lab.folder, "-c", code)[1]["cpu_s"] for _ in range(2)))

    def select(*tables: str) -> None:
        with closing(sqlite3.connect(database)) as connection:
            for table in tables:
                deque(connection.execute(f"SELECT * FROM {table}"), 0)

    def parse(name: str) -> None:
        with lab.file(name).open(newline="") as file:
            deque(csv.reader(file), 0)

    def decode() -> None:
        with av.open(str(lab.file("video.mp4"))) as container:
            deque(container.decode(video=0), 0)

    def copy() -> None:
        hashlib.sha256(shutil.copy(lab.file("video.mp4"), lab.file("floor.mp4")).read_bytes())

    def tar() -> None:
        with tarfile.open(archive, "w", dereference=True) as packed:
            packed.add(database, "database")
            packed.add(settings.MEDIA_ROOT, "media")

    def untar() -> None:
        with tarfile.open(archive) as packed:
            packed.extraction_filter = lambda member, path: member  # it is our own
            packed.extractall(lab.file("floor"))

    floors = Floors(
        django=start("bare Django", BARE_DJANGO),
        polars=start("importing polars and NumPy", "import numpy, polars"),
        truth=_timed("selecting the labels", lambda: select(*GROUND_TRUTH)),
        answers=_timed("selecting labels and answers", lambda: select(*GROUND_TRUTH, "annotation_answer")),
        insert=Baseline("a bare insert", bare_insert_cpu_s(lab.file("labels.csv"), lab.file("floor.db"))),
        truth_file=_timed("csv.reader", lambda: parse("truth.csv")),
        detections_file=_timed("csv.reader", lambda: parse("detections.csv")),
        decode=_timed("decoding", decode),
        one_pass=Baseline("ffmpeg in one pass", cpu_seconds(lambda: one_pass(lab.file("video.mp4")))),
        copy=_timed("copying", copy),
        tar=_timed("tarfile", tar),
        untar=_timed("tarfile", untar),
    )
    archive.unlink()
    shutil.rmtree(lab.file("floor"))
    return floors


def _timed(name: str, work: Callable[[], object]) -> Baseline:
    began = time.process_time()
    work()
    return Baseline(name, time.process_time() - began)
