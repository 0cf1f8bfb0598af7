import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import BadInput
from formats.annotations import SCHEMA
from formats.keyframe_boxes import MovieShape, Sampling
from formats.label_lists import read_vocabulary
from formats.mot import write_mot
from formats.recognise import Format, read_annotations, recognise
from tests.formats import samples
from tests.formats.samples import CVAT, MOT, SAMPLING, SHAPE, people, tube_pickle, via
from tests.formats.whole_files import read_detections

FIRST, LATER = (0.1, 0.1, 0.5, 0.5), (0.2, 0.1, 0.6, 0.5)
FILES = {
    Format.AVA: samples.AVA,
    Format.EXCLUSIONS: "a,0902\n7,0903\n",
    Format.LABEL_MAP: samples.LABEL_MAP,
    Format.MOT: MOT,
    Format.CVAT: CVAT,
    Format.VIA: via((1, {"1": "0,1", "2": "7"}), ("hall_000011.jpg", {})),
    Format.TUBE_PICKLE: tube_pickle(),
    Format.FRAME_TABLE: samples.FRAME_TABLE,
}


def read(path, video_id=None):
    return people(read_annotations(path, SAMPLING, video_id))


@pytest.mark.parametrize("expected", FILES)
def test_a_format_is_recognised_whatever_the_file_is_called(saved, expected):
    assert recognise(saved(FILES[expected], "upload")) == expected


def test_ava_rows_are_clipped_and_deduplicated_with_notes(saved):
    path = saved("a,1,-0.001,0,0.5,1.002,1,0\n" * 2 + "a,1,1,0,1.2,1,1,1\n", "labels.txt")
    annotations = read_annotations(path, SAMPLING)
    assert people(annotations) == [("a", 1000, (0, 0, 0.5, 1), None, 0)]
    assert ["no area" in annotations.notes[0], "1 repeated" in annotations.notes[1]] == [True, True]


def test_mot_keeps_pedestrians_on_keyframes(saved):
    path = saved(MOT + "1,6,20,10,80,40,0,1,1\n1,7,20,10,80,40,1,3,1\n", "hall.txt")
    assert read(path) == [("hall", 0, FIRST, None, 5), ("hall", 1000, LATER, None, 5)]


def test_mot_takes_its_scale_and_name_from_the_sequence(saved):
    saved("[Sequence]\nimWidth=400\nimHeight=200\n", "hall/seqinfo.ini")
    path = saved("1,5,40,20,160,80,1,4.2,7.5,0\n", "hall/gt/gt.txt")
    assert read(path) == [("hall", 0, FIRST, None, 5)]
    assert read(path, "other")[0][0] == "other"


@pytest.mark.parametrize(
    ("fps", "interval_ms", "frame", "times"),
    [
        (30000 / 1001, 1000, 30, [1000]),
        (30000 / 1001, 1000, 31, []),
        (30000 / 1001, 1000, 30001, [1_001_000]),
        (25, 500, 13, [500]),
        (1, 500, 2, [1000, 1500]),
    ],
)
def test_a_keyframe_takes_the_frame_on_screen(saved, fps, interval_ms, frame, times):
    sampling = Sampling(lambda video_id: MovieShape(200, 100, fps), interval_ms)
    annotations = read_annotations(saved(f"{frame},5,20,10,80,40,1,1,1\n"), sampling)
    assert annotations.rows["time_ms"].to_list() == times


def test_mot_is_written_once_for_each_person_and_reads_back_the_same(saved):
    rows = [("a", 0, *FIRST, action, 5, None) for action in (1, 2, 3)] + [
        ("a", 1000, 0.12345, *LATER[1:], 1, 5, None)
    ]
    first = b"".join(write_mot(pl.DataFrame(rows, SCHEMA, orient="row").iter_slices(1), SHAPE))
    assert first == b"1,5,20.00,10.00,80.00,40.00,1,1,1\n11,5,24.69,10.00,95.31,40.00,1,1,1\n"
    assert b"".join(write_mot([read_annotations(saved(first), SAMPLING).rows], SHAPE)) == first


def test_cvat_tracks_are_interpolated_until_they_leave_and_attributes_are_actions(saved):
    assert read(saved(CVAT)) == [
        ("hall", time, box, action, 3)
        for time, box in ((0, FIRST), (1000, LATER))
        for action in ("stand", "wave")
    ]


def test_a_cvat_project_numbers_the_frames_of_its_tasks_in_one_run(saved):
    tasks = "".join(
        f"<task><id>{n}</id><name>{name}.mp4</name><size>25</size></task>" for n, name in enumerate("ab")
    )
    track = (
        '<track id="0" task_id="1" label="run"><box frame="35" xtl="20" ytl="10" xbr="100" ybr="50"/></track>'
    )
    path = saved(f"<annotations><meta><project><tasks>{tasks}</tasks></project></meta>{track}</annotations>")
    assert read(path) == [("b", 1000, FIRST, "run", 0)]


def test_via_takes_the_nearest_pause_within_a_frame_of_a_keyframe(saved):
    annotations = read_annotations(
        saved(via((0.96, {"1": "0,1", "2": "7"}), (1.08, {}), (2.4, {}))), SAMPLING
    )
    assert people(annotations) == [("hall", 1000, FIRST, action, 7) for action in ("stand", "wave")]
    assert "Left out 2" in annotations.notes[0]


@pytest.mark.parametrize("still", ["hall_000031.jpg", "frames\\hall_000011.jpg", "0001.jpg"])
def test_via_stills_are_placed_by_their_names(saved, still):
    assert read(saved(via((still, {"1": "1"})), "hall.json")) == [("hall", 1000, FIRST, "wave", None)]


@pytest.mark.parametrize("protocol", range(6))
def test_tubes_are_read_from_any_pickle_protocol(saved, protocol):
    assert read(saved(tube_pickle(protocol))) == [("hall", time, FIRST, "wave", 0) for time in (0, 1000)]


def test_tubes_are_read_as_python_two_wrote_them(saved):
    box = repr(np.array([1, 40, 20, 200, 100], "<f4").tobytes())[1:].encode()
    array = (
        b"cnumpy.core.multiarray\n_reconstruct\n(cnumpy\nndarray\n(I0\ntS'b'\ntR(I1\n(I1\nI5\nt"
        b"cnumpy\ndtype\n(S'f4'\nI0\nI1\ntR(I3\nS'<'\nNNNI-1\nI-1\nI0\ntbI00\nS" + box + b"\ntb"
    )
    content = b"(dp0\nS'labels'\n(lS'wave'\nasS'resolution'\n(dS'hall'\n(I200\nI400\ntss"
    content += b"S'gttubes'\n(dS'hall'\n(dI0\n(l"
    assert read(saved(content + array + b"asss.")) == [("hall", 0, FIRST, "wave", 0)]


def test_corrected_ucf_tubes_count_from_zero_and_give_sizes(saved):
    tube = {"sf": 10, "ef": 12, "label": 0, "boxes": np.asfortranarray([[160, 24, 160, 96]] * 2, np.uint8)}
    path = saved(pickle.dumps({np.str_("Diving/v_1"): {"annotations": [tube]}}))
    assert read(path) == [("v_1", 1000, (0.5, 0.1, 1, 0.5), "Diving", 0)]


def test_boxes_by_frame_come_from_a_table_or_a_folder(saved, tmp_path):
    saved("3 20 10 100 50\n", "labels/wave/hall/00001.txt")
    saved("3 40 10 120 50\n", "labels/wave/hall/00011.txt")
    expected = [("hall", 0, FIRST, "wave", 0), ("hall", 1000, LATER, "wave", 0)]
    assert read(saved(samples.FRAME_TABLE)) == read(tmp_path / "labels") == expected


def test_movies_that_are_not_known_are_named(saved):
    path = saved(samples.FRAME_TABLE + "yard,1,wave,20,10,100,50\n")
    annotations = read_annotations(path, Sampling({"hall": SHAPE}.get))
    assert (annotations.rows.height, "'yard'" in annotations.notes[0]) == (2, True)
    with pytest.raises(BadInput, match="size and frame rate of its movie, 'hall', 'yard'"):
        read_annotations(path, Sampling({}.get))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no boxes"),
        (MOT.replace("11,5", "-1,5"), "line 3: frames count from 1"),
        (MOT.replace(",20,", ",900,"), "outside the 200×100 picture"),
        (
            samples.FRAME_TABLE.split("\n")[0] + "\nhall,1,wave,0.1,0.1,0.5,0.5",
            "may count frames, or seconds",
        ),
        (CVAT.replace('xtl="40"', 'xtl="left"'), "line 13: xtl should be a number"),
        (
            CVAT.replace('frame="20"', 'frame="999999999"').replace('label="person"', 'label="x"'),
            "far beyond",
        ),
        (CVAT[:-30], "not valid XML"),
        (CVAT.replace("<annotations>", '<!DOCTYPE a [<!ENTITY b "c">]><annotations>'), "line 2: .* DOCTYPE"),
        ("<a>" * 100, "nested more than"),
        ("<annotations><image/></annotations>", "CVAT for video"),
        ('{"a":' * 100_000, "nested too deeply"),
        ('{"file": {}}', "not a project saved by VIA 3"),
        (via(("portrait.jpg", {})), "does not say when"),
        (via((1, {"1": "9"})), "region '0' is incomplete"),
        (pickle.dumps(np.array([{}])), "not numbers or text"),
        (pickle.dumps([1]), "not laid out"),
        (b"PK\x03\x04", "Unpack it"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_imported_says_why(saved, content, message):
    with pytest.raises(BadInput, match=message):
        read(saved(content))


def test_a_pickle_runs_nothing(saved, tmp_path):
    marker = tmp_path / "ran"

    class Payload:
        def __reduce__(self):
            return open, (str(marker), "w")

    with pytest.raises(BadInput, match="asks to run"):
        read(saved(pickle.dumps({"gttubes": Payload()})))
    assert not marker.exists()


pieces = st.binary(max_size=3) | st.sampled_from(
    [text.encode() for text in ["", *'\n\r",;-.0{}[]<>\\ ', "nan", "1e999", "9" * 30, "null", "\\ud800"]]
)


@pytest.mark.parametrize("kind", FILES)
@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.randoms(use_true_random=True), st.integers(0, 4), pieces), min_size=1, max_size=3)
)
def test_damaged_files_raise_nothing_but_bad_input(tmp_path_factory, kind, edits):
    content = bytearray(FILES[kind] if kind == Format.TUBE_PICKLE else FILES[kind].encode())
    for rng, length, piece in edits:
        start = rng.randrange(len(content) + 1)
        content[start : start + length] = piece
    path = tmp_path_factory.getbasetemp() / "edited"
    path.write_bytes(content)
    for reader in (read, read_detections, read_vocabulary):
        try:
            reader(path)
        except BadInput as error:
            assert path.name in str(error)


@pytest.mark.parametrize(
    ("name", "shape", "first"),
    [
        ("tracks/MOT16-09/gt.txt", (1280, 720, 30), ("MOT16-09", 0, (0.135, 0.417, 0.189, 0.659), None, 1)),
        ("jhmdb/boxes.csv", (320, 240, 30), ("clip000", 0, (0.247, 0.258, 0.416, 0.921), "catch", 0)),
        ("custom/cvat_for_video_datumaro.xml", (25, 20, 10), ("t", 1000, (0.12, 0.2, 0.4, 0.25), "II", 0)),
    ],
)
def test_real_files_are_read(test_data, name, shape, first):
    assert (
        people(read_annotations(test_data / name, Sampling(lambda video_id: MovieShape(*shape))))[0] == first
    )
