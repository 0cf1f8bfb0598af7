import random
from collections import Counter, defaultdict

import polars as pl
import pytest

from bouts.activity import activity_of, transitions
from bouts.budgets import SHARE_BASIS, budget
from bouts.observations import KEYFRAME, SIGHTING, Observations

LABELS = [0, 1, 2]


def table(rows, *columns):
    schema = {name: pl.String if name == "source" else pl.Int64 for name in columns}
    return pl.DataFrame(list(rows), schema, orient="row")


def observations(movies, settled, checked=(), unsettled=(), not_asked=(), unlinked=()):
    """`settled` has each sighting's labels, with their sources."""
    labels = [(*at, *label) for at, has in settled.items() for label in has.items() or [(None, None)]]
    return Observations(
        table(movies, "movie", "interval_ms", "start_ms", "end_ms"),
        table(labels, *SIGHTING, "label", "source").sample(fraction=1, shuffle=True, seed=0),
        table(checked, *KEYFRAME),
        table(unsettled, *SIGHTING),
        table(not_asked, *SIGHTING, "label"),
        table(unlinked, *KEYFRAME),
    )


def drawn(seed):
    draw = random.Random(seed)
    movies, settled, checked, unsettled, not_asked = [], {}, set(), set(), set()
    for movie in range(8):
        step, first, count = draw.choice([125, 500, 1000]), draw.choice([0, 0, 7]), draw.randint(1, 12)
        end = (first + count - 1) * step + draw.randint(1, step)
        movies.append((movie, step, max(0, first * step - draw.randint(0, 2 * step)), end))
        for time in range(first * step, end, step):
            if draw.random() < 0.15:
                continue
            checked.add((movie, time))
            for at in ((movie, time, person) for person in range(3) if draw.random() < 0.85):
                if draw.random() < 0.1:
                    unsettled.add(at)
                    continue
                settled[at] = {one: draw.choice(["solo", "review"]) for one in LABELS if draw.random() < 0.6}
                not_asked |= {(*at, one) for one in LABELS if one not in settled[at] and draw.random() < 0.3}
    return movies, settled, checked, unsettled, not_asked


def by_hand(movies, settled, checked, unsettled, not_asked):
    bouts, asked = [], defaultdict(float)
    for movie, time, person in sorted(settled):
        _, step, start, end = movies[movie]

        def state(when, label):
            at = movie, when, person  # noqa: B023
            if not start <= when < end:  # noqa: B023
                return "edge of movie"
            if at[:2] not in checked or at in unsettled or (*at, label) in not_asked:
                return "not labelled"
            return "out of view" if at not in settled else "doing" if label in settled[at] else "in view"

        for label in LABELS:
            length = min(time + step / 2, end) - max(time - step / 2, start)
            asked[movie, person, label] += length * (state(time, label) != "not labelled")
            if state(time, label) == "doing" and (before := state(time - step, label)) != "doing":
                last, sources = time - step, set()
                while (after := state(last + step, label)) == "doing":
                    last += step
                    sources.add(settled[movie, last, person][label])
                span = max(time - step / 2, start), min(last + step / 2, end)
                cut = "not labelled" in (before, after)
                bouts.append((movie, person, *span, label, before, after, cut, "+".join(sorted(sources))))
    return bouts, asked


@pytest.mark.parametrize("seed", range(12))
def test_bouts_and_budgets_equal_a_count_by_hand(seed):
    given = drawn(seed)
    bouts, asked = by_hand(*given)

    activity = activity_of(observations(*given))

    columns = "movie", "person", "start_ms", "end_ms", "label", "before", "after", "cut_short", "source"
    assert sorted(activity.bouts.select(columns).rows()) == sorted(bouts)
    rows = (
        budget(activity, LABELS).drop("source", "model_seconds", "model_seconds_in_view", *SHARE_BASIS).rows()
    )
    assert [row[:3] for row in rows] == sorted(asked)
    for *key, seconds, share, count, in_view in rows:
        own = [end - start for m, p, start, end, label, *_ in bouts if [m, p, label] == key]
        whole = asked[tuple(key)]
        expected = (sum(own) / 1000, sum(own) / whole, len(own)) if whole else (None, None, None)
        assert (seconds, share, count, in_view) == pytest.approx((*expected, whole / 1000))


def test_keyframes_closer_than_the_interval_count_no_time_twice():
    settled = {(0, time, 0): {1: "import"} for time in (0, 400, 1000, 5000)}

    activity = activity_of(observations([(0, 1000, 0, 0)], settled))

    assert activity.bouts.select("start_ms", "end_ms").rows() == [(0, 1500), (4500, 5500)]
    assert budget(activity, [1])["share"].to_list() == [1]


def test_people_whom_no_ids_link_have_a_joint_budget_and_no_bouts():
    settled = {(0, time, person): {person: "import"} for time in (1000, 2000) for person in (0, 1)}

    activity = activity_of(observations([(0, 1000, 0, 0)], settled, unlinked=[(0, 1000), (0, 2000)]))

    assert activity.bouts.is_empty()
    assert budget(activity, [0]).rows() == [(0, None, 0, 2.0, 0.5, None, 4.0, "import", 1, None, 0, 0)]


def test_a_transition_stays_within_a_group_and_does_not_cross_unseen_time():
    story = {0: [0, 2], 1: [1], 2: [], 3: [0, 2], 5: [1]}
    settled = {(0, second * 1000, 0): dict.fromkeys(has, "solo") for second, has in story.items()}

    bouts = activity_of(observations([(0, 1000, 0, 0)], settled)).bouts

    found = transitions(bouts, {0: 0, 1: 0, 2: 1}).select("label", "then").rows()
    assert Counter(found) == {(0, 1): 1, (1, 0): 1, (2, 2): 1}


def test_nothing_observed_gives_empty_tables():
    activity = activity_of(observations([], {}))

    assert activity.bouts.is_empty() and budget(activity, LABELS).is_empty()
    assert transitions(activity.bouts, {0: 0}).is_empty()
