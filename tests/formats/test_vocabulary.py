import subprocess
import sys

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import BadInput
from formats.label_lists import class_names, is_vocabulary, read_vocabulary
from formats.labelmap import Label, write_label_map
from tests.formats.samples import LABEL_MAP

STAND, TALK = "stand", "talk to (self, a person)"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (LABEL_MAP, [(12, STAND, "pose")]),
        ("# ours\r\nitem{id:3,name:'caf\\303\\251 # 2'} # done", [(3, "café # 2", None)]),
        (f"{STAND}\n\n# later\n{TALK}\n", [(1, STAND, None), (2, TALK, None)]),
        (f"[Pose]\n{STAND}\nSpeech:\n{TALK}\n", [(1, STAND, "pose"), (2, TALK, "Speech")]),
        (f"7: {STAND}\n9: {TALK}\n", [(7, STAND, None), (9, TALK, None)]),
        (f"Name\n{STAND}\n", [(1, STAND, None)]),
        ('{"stand": 0, "sit": 4}', [(1, STAND, None), (5, "sit", None)]),  # SlowFast counts from 0
        ('{"stand": 1, "sit": 4}', [(1, STAND, None), (4, "sit", None)]),
        ('{\n "3": "stand"\n}', [(3, STAND, None)]),
        ('```json\n["stand", "cafe\\u0301"]\n```', [(1, STAND, None), (2, "café", None)]),
        ('[{"id": 7, "name": "stand", "group": "Pose", "colour": "red"}]', [(7, STAND, "pose")]),
        ('item { name: "none" } item { name: "stand" id: 1 }', [(0, "none", None), (1, STAND, None)]),
        ('item: [{name: "stand", id: 2}, {id: 3, name: "\\U0001F44B"}]', [(2, STAND, None), (3, "👋", None)]),
        (
            'item { name: "/m/01" id: 1 display_name: "stand" up: 1 up: 2 keypoints { id: 0 label: "}" } }',
            [(1, STAND, None)],
        ),
        ("```csv\nname,id\nstand,4\n```\n", [(4, STAND, None)]),
        ("name,notes\nstand,upright\n", [(1, STAND, None)]),
        ('{"stand": "0"}', [(1, STAND, None)]),
        ("stand: 4\nsit = 2\n", [(4, STAND, None), (2, "sit", None)]),
        ("pain: 1\npain: 2\n", [(1, "pain: 1", None), (2, "pain: 2", None)]),
        ("0 stand\n1 sit\n", [(0, STAND, None), (1, "sit", None)]),
        ("2 people talk\n3 people talk\n", [(1, "2 people talk", None), (2, "3 people talk", None)]),
        ("stand\ntalk, action\nsit\n", [(1, STAND, None), (2, "talk, action", None), (3, "sit", None)]),
        ("```\n**Pose:**\n- stand\n•\tsit\n---\n```", [(1, STAND, "pose"), (2, "sit", "pose")]),
        ("* [ ] stand\n5) `sit`\n", [(1, STAND, None), (5, "sit", None)]),
        (f"{STAND}\nlabel\n", [(1, STAND, None), (2, "label", None)]),
        (
            f"Our actions\nID;Action;Group\n;{STAND};PERSON_MOVEMENT\n1;{TALK};Person person\n",
            [(2, STAND, "pose"), (1, TALK, "person-person")],
        ),
    ],
)
def test_a_vocabulary_is_read_in_each_of_its_forms(saved, content, expected):
    assert read_vocabulary(saved(content)) == [Label(*fields) for fields in expected]
    assert is_vocabulary(saved(content), content.replace("\r\n", "\n"))


def test_a_list_keeps_lines_that_only_look_like_a_header_or_a_comment(saved):
    labels = read_vocabulary(saved("label\n#1 priority\n# later\n-ve test\n", "The list"))
    assert [label.name for label in labels] == ["label", "#1 priority", "-ve test"]
    assert read_vocabulary(saved("label\nsit\n", "column.csv")) == [Label(1, "sit")]


@pytest.mark.parametrize("content", ['{"walk": 0, "sit": 1}', "walk\nsit\n"])
def test_names_without_ids_count_from_where_the_labels_do(saved, content):
    assert class_names(saved(content), pl.Series([1, 2])) == {1: "walk", 2: "sit"}
    assert class_names(saved(content), pl.Series([0, 1])) == {0: "walk", 1: "sit"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "hall,0902\n"),
        ("a.csv", "hall 902 0.1 0.1 0.5 0.5 1 0\n"),
        ("a.csv", "video,time,x1,y1,x2,y2,label\nhall,1,0.1,0.1,0.5,0.5,1\n"),
        ("a.txt", "902\n903\n"),
        ("a.txt", "hall.mp4\nyard.mp4\n"),
        ("trainlist.txt", "hall\nyard\n"),
        ("README.txt", "Our boxes\n"),
        ("a.json", '{"project": {"pid": 1}}'),
        ("a.json", '[{"id": 1, "name": "hall", "boxes": []}]'),
    ],
)
def test_other_files_are_no_vocabulary(saved, name, content):
    assert not is_vocabulary(saved(content, name), content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "names no actions"),
        ("sit\nstand\nSit\n", "line 3: 'Sit' is already on line 1"),
        ("sit down\nSit\u00a0down\n", "line 2: 'Sit down' is already on line 1"),
        ('{"sit": 0, "sit": 1}', "'sit' is already in the file"),
        ('{"sit": 0,\n"stand" 1}', "line 2: this is not valid JSON"),
        ('// ours\n{"sit": 0}', "line 1: this is not valid JSON"),
        ("['sit', 'stand']", "line 1: this is not valid JSON"),
        ("sit, stand, walk", "Put each on a line of its own"),
        ('{"sit": [0]}', "is JSON, but not"),
        ('{"sit": false}', "is JSON, but not"),
        ("name,id\nsit,1\nstand,1\n", "line 3: the id 1 is already 'sit'"),
        ("sit,pose\nstand,pose\n", "line 1: this looks like a table"),
        (LABEL_MAP + 'item { name: "sit" id: 12 }', "line 6: the id 12 is already 'stand'"),
        (LABEL_MAP + 'item { name: "sit" }', "line 6: a label needs a name and an id"),
        (LABEL_MAP + 'item { name: "sit" id: one }', "line 6: the id 'one'"),
        (LABEL_MAP[:-2], "line 1: .* closing brace"),
        ('item {\n name: "sit\n id: 1 }', "line 2: expected a field"),
    ],
)
def test_a_faulty_vocabulary_is_refused_at_its_line(saved, content, message):
    with pytest.raises(BadInput, match=message):
        read_vocabulary(saved(content))


@given(
    st.text("ab \"'\\\n{}#:é日0", min_size=1).map(str.strip).filter(bool),
    st.sampled_from(["pose", "my own", None]),
)
def test_any_name_survives_both_kinds_of_label_map(tmp_path_factory, name, group):
    path = tmp_path_factory.getbasetemp() / "map.pbtxt"
    for kind, kept_group in (("label", group), ("item", None)):
        path.write_bytes(write_label_map([Label(4, name, group)], kind))
        assert read_vocabulary(path) == [Label(4, name, kept_group)]
        assert path.read_bytes().split(b"\n")[1].count(b'"') == 2


def test_avas_own_label_map_is_written_back_the_same(test_data):
    path = test_data / "ava/ava_action_list_v2.2.pbtxt"
    assert write_label_map(read_vocabulary(path), "label").strip() == path.read_bytes().strip()


def test_a_list_of_names_is_read_without_loading_polars(saved):
    code = (
        "import sys, pathlib, formats.label_lists as v;"
        "print(len(v.read_vocabulary(pathlib.Path(sys.argv[1]))), 'polars' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, saved("sit\n")], text=True) == "1 False\n"
