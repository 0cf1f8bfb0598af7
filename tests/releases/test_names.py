"""Names that are spelled differently, from adding and importing to exporting."""

import pytest

from consensus.models import Truth
from core.errors import BadInput
from movies.models import Movie
from movies.new_movie import Placement
from movies.splits import seeded_splits
from pipeline.ingest.intake import add_movie
from projects.vocabulary import NewLabel, add_labels
from tests.releases.imports import LEFT, imported, refusal, table, written
from tests.support.scenes import bare_movie
from tests.support.videos import make_video
from training.runs.holdout import divide_by_group


@pytest.fixture
def add(project, tmp_path):
    def add(file_name, **placement):
        video = make_video(tmp_path / "made.mp4", 1 + project.movies.exclude(sha256="").count())
        return add_movie(project, video.rename(tmp_path / file_name), Placement(**placement))

    return add


def labels_on(folder, *ids, name="labels.csv"):
    return written(folder, name, [f"{given},{second},{LEFT},12,0" for second, given in enumerate(ids)])


def movies_exported(folder):
    return [row.split(",")[0] for row in table(folder)]


@pytest.mark.parametrize(("one", "other"), [("काम", "कीम"), ("ป่า", "ป้า"), ("🐕", "🐈")])
def test_names_that_differ_in_a_mark_are_two_movies(add, tmp_path, one, other):
    imported(labels_on(tmp_path, one))

    assert [add(f"{name}.mp4").name for name in (other, one)] == [other, one]
    assert movies_exported(tmp_path) == [one]


@pytest.mark.parametrize(
    "given", ["CAFÉ\u00a01", "cafe\u0301_1", "ward/Café 1.mp4", r"C:\ward\café 1.AVI", "frames/Café_1/"]
)
@pytest.mark.parametrize("labels_first", [True, False])
def test_an_id_finds_its_movie_however_it_is_spelled(project, add, tmp_path, given, labels_first):
    if labels_first:
        imported(labels_on(tmp_path, given))
    movie = add("Café 1.mp4")
    imported(labels_on(tmp_path, given))

    assert [movie.name] == [m.name for m in project.movies.all()] == movies_exported(tmp_path)


def test_what_follows_a_dot_need_not_be_a_suffix(project, tmp_path):
    bare_movie(project, 1, "hall")
    imported(labels_on(tmp_path, "hall.left"))
    assert movies_exported(tmp_path) == ["hall.left"]


def test_a_second_file_of_an_equal_name_gets_a_name_of_its_own(add):
    assert [add(name).name for name in ("Étage.mp4", "étage.mp4")] == ["Étage", "étage-2"]


def test_an_id_that_could_be_either_of_two_movies_is_refused(add, tmp_path):
    add("hall.mp4"), add("hall.mp4")
    assert "could be the movie 'hall' or 'hall-2'" in refusal(labels_on(tmp_path, "yard/hall.mp4"))


def test_two_spellings_cannot_put_a_movie_in_two_splits(project, tmp_path):
    files = labels_on(tmp_path, "Hall", name="train.csv"), labels_on(tmp_path, "hall", name="val.csv")
    assert "another file has it in train" in refusal(*files)


@pytest.mark.parametrize("ids", [("Ab", "aB"), ("fall/hall.mp4", "walk/hall.mp4")])
def test_ids_that_may_be_two_videos_are_not_merged(project, tmp_path, ids):
    bare_movie(project, 2, "hall")
    assert "would both be the movie" in refusal(labels_on(tmp_path, *ids))


def test_stored_movies_whose_names_are_now_equal_keep_their_own_labels(project, tmp_path):
    for name in ("Hall", "hall"):
        bare_movie(project, 2, name)

    imported(labels_on(tmp_path, "hall", "Hall"))

    assert sorted(row[:9] for row in table(tmp_path)) == ["Hall,0001", "hall,0000"]
    assert "could be the movie 'Hall' or 'hall'" in refusal(labels_on(tmp_path, "HALL"))


def test_movies_stored_without_their_marks_are_still_found(project, add, tmp_path):
    bare_movie(project, 1, "क_म", file_name="काम.mp4")
    project.movies.create(name="न_म", interval_ms=1000, segment_ms=3000)

    imported(labels_on(tmp_path, "काम", "कीम"))

    assert sorted(movies_exported(tmp_path)) == sorted(["क_म", "कीम"])
    assert add("नाम.mp4").name == "न_म"


def test_a_group_is_one_however_it_is_spelled(add):
    add("a.mp4", group="Site A", split="val")

    with pytest.raises(BadInput, match="“Site A” is in the val split"):
        add("b.mp4", group="site a", split="test")
    movie = add("b.mp4", group=" SITE\u00a0a")
    assert (movie.group, movie.split) == ("Site A", "val")


def test_stored_groups_whose_names_are_now_equal_still_take_movies(project, add):
    bare_movie(project, 1, "a", group="Site A", split="train")
    bare_movie(project, 1, "b", group="site a", split="test")

    assert add("c.mp4", group="site a").split == "test"
    with pytest.raises(BadInput, match="Move it to one split"):
        add("d.mp4", group="SITE A")


@pytest.mark.parametrize("seed", range(5))
def test_no_division_parts_the_spellings_of_a_group(seed):
    movies = [Movie(pk=pk, name=str(pk), group=f"{group}{seed}") for pk, group in enumerate("AaBbCc")]

    splits = seeded_splits(movies, seed)

    assert all(splits[pk] == splits[pk + 1] for pk in (0, 2, 4))
    one, other = divide_by_group(movies, 0.2)[1]
    assert one.group.lower() == other.group.lower()


def test_labels_and_their_groups_are_one_however_they_are_spelled(project, tmp_path):
    [label] = add_labels(project, [NewLabel("café break", "Time off", 90)])

    with pytest.raises(BadInput, match="twice"):
        add_labels(project, [NewLabel("CAFE\u0301\u00a0break")])
    assert add_labels(project, [NewLabel("nap", "time\u00a0OFF")])[0].group == label.group
    assert not imported(written(tmp_path, "map.pbtxt", 'item { name: "Café  break" id: 90 }'))["new_labels"]


def test_stored_labels_whose_names_are_now_equal_still_match_their_map(project, tmp_path):
    [label] = add_labels(project, [NewLabel("sit down", number=90)])
    project.labels.create(name="sit\u00a0down", number=91, group=label.group)

    both = 'item { name: "sit down" id: 90 } item { name: "sit\u00a0down" id: 91 }'
    assert not imported(written(tmp_path, "map.pbtxt", both))["new_labels"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("names.json", '{"groom": 0, "rear": 1}'),
        ("actions.txt", "- groom\n- rear\n"),
        ("actions.csv", "id,name\n1,groom\n2,rear\n"),
        ("map.pbtxt", 'item: [{name: "groom" id: 1}, {name: "rear" id: 2}]'),
    ],
)
def test_an_import_reads_every_form_of_label_map(db, tmp_path, name, content):
    report = imported(written(tmp_path, name, content), written(tmp_path, "a.csv", [f"cage,0,{LEFT},2,0"]))

    assert report["new_labels"] == ["groom", "rear"]
    assert list(Truth.objects.values_list("label__name", flat=True)) == ["rear"]
