"""Large tables are worked through in parts, or refused before they are read."""

import sys

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import BadInput
from formats import memory
from formats.annotations import KEYFRAME, KEYFRAME_SCHEMA, keyframe_parts
from formats.ava import read_ava
from formats.recognise import read_annotations
from tests.formats.samples import SAMPLING

ROW = "hall,902,0.1,0.1,0.5,0.5,1,0\n"


@given(st.lists(st.tuples(st.sampled_from(["b", "a", "é", "B"]), st.integers(0, 3))))
def test_parts_hold_every_row_in_order_and_divide_no_keyframe(keyframes):
    rows = pl.DataFrame(keyframes, KEYFRAME_SCHEMA, orient="row").with_row_index()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("formats.annotations.PART_ROWS", 3)
        parts = list(keyframe_parts(rows))

    assert pl.concat(parts).equals(rows.sort(KEYFRAME, maintain_order=True))
    assert sum(len(set(part.select(KEYFRAME).rows())) for part in parts) == len(set(keyframes))
    assert all(len(set(part.select(KEYFRAME).rows())) <= 3 for part in parts)


@pytest.fixture
def container(tmp_path, monkeypatch):
    """Its limit is on a group above the process's own, and has room for 25,000 rows."""
    (tmp_path / "job/step").mkdir(parents=True)
    (tmp_path / "job/step/memory.max").write_text("max\n")
    (tmp_path / "job/memory.max").write_text(
        f"{memory.BASE_BYTES + 25_000 * (memory.BYTES_PER_LINE + len(ROW))}\n"
    )
    (tmp_path / "cgroup").write_text("0::/job/step\n")
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "SMALL_BYTES", 0)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows states no limit")
def test_a_table_that_would_not_fit_is_refused_with_what_would(saved, container):
    with pytest.raises(BadInput, match=r"file.csv has 25,001 lines, .* enough for 20,000 such lines"):
        read_ava(saved(ROW * 25_001))
    with pytest.raises(BadInput, match="enough for 10,000 such lines"):
        read_annotations(saved("1,5,20,10,80,40,1,1,1\n" * 25_000), SAMPLING)
    assert read_ava(saved(ROW * 25_000)).rows.height == 25_000
