import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from formats.errors import BadInput
from formats.labelmap import Label, read_label_map, write_label_map
from formats.vocabulary import read_vocabulary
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
        (f"{STAND}\nlabel\n", [(1, STAND, None), (2, "label", None)]),
        (
            f"Our actions\nID;Action;Group\n;{STAND};PERSON_MOVEMENT\n1;{TALK};Person person\n",
            [(2, STAND, "pose"), (1, TALK, "person-person")],
        ),
    ],
)
def test_a_vocabulary_is_read_in_each_of_its_forms(saved, content, expected):
    assert read_vocabulary(saved(content)) == [Label(*fields) for fields in expected]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "names no actions"),
        ("sit\nstand\nSit\n", "line 3: 'Sit' is already on line 1"),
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
        assert read_label_map(path) == [Label(4, name, kept_group)]
        assert path.read_bytes().split(b"\n")[1].count(b'"') == 2


def test_avas_own_label_map_is_written_back_the_same(test_data):
    path = test_data / "ava/ava_action_list_v2.2.pbtxt"
    assert write_label_map(read_label_map(path), "label").strip() == path.read_bytes().strip()


def test_a_list_of_names_is_read_without_loading_polars(saved):
    code = (
        "import sys, pathlib, formats.vocabulary as v;"
        "print(len(v.read_vocabulary(pathlib.Path(sys.argv[1]))), 'polars' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, saved("sit\n")], text=True) == "1 False\n"
