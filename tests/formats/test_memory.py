"""A small file cannot stand for any amount of memory."""

import pytest

from core.errors import BadInput
from formats.recognise import read_annotations
from tests.formats.samples import CVAT, SAMPLING, people, tube_pickle, via

WAVING = via((1, {"1": "0,1"}))
LONG = "w" * 256


def test_a_choice_that_is_repeated_makes_one_row(saved, monkeypatch):
    monkeypatch.setattr("formats.keyframe_boxes.MAX_BOXES", 2)
    annotations = read_annotations(saved(via((1, {"1": "0, 1," * 100}))), SAMPLING)
    assert [row[3] for row in people(annotations)] == ["stand", "wave"]


@pytest.mark.parametrize(
    "content",
    [WAVING.replace("wave", LONG), WAVING.replace("hall", LONG), CVAT.replace("wave", LONG)],
    ids=len,
)
def test_a_name_that_every_row_would_repeat_cannot_be_long(saved, content):
    with pytest.raises(BadInput, match="is over 255 characters"):
        read_annotations(saved(content), SAMPLING)


@pytest.mark.parametrize(
    ("limit", "value", "content", "message"),
    [
        ("text.MAX_BRACKETS", 10, WAVING[:-1], "more than 10 lists and objects"),  # before it is parsed
        ("keyframe_boxes.MAX_BOXES", 1, WAVING, "boxes or labels"),
        ("keyframe_boxes.MAX_BOXES", 3, CVAT, "boxes or labels"),
        ("action_tubes.MAX_BOXES", 10, tube_pickle(), "boxes or labels"),
        ("safe_xml.MAX_HELD_ATTRIBUTES", 5, CVAT, "more than 5 attributes in one element"),
        ("safe_xml.MAX_HELD_MEGABYTES", 1e-4, CVAT, "MB in one element"),
        ("safe_xml.MAX_TAG_MEGABYTES", 1e-4, f'<a><b c="{LONG}', "MB in one tag"),
        ("safe_xml.MAX_NAMES", 5, CVAT, "more than 5 different names"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_would_outgrow_its_file_is_refused(saved, monkeypatch, limit, value, content, message):
    monkeypatch.setattr(f"formats.{limit}", value)
    with pytest.raises(BadInput, match=message):
        read_annotations(saved(content), SAMPLING)
