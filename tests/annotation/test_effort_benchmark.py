"""The effort benchmark counts every stage, and its people err as real raters do."""

import json
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest

from benchmarks.annotators import OPEN_FIELD, Habits, Simulated, Simulation, Tracklet
from benchmarks.raters import Raters, f1_with_another
from consensus.ballots import Group
from core.errors import BadInput
from tests.support.scenes import SIT, STAND, TALK, WALK, WATCH

GROUPS = [
    Group("Pose", frozenset({SIT, STAND, WALK}), True, 1),
    Group("Other", frozenset({TALK, WATCH}), False, 3),
]
CAREFUL = Habits(0, 0, 0, 0, 0)
GETS_UP = Tracklet(
    "one", (frozenset({SIT}),) * 3 + (frozenset({STAND, TALK}),) * 3 + (frozenset({STAND}),) * 3
)


def person(habits, sway=0, along_tracklets=True, seed=0):
    return Simulated(Simulation(seed, GROUPS, Counter(), [habits], sway, along_tracklets), 0)


def proposals(annotator):
    return [annotator.propose(GETS_UP, index) for index in range(len(GETS_UP.truth))]


def test_someone_who_is_late_moves_each_change_and_not_the_tracklets_ends():
    late = replace(CAREFUL, late_to_start=1, late_to_end=2)

    assert proposals(person(CAREFUL)) == list(GETS_UP.truth)
    assert proposals(person(late)) == [{SIT}] * 4 + [{STAND, TALK}] * 4 + [{STAND}]


def test_a_missed_change_carries_the_pose_on_along_a_run_but_not_under_paper():
    blind = replace(CAREFUL, missed=1)

    assert len({frozenset(labels) for labels in proposals(person(blind))}) == 1
    assert len({frozenset(labels) for labels in proposals(person(blind, along_tracklets=False))}) > 1


@pytest.mark.parametrize(("sway", "accepted"), [(0, set()), (1, {TALK})])
def test_only_a_swayed_verifier_accepts_a_bout_that_they_missed_or_an_edge_one_off(sway, accepted):
    assert person(replace(CAREFUL, missed=1), sway).verify(GETS_UP, 4, [TALK, WATCH], False) == accepted
    assert person(CAREFUL, sway).verify(GETS_UP, 6, [TALK], False) == accepted
    assert person(CAREFUL, sway).verify(GETS_UP, 7, [TALK], False) == set()


@pytest.mark.parametrize("chances", [(0.5,), (0.75, 0.25), (1, 0.25, 0.75)])
def test_the_range_for_a_majority_holds_its_agreement_with_a_fourth_rater(chances):
    """Each chance has 64 keyframes, on which three raters give the label in exactly the expected ways."""
    views = [
        tuple(frozenset({1} if draw // 4**rater % 4 < 4 * p else ()) for p in chances for draw in range(64))
        for rater in range(3)
    ]
    majority = [3 * p**2 - 2 * p**3 for p in chances]
    true = 2 * sum(m * p for m, p in zip(majority, chances, strict=True)) / (sum(majority) + sum(chances))

    between, (low, high) = f1_with_another([views])

    assert between == pytest.approx(sum(p**2 for p in chances) / sum(chances))
    assert low - 1e-9 <= true <= high + 1e-9


def test_simulated_people_have_the_real_raters_habits_and_disagree_as_much(test_data):
    raters = Raters.read(test_data / "raters/open_field.csv")
    agreement = raters.agreement(seed=0)

    assert tuple(raters.habits()) == OPEN_FIELD
    assert agreement["f1_between_simulated"] == pytest.approx(agreement["f1_between_raters"], abs=0.02)


def test_a_table_without_three_raters_is_refused(tmp_path):
    (tmp_path / "two.csv").write_text("movie,rater,start,end,label\nm,A,1,2,rear\nm,B,1,2,rear\n")

    with pytest.raises(BadInput, match="the same three for every movie"):
        Raters.read(tmp_path / "two.csv")


def test_the_benchmark_counts_every_stage_and_replays_the_raters(tmp_path):
    rows = [f"movie,{second},0.1,0.1,0.4,0.9,{label},0" for second in range(6) for label in (STAND, TALK)]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    spans = [
        f"m,{rater},1,{end},rear\nm,{rater},6,8,groom" for rater, end in zip("ABC", (3, 4, 3), strict=True)
    ]
    (tmp_path / "raters.csv").write_text("\n".join(["movie,rater,start,end,label", *spans]))

    command = [sys.executable, "-m", "benchmarks.effort", tmp_path / "labels.csv", "--json"]
    figures = json.loads(subprocess.check_output([*command, "--raters", tmp_path / "raters.csv"]))

    def seconds(preset):
        return [round(6 * cost["video_seconds_per_box"]) for cost in figures[preset]["stages"].values()]

    # Six stills and five links. Then each keyframe is seen for 3 seconds by six people, or all as one run.
    assert (seconds("paper"), seconds("solo")) == ([6, 5, 54, 54, 0], [6, 5, 8, 0, 0])
    box_keys = [6 * figures[preset]["stages"]["boxes"]["keystrokes_per_box"] for preset in ("paper", "solo")]
    assert box_keys == pytest.approx([6, 1])
    for preset in figures.values():
        keys = [cost["keystrokes_per_box"] for cost in preset["stages"].values()]
        assert preset["keystrokes_per_box"] == pytest.approx(sum(keys)) and all(keys[:3])
        assert preset["precision"] == preset["recall"] == 1
    # B ends the rear a keyframe late: standard outvotes B, and lean takes B's word.
    standard, lean = (figures[preset]["raters"] for preset in ("standard", "lean"))
    assert standard["f1_with_majority"] == 1
    assert (lean["third_vote_share"], lean["f1_with_majority"]) == (0, 8 / 9)
