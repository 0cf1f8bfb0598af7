"""Making a project by command, and giving its movies the user's own columns."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from movies.models import Movie
from projects.models import Project
from tests.support.forms import Forms
from tests.support.scenes import bare_movie
from tests.support.videos import make_video

PAGE = "/p/lab/movies/columns/"


def columns():
    return dict(Movie.objects.values_list("name", "columns"))


def upload(admin, content):
    return admin.client.post(PAGE, {"file": SimpleUploadedFile("list.csv", content)}, follow=True).text


def test_the_command_makes_a_whole_scene_project_once(tercet, tmp_path):
    (tmp_path / "labels.txt").write_text("groom\nrear\n")
    words = [
        "new",
        "cage",
        "--individual",
        "Mother",
        "--individual",
        "Pup",
        "--labels",
        tmp_path / "labels.txt",
    ]

    assert "goes with --whole-scene" in tercet(*words).stderr
    assert tercet(*words, "--whole-scene", "--preset", "solo", "--interval", "0.5").exit_code == 0
    assert "already a project" in tercet("new", "cage").stderr
    assert "slug is up to" in tercet("new", "my cage").stderr

    cage = Project.objects.get(slug="cage")
    assert (cage.whole_scene, cage.individuals, cage.interval_ms) == (True, ["Mother", "Pup"], 500)
    assert [label.name for label in cage.labels.all()] == ["groom", "rear"]
    assert "cage: movies 0, keyframes 0, labels 0" in tercet("status").stdout


def test_a_lists_further_columns_go_to_new_movies_and_to_those_already_there(tercet, project, tmp_path):
    bare_movie(project, 1, "old", columns={"Treatment": "none", "sex": "f"})
    video, listing = make_video(tmp_path / "new.mp4", 1), tmp_path / "list.csv"
    listing.write_text(
        "Study 4\n\n;File;treatment;Duration;split\r\n0;new.mp4;007;1,50;val\r\n1;OLD.mp4;saline;;\r\n"
    )

    result = tercet("add", video, "--list", listing, "--project", "lab")

    assert "“Duration” is kept as “movie_Duration”" in result.stderr
    assert columns() == {
        "old": {"Treatment": "saline", "sex": "f"},
        "new": {"Treatment": "007", "movie_Duration": "1,50"},
    }
    for paths, value in (([video], "a"), ([], "b")):
        listing.write_text(f"file,treatment\nnew.mp4,{value}\n")
        assert tercet("add", *paths, "--list", listing, "--project", "lab").exit_code == 0
        assert columns()["new"]["Treatment"] == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("movie,day\na,1\nc,2\n", "line 3: no movie of the project matches “c”"),
        ("movie,day\na,1\na,2\n", "listed twice"),
        ("movie,day,Day\na,1,2\n", "two columns are named"),
        (f"movie,day\na,{'x' * 2001}\n", "at most 2,000 characters"),
        ("movie," + ",".join(f"c{n}" for n in range(101)) + "\na,1\n", "at most 100 columns"),
        ("day\n1\n", "needs a header row"),
        ("", "not empty"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_list_changes_nothing(project, cast, text, cause):
    bare_movie(project, 1, "a")
    assert cause in upload(cast.admin, text.encode())
    assert columns() == {"a": None}


def test_the_downloaded_list_is_safe_in_a_spreadsheet_and_uploads_as_it_was(project, cast):
    cells = {"=dose": "-5", "note": '=HYPERLINK("x"), or; so', "said": "'tis"}
    bare_movie(project, 1, "-a", columns=cells)
    download = b"".join(cast.admin.client.get("/p/lab/movies/columns.csv"))
    Movie.objects.update(columns=None)

    assert "Changed 1 movie." in upload(cast.admin, download)
    assert columns() == {"-a": cells}
    assert b'"=' not in download


def test_the_table_saves_only_what_was_typed_so_an_old_tab_undoes_nothing(project, cast):
    a, b = (bare_movie(project, 1, name, columns={"day": "1"}) for name in "ab")
    old_tab = Forms(cast.admin.client.get(PAGE).content).fields
    old_tab = {name: value for name, value in old_tab.items() if name not in ("column", "name")}
    cast.admin.client.post(PAGE, old_tab | {f"{a.pk}-0": "2"})

    unnamed = cast.admin.client.post(PAGE, old_tab | {f"{b.pk}-1": "<b>drug"}).text
    assert "Give the new column a name" in unnamed and 'value="&lt;b&gt;drug"' in unnamed
    cast.admin.client.post(PAGE, old_tab | {"new": "treatment", f"{b.pk}-0": "", f"{b.pk}-1": "drug"})
    assert columns() == {"a": {"day": "2"}, "b": {"treatment": "drug"}}

    assert "already a column" in cast.admin.client.post(PAGE, {"column": "day", "name": "Treatment"}).text
    cast.admin.client.post(PAGE, {"column": "day", "name": "Day"})
    cast.admin.client.post(PAGE, {"column": "treatment", "remove": ""})
    assert columns() == {"a": {"Day": "2"}, "b": None}


def test_the_api_changes_columns_and_those_who_label_never_see_them(project, cast):
    movie = bare_movie(project, 1, columns={"day": "1", "sex": "f"})
    address = f"{cast.admin.api}/movies/{movie.pk}"
    change = {"columns": {"treatment": "ketamine", "DAY": 2, "sex": None}}

    reply = cast.admin.client.patch(address, change, content_type="application/json").json()

    assert reply["columns"] == {"day": "2", "treatment": "ketamine"}
    for page in (address, f"{cast.admin.api}/movies", f"/p/lab/movies/{movie.pk}/"):
        assert "ketamine" in cast.researcher.client.get(page).text
        assert "ketamine" not in cast.annotators[0].client.get(page).text
