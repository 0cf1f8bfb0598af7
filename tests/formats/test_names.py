import pytest

from core.names import name_key, near_names
from formats.video_ids import respellings


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Site A", "site a"),
        ("Site A", " Site\u00a0 A\t"),
        ("病棟 1", "病棟\u3000１"),
        ("Café", "CAFE\u0301"),
        ("Straße", "STRASSE"),
        ("ΟΔΟΣ", "οδος"),
        ("ガ", "ｶﾞ"),
        ("ward", "\u200eward\u200b"),
    ],
)
def test_case_spaces_and_unicode_form_make_no_other_name(one, other):
    assert name_key(one) == name_key(other)


@pytest.mark.parametrize(
    ("one", "other"), [("काम", "कीम"), ("ป่า", "ป้า"), ("cafe", "café"), ("a b", "ab"), ("カ", "ガ")]
)
def test_marks_and_word_breaks_make_another_name(one, other):
    assert name_key(one) != name_key(other)


@pytest.mark.parametrize(
    ("given", "near"),
    [
        ("Hall-01", ["hall_1"]),
        ("kitchen_cam_2", []),
        ("kichen cam1", ["kitchen_cam_1"]),
        ("cafe", ["Café"]),
        ("garden", []),
    ],
)
def test_slips_are_near_and_the_next_in_a_series_is_not(given, near):
    assert near_names(given, ["hall_1", "hall_2", "kitchen_cam_1", "Café"]) == near


def test_an_id_is_respelled_only_where_one_name_can_be_meant():
    ids, names = (
        ["HALL 1", "yard", "Ab", "aB", "WARD", "a.mp4"],
        ["hall_1", "yard", "Ab", "Ward", "ward", "a"],
    )
    assert respellings(ids, names) == {"HALL 1": "hall_1"}
