import csv
from io import StringIO

import pytest
from click.testing import CliRunner

from tercet.cli import main
from tests.linking.stage import BLUE, RED, cloth, draw
from tests.support.videos import make_video

HEADER = "video_id,timestamp,x1,y1,x2,y2"


def crossing(seconds):
    return draw([(cloth(RED), 100 + 60 * seconds, 100), (cloth(BLUE), 300 - 60 * seconds, 110)])


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("track") / "street.mp4"
    return make_video(path, 4, size=(480, 270), draw=lambda number: crossing(number / 10)[0])


def rows_at(times, video_id="street"):
    return [f"{video_id},{time},{','.join(map(str, box))}" for time in times for box in crossing(time)[1]]


@pytest.fixture
def track(video, tmp_path):
    def run(lines, *options, video=video):
        (tmp_path / "boxes.csv").write_text("\n".join(lines))
        return CliRunner().invoke(
            main, ["track", str(video), "--boxes", str(tmp_path / "boxes.csv"), *options]
        )

    return run


def person_ids(result):
    assert result.exit_code == 0, result.output
    return [int(row["person_id"]) for row in csv.DictReader(StringIO(result.stdout))]


def test_given_boxes_come_back_unchanged_with_ids_that_follow_each_person(track):
    rows = rows_at(range(4))
    expected = [f"{row},1.0,{index % 2}" for index, row in enumerate(rows)]
    assert track([HEADER, *rows]).stdout.splitlines() == [f"{HEADER},score,person_id", *expected]


def test_its_own_output_is_read_back_whatever_ids_it_holds(track):
    first = track([f"{HEADER},score,person_id", *(f"{row},0.75,7" for row in rows_at(range(3)))])
    assert person_ids(first) == [0, 1] * 3
    assert first.stdout.count(",0.75,") == 6
    assert track(first.stdout.splitlines()).stdout == first.stdout


def test_an_ava_file_gives_one_row_per_person_of_this_video(track):
    rows = rows_at([2, 1]) + rows_at([0], "another")
    result = track([f"{row},{label}" for row in rows for label in (12, 80)])
    assert person_ids(result) == [0, 1, 0, 1]
    assert "Left out 4 rows" in result.stderr


def test_keyframes_need_not_fall_on_whole_seconds(track):
    assert person_ids(track([HEADER, *rows_at([0.5, 1.5, 2.5], "named otherwise")])) == [0, 1] * 3


def test_a_second_without_boxes_ends_every_tracklet_unless_the_interval_spans_it(track):
    lines = [HEADER, *rows_at([0, 2])]
    assert person_ids(result := track(lines)) == [0, 1, 2, 3]
    assert "--interval" in result.stderr
    assert person_ids(track(lines, "--interval", "2")) == [0, 1, 0, 1]


def test_nobody_is_linked_across_a_shot_cut(track, tmp_path):
    def picture(number):
        drawn, boxes = crossing(number / 10)
        if number >= 15:
            people = [(slice(100, 190), slice(round(x1 * 480), round(x2 * 480))) for x1, _, x2, _ in boxes]
            elsewhere = drawn[::-1] // 4
            for person in people:
                elsewhere[person] = drawn[person]
            return elsewhere
        return drawn

    video = make_video(tmp_path / "cut.mp4", 4, size=(480, 270), draw=picture)
    assert person_ids(track([HEADER, *rows_at(range(4))], video=video)) == [0, 1, 0, 1, 2, 3, 2, 3]


def test_a_file_without_boxes_gives_just_the_header(track):
    assert track([HEADER]).stdout == f"{HEADER},score,person_id\n"


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["street,0,100,50,130,130"], "in pixels"),
        (["street,0,0.5,0.4,0.1,0.3"], "Give two corners"),
        (["street,0,0.1,0.1,0.2,0.2", "street,902,0.1,0.1,0.2,0.2"], "902 is past the end"),
        (["a,0,0.1,0.1,0.2,0.2", "b,0,0.1,0.1,0.2,0.2"], "none for"),
        ([f"street,0,0,0,0.5,{number / 400}" for number in range(301)], "more than 300 boxes"),
    ],
)
def test_bad_boxes_are_refused_before_anything_is_printed(track, rows, cause):
    result = track([HEADER, *rows])
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr


def test_a_lone_person_is_proposed_and_keeps_their_id_from_second_to_second(test_data):
    video = test_data / "videos" / "at-home.mp4"
    result = CliRunner().invoke(main, ["track", str(video)], env={"TERCET_PROPOSER": "detr"})
    rows = csv.DictReader(StringIO(result.stdout))
    on_his_feet = [row for row in rows if int(row["timestamp"]) >= 2]
    assert [row["timestamp"] for row in on_his_feet] == list("23456")
    assert len({row["person_id"] for row in on_his_feet}) == 1
