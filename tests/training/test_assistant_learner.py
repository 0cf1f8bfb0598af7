"""The assistant's pure parts, on generated rows."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from tests.support.generated_rows import generated_rows
from training.assistant.chooser import choose, stretch_keyframes
from training.assistant.learner import UNKNOWN, Group, learn
from training.assistant.rows import Rows
from training.assistant.similar import APART_MS, nearest

POSE = Group([0, 1, 2], required=True, limit=1)


def answered(truth, where):
    return np.where(where[:, None], truth, UNKNOWN).astype(np.int8)


def every_fifth_stretch(rows):
    return rows.time_ms // 4000 % 5 == 0


def one_of(states, count=3):
    return np.eye(count, dtype=bool)[states]


def rows_in(rows, stretches):
    within = [
        (rows.movie == one.movie) & (one.start_ms <= rows.time_ms) & (rows.time_ms < one.end_ms)
        for one in stretches
    ]
    return np.sum(within, axis=0)


@pytest.mark.parametrize("interval_ms", [200, 1000, 2000])
def test_it_labels_the_rest_and_doubts_what_it_gets_wrong(interval_ms):
    rows, states = generated_rows(4, 500, noise=2, interval_ms=interval_ms)
    asked = every_fifth_stretch(rows)

    opinion = learn(rows, answered(one_of(states), asked), [POSE])

    right = (opinion.labels == one_of(states)).all(1)
    assert right[asked].all() and not opinion.doubt[asked].any()
    assert right[~asked].mean() > 0.8
    assert opinion.doubt[~right].mean() > 2 * opinion.doubt[right & ~asked].mean()
    assert (opinion.labels.sum(1) == 1).all() and np.allclose(opinion.chances.sum(1), 1, atol=1e-4)


def test_an_answer_stands_against_the_model_and_sways_only_its_own_tracklet():
    rows, _ = generated_rows(1, 400)
    rows = replace(rows, features=np.zeros_like(rows.features), person=np.arange(400) // 200)
    answers = answered(one_of(np.zeros(400, int)), np.arange(400) < 100)
    answers[196:200] = [0, 1, 0]
    answers[50] = [0, 0, 1]

    opinion = learn(rows, answers, [POSE])

    assert opinion.labels[50].tolist() == [False, False, True]
    assert opinion.chances[195, 1] > 5 * opinion.chances[[150, 200], 1].max()


def test_labels_occur_together_only_as_far_as_their_group_allows():
    rows, states = generated_rows(2, 600, shares=[0.25] * 4, noise=0.5)
    carrying = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 1]], bool)[states]
    truth, asked = np.hstack([one_of(states % 3), carrying]), every_fifth_stretch(rows)

    opinion = learn(rows, answered(truth, asked), [POSE, Group([3, 4, 5], required=False, limit=2)])

    assert (opinion.labels == truth)[states < 3].all(1).mean() > 0.9
    assert opinion.labels[~asked, 3:].sum(1).max() == 2
    assert (opinion.labels == truth)[asked].all()  # an import may break the limit


def test_a_label_that_was_not_asked_is_not_taken_for_absent():
    rows, states = generated_rows(4, 400, noise=0.5)
    truth = np.column_stack([states == 0, states == 1, states == 1])
    answers = answered(truth, every_fifth_stretch(rows))
    answers[rows.movie > 1, 2] = UNKNOWN

    opinion = learn(rows, answers, [Group([0, 1, 2], required=False, limit=3)])

    assert (opinion.labels == truth)[rows.movie > 1, 2].mean() > 0.9


def test_each_individual_of_a_whole_scene_is_learned_apart():
    one, states = generated_rows(1, 600, noise=0.5)
    twice = one.only(np.tile(np.arange(600), 2))
    rows = replace(twice, person=np.arange(1200) // 600, whole_scene=True)
    truth = one_of(np.concatenate([states, (states + 1) % 3]))

    opinion = learn(rows, answered(truth, every_fifth_stretch(rows)), [POSE])

    assert (opinion.labels == truth).all(1).mean() > 0.9


@pytest.mark.parametrize("keyframes", [0, 1, 50])
@pytest.mark.parametrize("answer", [[UNKNOWN] * 3, [0, 0, 0], [0, 1, 0]])
def test_it_copes_with_next_to_nothing(keyframes, answer):
    rows = generated_rows(1, 50)[0].only(np.arange(keyframes))
    answers = np.full((keyframes, 3), UNKNOWN, np.int8)
    answers[:1] = answer
    free = (answers == UNKNOWN).all(1)

    opinion = learn(rows, answers, [Group([0, 1, 2], False, 1), Group([], True, 1)])
    stretches = choose(rows, answers, opinion, free, 8, 3000, seed=0)

    assert np.isfinite(opinion.chances).all() and (opinion.doubt[free] >= 0.5).all()
    assert bool(stretches) == free.any()


def test_the_start_is_varied_enough_to_meet_a_rare_state():
    rows, states = generated_rows(5, 600, shares=(0.8, 0.18, 0.02), noise=0.5)
    answers = np.full((len(rows), 3), UNKNOWN, np.int8)
    opinion, free = learn(rows, answers, [POSE]), np.ones(len(rows), bool)

    for seed in range(3):
        chosen = rows_in(rows, choose(rows, answers, opinion, free, 40, 3000, seed)) > 0
        assert set(states[chosen]) == {0, 1, 2}


def test_stretches_are_free_apart_of_one_length_and_where_the_model_is_wrong():
    rows, states = generated_rows(4, 500, noise=2.5)
    asked = every_fifth_stretch(rows)
    answers, free = answered(one_of(states), asked), ~asked & (rows.movie != 2)
    opinion = learn(rows, answers, [POSE])

    stretches = choose(rows, answers, opinion, free, 120, 3000, seed=0)

    times_chosen, wrong = rows_in(rows, stretches), (opinion.labels != one_of(states)).any(1)
    assert times_chosen.max() == 1 and times_chosen.sum() == 120 and not times_chosen[~free].any()
    assert {one.end_ms - one.start_ms for one in stretches} == {1000 * stretch_keyframes(1000, 3000)}
    assert wrong[times_chosen > 0].mean() > 2 * wrong[free].mean()


def test_asking_for_more_than_there_is_gives_even_the_shortest_tracklets():
    time_ms = np.array([0, 1000, 9000, 1000, 2000])
    ones = np.ones(5, int)
    rows = Rows(ones, np.array([0, 0, 0, 1, 1]), time_ms, np.arange(5), 1000 * ones, np.eye(5, dtype="f"))
    answers = np.full((5, 3), UNKNOWN, np.int8)

    stretches = choose(rows, answers, learn(rows, answers, [POSE]), ones > 0, 100, 3000, seed=0)

    assert sorted((one.start_ms, one.end_ms) for one in stretches) == [(0, 3000), (9000, 10_000)]


def test_similar_moments_come_from_all_movies_and_are_not_the_same_moment_again():
    rows, states = generated_rows(4, 400, noise=0.5)
    examples = np.flatnonzero((states == 2) & (rows.movie == 1))[:8]

    found = nearest(rows, examples, rows.movie != 4, 12)

    assert len(found) == 12 and (states[found] == 2).all()
    assert {2, 3} <= set(rows.movie[found]) <= {1, 2, 3}
    for earlier, later in pairwise(sorted([examples[-1], *found])):
        assert rows.movie[earlier] != rows.movie[later] or (later - earlier) * 1000 >= APART_MS
