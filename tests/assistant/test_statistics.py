import math
from dataclasses import replace

import numpy as np
import pytest

from assistant import agreement
from assistant.correction import Part, corrected
from assistant.outlook import outlook
from assistant.scoring import Score, Seen, Times, passed_over, score
from benchmarks.assist_intervals import MODELS, learning, means, one_draw
from tests.support.scenes import LEFT, RIGHT

TIMES = [0, 1000]


def seen(first_box, person, corners, labels=(1,)):
    return [Seen(time, first_box + index, person, corners, labels) for index, time in enumerate(TIMES)]


def stretch(right, length=4):
    """People gave label 1 throughout, and the model for `right` seconds."""
    return Score(length, length, right, {1: Times(right, right, length)})


@pytest.mark.parametrize("model", MODELS)
def test_intervals_and_corrected_budgets_stay_honest_over_200_draws(model):
    moments = learning(MODELS[model], seed=0)
    found = means(one_draw(moments, np.random.default_rng(seed)) for seed in range(200))
    assert min(found[name] for name in ("overall", "labels", "budgets", "worst_stop")) >= 0.93, found
    assert abs(found["bias_after"]) < 0.02
    assert model == "good" or (found["agreement"] < 0.75 and abs(found["bias_before"]) > 0.05)


def test_stopping_when_the_figure_looks_good_fools_only_the_plain_interval():
    rng, fooled = np.random.default_rng(0), {agreement.wilson: 0, agreement.whenever_stopped: 0}
    for _ in range(200):
        right = rng.random(400) < 0.7
        looks = [agreement.recent(right[:count]) for count in range(10, 400, 5)]
        for bounds in fooled:
            fooled[bounds] += any(bounds(look.mean(), len(look))[0] > 0.7 for look in looks)
    assert fooled[agreement.whenever_stopped] <= 5 and fooled[agreement.wilson] > 30


def test_a_stretch_is_one_observation_and_too_few_give_no_figure():
    short, long = ([stretch(length * (index > 1), length) for index in range(10)] for length in (1, 30))
    assert agreement.overall(short) == agreement.overall(long)
    assert (round(agreement.overall(long).low, 2), round(agreement.overall(long).high, 2)) == (0.49, 0.94)
    assert agreement.overall(long[:7]) is None and agreement.for_label(long, 2) is None


def test_skipping_every_hard_check_flatters_nothing():
    easy, hard = [stretch(4)] * 30, [stretch(0)] * 20
    skipped = [passed_over([0, 1000, 2000, 3000], 1000, [])] * 20
    honest, figure = agreement.overall(easy + hard), agreement.overall(easy + skipped)
    assert (figure.value, figure.low) == (honest.value, honest.low)
    assert agreement.for_label(easy + skipped, 1).holds(agreement.for_label(easy + hard, 1).value)
    assert corrected([Part(600, 0, 1000, 1000, easy + skipped)], 1).holds(1000)


def test_a_budget_is_the_models_total_plus_the_mean_error():
    checked = Part(total=300, by_people=100, left=1200, room=1200, scores=[stretch(2)] * 10)
    budget = corrected([checked], 1)
    assert budget.value == 900 and budget.low < 800 and budget.high > 1000
    assert corrected([replace(checked, total=700)], 1).high == 1300  # every second of it
    unchecked = Part(total=30, by_people=10, left=50, room=50, scores=[])
    both = corrected([checked, unchecked], 1)
    assert (both.low - budget.low, both.high - budget.high) == pytest.approx((10, 60))
    assert corrected([unchecked], 1) is None


def test_missed_people_false_boxes_and_wrong_links_count_against_the_model():
    left, right = seen(0, 0, LEFT), seen(10, 1, RIGHT, (2,))
    redrawn = seen(20, 5, (0.12, 0.1, 0.42, 0.9))
    assert score(TIMES, 1000, left, redrawn).agreed == 2
    missed, false = score(TIMES, 1000, left, left + right), score(TIMES, 1000, left + right, left)
    assert (missed.agreed, missed.compared, missed.of(2)) == (2, 4, (0, 0, 2))
    assert (false.agreed, false.compared, false.of(2)) == (2, 4, (0, 2, 0))
    swapped = [left[0], right[0], left[1]._replace(person=1), right[1]._replace(person=0)]
    assert score(TIMES, 1000, swapped, left + right).agreed == 2


def test_individuals_who_each_fill_the_picture_are_not_mixed_up():
    scene = seen(0, 0, (0, 0, 1, 1)) + seen(10, 1, (0, 0, 1, 1), (2,))
    scored = score(TIMES, 500, scene, scene[::-1], [[[1], [1], [2]], [[2]]])
    assert (scored.agreed, scored.compared) == (2, 2)
    assert scored.people_agreed / scored.people_compared == pytest.approx(1 / 3)


def test_the_outlook_follows_a_falling_error_and_notices_a_flat_one():
    rng, labelled = np.random.default_rng(0), np.linspace(100, 1000, 600)

    def ahead(errors):
        return outlook(labelled, [stretch(right) for right in rng.binomial(4, 1 - errors)], 1000, 0.9)

    falling, flat = ahead(0.2 * (labelled / 1000) ** -0.5), ahead(np.full(600, 0.3))
    assert falling.least < 3000 < falling.most and 1500 < falling.likely < 6000
    assert not falling.stopped_helping and flat.stopped_helping and math.isinf(flat.most)
    assert outlook([100] * 5, [stretch(2)] * 5, 100, 0.9) is None
