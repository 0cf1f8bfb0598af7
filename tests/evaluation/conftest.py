import pytest

from releases.freeze import freeze_now
from tests.support.scenes import LEFT, SIT, STAND, TALK, bare_movie, finish, place_people, use_preset


@pytest.fixture
def release(project, cast):
    """In training, `hall`: someone stands and talks for 3 s. In validation, `yard` and `park`: someone stands
    for 2 s, and someone sits for 2 s and then leaves."""
    use_preset(project, "solo")
    place_people(bare_movie(project, 3, "hall"))
    finish([cast.admin], STAND, TALK)
    place_people(bare_movie(project, 2, "yard", split="val"))
    finish([cast.admin], STAND)
    place_people(bare_movie(project, 3, "park", split="val"), lambda time: {0: LEFT} if time < 2000 else {})
    finish([cast.admin], SIT)
    return freeze_now(project, "v1")
