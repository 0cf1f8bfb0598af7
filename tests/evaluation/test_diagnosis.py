import pytest

from evaluation.models import Score
from tests.evaluation.plain_files import save, tercet
from tests.evaluation.uploads import DETECTIONS, MAP, scored, upload
from tests.frontend.quality_pages import text_of
from tests.support.scenes import LEFT

TRUTH = [(movie, second, *LEFT, 1, 0) for movie in ("hall", "yard") for second in (902, 903)]


@pytest.mark.parametrize(
    ("detections", "words"),
    [
        ([("hall.mp4", 902, *LEFT, 1, 0.9)], "have 'hall.mp4'; the ground truth has 'hall', 'yard'"),
        ([("hall", 60, *LEFT, 1, 0.9)], "are at 60 s, and the ground truth is from 902 to 903 s"),
        ([("hall", 902, *LEFT, 0, 0.9)], "have 0; the ground truth has 1."),
        (
            [("hall", 902, *LEFT, 1, 0.9), ("Yard", 902, *LEFT, 1, 0.8)],
            "video ids 'Yard'; only the ground truth has 'yard'",
        ),
        ([row[:7] for row in TRUTH], "4 of the 4 detections have no score"),
        ([TRUTH[0][:7], (*TRUTH[1][:7], 0.5)], "1 of the 2 detections have no score"),
        ([(*row[:7], 0.9) for row in TRUTH], "Every detection has the score 0.9."),
        ([(*row[:7], person) for person, row in enumerate(TRUTH)], "all whole numbers, from 0 to 3"),
    ],
)
def test_the_command_says_what_is_amiss_between_two_files(tmp_path, detections, words):
    result = tercet("evaluate", save(tmp_path / "truth.csv", TRUTH), save(tmp_path / "found.csv", detections))
    assert result.exit_code == 0
    assert words in result.stderr


def test_good_detections_get_no_remark(tmp_path):
    found = [(*row[:7], 0.9 - place / 10) for place, row in enumerate(TRUTH)]
    result = tercet("evaluate", save(tmp_path / "truth.csv", TRUTH), save(tmp_path / "found.csv", found))
    assert result.stderr == ""


def test_an_upload_without_scores_says_so_wherever_it_is_shown(release, cast):
    score = scored(cast.researcher, [row[:7] for row in DETECTIONS])

    assert score["notes"][0].startswith("5 of the 5 detections have no score")
    assert "5 of the 5 detections have no score" in text_of(cast.researcher, f"scores/{score['id']}/")


def test_a_projects_movie_is_found_in_another_case(release, cast):
    score = scored(cast.researcher, [(row[0].upper(), *row[1:]) for row in DETECTIONS])
    assert score["map"] == pytest.approx(MAP)


def test_a_file_too_long_for_the_memory_is_refused_before_it_is_read(release, cast, monkeypatch, tmp_path):
    monkeypatch.setattr("formats.memory.usable_memory", lambda: 2**30)
    monkeypatch.setattr("formats.memory.BYTES_PER_DETECTION", 10**8)
    monkeypatch.setattr("formats.ava.SMALL_BYTES", 0)
    cause = "has 5 lines, and scoring them needs about 1.0 GB of memory"

    assert cause in tercet("evaluate", save(tmp_path / "found.csv", DETECTIONS), "--project", "lab").stderr
    assert cause in scored(cast.researcher)["error"]
    assert scored(cast.researcher, DETECTIONS[:4])["state"] == "scored"

    monkeypatch.setattr("evaluation.uploads.LINES_IN_2_GB", 4)
    assert cause in upload(cast.researcher).json()["detail"]
    assert Score.objects.count() == 2
