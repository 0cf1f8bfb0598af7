import pytest

from tests.releases.helpers import label
from tests.support.scenes import (
    LEFT,
    RIGHT,
    SIT,
    STAND,
    TALK,
    bare_movie,
    place_people,
    use_preset,
    with_blank_video,
)


@pytest.fixture
def labelled(project, cast):
    """`hall` (training) has two people, then nobody, then one person. `yard` (validation) has one."""
    use_preset(project, "solo")
    people = {0: {0: LEFT, 1: RIGHT}, 2000: {5: (0.12345, 0.0, 0.5, 1.0)}}
    place_people(with_blank_video(bare_movie(project, 3, "hall")), lambda time_ms: people.get(time_ms, {}))
    label(cast.admin, STAND, TALK)
    place_people(with_blank_video(bare_movie(project, 2, "yard", split="val")))
    label(cast.admin, SIT)
    return project
