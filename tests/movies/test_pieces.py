import io
import struct

import av
import pytest

from tests.support.scenes import cut_movie
from tests.support.videos import make_video, read_number


@pytest.fixture
def get(project, cast, tmp_path):
    movie = cut_movie(project, make_video(tmp_path / "yard.mp4", 13, sound=True))
    movie.keyframes.filter(time_ms=3000).update(status="flagged")
    return lambda stretch: cast.admin.client.get(f"/media/movies/{movie.pk}/pieces/{stretch}.mp4")


def pictures(piece):
    """The time and number of every frame that can be got out of it."""
    with av.open(io.BytesIO(piece), options={"ignore_editlist": "1"}) as container:
        return [(f.pts, read_number(f.to_ndarray(format="rgb24"))) for f in container.decode(video=0)]


def sound(piece):
    with av.open(io.BytesIO(piece)) as container:
        return [packet.pts for packet in container.demux(audio=0) if packet.size]


def test_pieces_keep_the_movies_clock_and_hold_no_picture_from_outside_them(get):
    assert pictures(get("10000-10500").content) == [(number * 100, number) for number in range(100, 105)]

    between_i_frames = get("3750-4650").content
    assert pictures(between_i_frames) == [(3750, 37)] + [(number * 100, number) for number in range(38, 47)]
    assert struct.unpack(">12I", between_i_frames[-48:]) == (*range(3700, 4800, 100), 11)

    joined = sorted({*sound(get("8500-10000").content), *sound(get("10000-10500").content)})
    assert joined == list(range(joined[0], joined[-1] + 1, 1024))


def test_no_piece_touches_flagged_time_or_leaves_its_part_even_for_an_admin(get):
    assert get("0-2500").status_code == get("3500-5000").status_code == 200
    for stretch in ["0-2501", "3499-5000", "2900-3100", "9000-10001", "12000-13001", "500-500"]:
        assert get(stretch).status_code == 404, stretch
