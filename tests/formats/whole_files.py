"""Readers that hold a whole file, which only tests can afford or need."""

import polars as pl

from formats.annotations import Annotations
from formats.ava import detection_batches


def read_detections(path):
    return Annotations(pl.concat(detection_batches(path)))
