import io
import random

import pytest
from django.core.files.storage import default_storage
from PIL import Image

from detection.edits import apply_boxes
from linking.individuals import boxes_of
from linking.tracklets import pair_at, pairs_at, suggest_links, verify_links
from movies.files import still_name
from pipeline.reopen import after_edits
from tests.releases.imports import imported, written
from tests.support.edits import Reviewer, change, label, people
from tests.support.scenes import LEFT, RIGHT, STAND, Person, bare_movie, place_people

MIDDLE = (0.42, 0.1, 0.58, 0.9)


def opened(project, seconds, **spans):
    """`spans` gives, for p0, p1 and so on, their first and last second and their box."""

    def at(time):
        return {int(name[1:]): box for name, (a, b, box) in spans.items() if a <= time // 1000 <= b}

    return Reviewer(Person(project, "ann", "reviewer"), place_people(bare_movie(project, seconds), at))


def names(movie):
    return dict(movie.individuals.values_list("person", "name"))


def test_joining_splitting_and_naming_can_all_be_undone(project):
    ann = opened(project, 8, p0=(0, 1, LEFT), p1=(4, 7, LEFT), p2=(1, 2, RIGHT))
    movie, before = ann.movie, people(ann.movie)
    keys = [ann.edit(change("name", 1, 4, name="  Ada  L. ")), ann.edit(change("join", 1, to=0))]
    assert (people(movie)[0], names(movie)) == ([0, 1, 4, 5, 6, 7], {0: "Ada L."})
    assert "Both are in view at 0:01" in ann.attempt(change("join", 2, to=0))["message"]
    assert "Join them instead" in ann.attempt(change("name", 2, name="ada l."))["message"]
    keys.append(ann.edit(change("split", 0, 6, to=-1)))
    assert (people(movie), names(movie)) == ({0: [0, 1, 4, 5], 2: [1, 2], 3: [6, 7]}, {0: "Ada L."})
    assert not pair_at(movie, 6000).links()
    for key in reversed(keys):
        ann.undo(key)
    assert (people(movie), names(movie), len(pair_at(movie, 6000).links())) == (before, {}, 1)


def test_a_wrong_link_into_a_joined_individual_can_be_taken_back(project):
    ann = opened(project, 8, p0=(0, 1, LEFT), p1=(6, 7, LEFT), p2=(2, 5, RIGHT))
    ann.edit(change("join", 1, to=0), change("name", 0, 7, name="Ada"))
    for pair in pairs_at(ann.movie, [2000, 6000]):
        verify_links(ann.movie, pair.time_ms, [(pair.earlier[0].pk, pair.later[0].pk)])
    assert people(ann.movie) == {0: list(range(8))}
    for time in (2000, 6000):
        verify_links(ann.movie, time, [])
    assert sorted(people(ann.movie).values()) == [[0, 1, 6, 7], [2, 3, 4, 5]]
    assert (people(ann.movie)[0], names(ann.movie)) == ([0, 1, 6, 7], {0: "Ada"})


@pytest.mark.parametrize("seed", range(6))
def test_joins_and_names_survive_any_relinking_and_removal(project, seed):
    spans = {"p0": (0, 2, LEFT), "p1": (6, 9, LEFT), "p2": (0, 3, RIGHT), "p3": (7, 9, RIGHT)}
    ann = opened(project, 10, **spans, p4=(3, 6, MIDDLE))
    movie, dice = ann.movie, random.Random(seed)
    ann.edit(change("join", 1, to=0), change("name", 0, 8, name="Ada"), change("join", 3, to=2))
    ann.edit(change("name", 4, 5, name="Bea"))
    movie.boxes.update(link_verified=False)

    def box(person, second):
        return boxes_of(movie, person).get(time_ms=second * 1000).pk

    joins, named = [(box(0, 2), box(0, 6)), (box(2, 3), box(2, 7))], {"Ada": box(0, 8), "Bea": box(4, 5)}
    for _ in range(30):
        pair = pair_at(movie, dice.randrange(1, 10) * 1000)
        ends = ([one.pk for one in dice.sample(side, len(side))] for side in (pair.earlier, pair.later))
        links = [link for link in zip(*ends, strict=False) if dice.random() < 0.8]
        person_before = dict(movie.boxes.values_list("pk", "person"))
        if (chance := dice.random()) < 0.45:
            verify_links(movie, pair.time_ms, links)
            assert {(a, b) for b, (a, _) in pair_at(movie, pair.time_ms).links().items()} <= set(links)
        elif chance < 0.75:
            suggest_links(movie, pair, {later: (earlier, 0.7) for earlier, later in links})
        else:
            drawn = [(one.pk, one.corners) for one in pair.later if dice.random() < 0.7]
            drawn.append((None, (x := dice.uniform(0, 0.9), 0, x + 0.05, 0.05)))
            apply_boxes(movie, movie.keyframes.get(time_ms=pair.time_ms), drawn)
            after_edits(movie, {pair.time_ms: True})

        boxes = movie.boxes.present().in_bulk()
        places = {(one.person, one.time_ms) for one in boxes.values()}
        assert len(places) == len(boxes)
        linked = [one for one in boxes.values() if one.link_score is not None]
        assert all((one.person, one.time_ms - 1000) in places for one in linked)
        assert all(boxes[a].person == boxes[b].person for a, b in joins if a in boxes and b in boxes)
        assert all(names(movie)[boxes[pk].person] == name for name, pk in named.items() if pk in boxes)
        if chance >= 0.75:  # removing a box takes nothing else from a named individual
            assert all(
                one.person in names(movie) for pk, one in boxes.items() if person_before.get(pk) in (0, 4)
            )


def test_the_likeliest_earlier_tracklet_is_offered_first_with_other_movies_names(project):
    spans = {"p0": (0, 1, LEFT), "p1": (0, 2, RIGHT), "p2": (5, 6, RIGHT), "p3": (0, 5, MIDDLE)}
    ann = opened(project, 9, **spans, p4=(8, 8, RIGHT))
    bare_movie(project, 1, "other").individuals.create(person=0, name="Ada")

    def offered():
        reply = ann.person.client.get(f"{ann.person.api}/movies/{ann.movie.pk}/individuals/2/matches").json()
        return [match["person"] for match in reply["matches"]], reply["names"]

    assert offered() == ([1, 0, 4], ["Ada"])  # by time and place
    for second, colour in ((1, "red"), (2, "blue"), (5, "red")):
        Image.new("RGB", (64, 36), colour).save(still := io.BytesIO(), "JPEG")
        default_storage.save(still_name(ann.movie.pk, second * 1000), still)
    assert offered()[0] == [0, 1, 4]


def test_a_name_stays_with_its_individual_when_an_import_brings_the_same_id(project, tmp_path):
    ann = opened(project, 6, p0=(0, 1, LEFT))
    ann.edit(change("name", 0, name="Ada"), label(0, 0, 1, add=[STAND]))
    imported(written(tmp_path, "train.csv", [f"movie,4,0.6,0.1,0.9,0.9,{STAND},0"]))
    ((person, name),) = names(ann.movie).items()
    assert (name, people(ann.movie)) == ("Ada", {0: [4], person: [0, 1]})
