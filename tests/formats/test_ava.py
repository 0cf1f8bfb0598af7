import csv
import io

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formats import ava
from formats.annotations import SCHEMA
from formats.spreadsheet import write_spreadsheet
from tests.formats.whole_files import read_detections

BOX = (0.1, 0.25, 0.5, 1.0)
ROWS = pl.DataFrame(
    [
        ("a", 2000, *BOX, 12, 0, 0.123456789),
        ("a", 2500, -0.0, *BOX[1:], None, 1, 1.0),
        ("a", 13006, None, None, None, None, None, None, None),
    ],
    SCHEMA,
    orient="row",
)


def written(writer, rows):
    return b"".join(writer(rows.iter_slices(2)))


@pytest.mark.parametrize(
    ("writer", "expected"),
    [
        (ava.write_ava, "a,0002,0.100,0.250,0.500,1.000,12,0\n"),
        (ava.write_kinetics, "a,2.000000,0.100,0.250,0.500,1.000,12\na,13.006000\n"),
        (ava.write_boxes, "a,0002,0.100,0.250,0.500,1.000,,0\na,2.500000,0.000,0.250,0.500,1.000,,1\n"),
        (
            ava.write_detections,
            "a,0002,0.100,0.250,0.500,1.000,12,0.123456789\na,2.500000,0.000,0.250,0.500,1.000,,1.0\n",
        ),
        (ava.write_exclusions, "a,0002\na,2.500000\na,13.006000\n"),
    ],
)
def test_each_kind_of_file_is_written_as_other_tools_expect(writer, expected):
    assert written(writer, ROWS).decode() == expected


corners = st.lists(st.floats(0, 1), min_size=2, max_size=2).map(sorted)
labels = st.tuples(
    st.sampled_from(["007", "-a", "a, b", 'say "hi"', "日本", "1e5", "a;b", "total", "video"]),
    st.integers(0, 10**7) | st.integers(0, 99).map(lambda second: second * 1000),
    corners,
    corners,
    st.integers(0, 80),
    st.floats(0, 1),
)


@pytest.mark.parametrize(
    ("writer", "reader"),
    [
        (ava.write_ava, ava.read_ava),
        (ava.write_kinetics, ava.read_ava),
        (ava.write_detections, read_detections),
    ],
)
@settings(max_examples=40)
@given(st.lists(labels, max_size=6))
def test_writing_what_was_read_gives_the_same_bytes(tmp_path_factory, writer, reader, drawn):
    rows = [
        (video, time, xs[0], ys[0], xs[1], ys[1], action, person, score)
        for person, (video, time, xs, ys, action, score) in enumerate(drawn)
    ]
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    path.write_bytes(written(writer, pl.DataFrame(rows, SCHEMA, orient="row")))
    assert written(writer, reader(path).rows) == path.read_bytes()


def test_a_keyframe_is_empty_only_if_no_row_gives_it_a_box(saved):
    annotations = ava.read_ava(saved("a,1.000000\na,2.000000\na,2.000000,0.100,0.100,0.500,0.500,3\n"))
    assert annotations.empty_keyframes.rows() == [("a", 1000)]
    batch = pl.concat([annotations.empty_keyframes, annotations.rows], how="diagonal")
    assert written(ava.write_kinetics, batch) == b"a,1.000000\na,2.000000,0.100,0.100,0.500,0.500,3\n"


@pytest.mark.parametrize(
    ("values", "person_ids"),
    [
        (("4", "7"), [4, 7]),
        (("1.0000", "1.0000"), [None, None]),
        (("0.9", "1"), [None, None]),
        (("-1", "2"), [None, 2]),
    ],
)
def test_column_eight_is_a_person_id_only_if_it_can_be(saved, values, person_ids):
    path = saved("a,1,0,0,0.4,1,1,{}\na,1,0.6,0,1,1,1,{}\n".format(*values))
    assert ava.read_ava(path).rows["person_id"].to_list() == person_ids


def test_tracked_boxes_are_read_by_their_header(saved):
    path = saved("video_id,timestamp,x1,y1,x2,y2,score,person_id\na,1,0.1,0.25,0.5,1,0.9,4\n")
    assert ava.read_ava(path).rows.drop("line").rows() == [("a", 1000, *BOX, None, 4, 0.9)]


def test_predicted_boxes_have_no_action_and_a_missing_score_is_null(saved):
    rows = read_detections(saved("a,1,0,0,1,1,,0.9\na,1,0,0,1,1,-1,0.8\na,1,0,0,1,1,5\n")).rows
    assert rows.select("action_id", "score").rows() == [(None, 0.9), (None, 0.8), (5, None)]


def test_real_truth_is_written_back_byte_for_byte(test_data):
    path = test_data / "ava/replay.csv"
    assert b"".join(ava.write_ava(ava.read_ava(path).rows.iter_slices())) == path.read_bytes()


def test_reports_keep_text_from_becoming_formulas():
    row = ["=1+1", " @x", "-a", "\t+1", "a;=b", "plain", -1.5]
    text = b"".join(write_spreadsheet(["=name"], [row])).decode()
    assert list(csv.reader(io.StringIO(text))) == [
        ["'=name"],
        ["'=1+1", "' @x", "'-a", "'\t+1", "a;=b", "plain", "-1.5"],
    ]
    assert '"a;=b"' in text
