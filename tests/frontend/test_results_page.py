import csv
import io
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from detection.models import Individual
from movies.models import Movie
from tests.frontend.quality_pages import link, stills, text_of
from tests.releases.helpers import tercet
from tests.support.scenes import LEFT, RIGHT, SIT, STAND, TALK, WALK, Person, drain, finish, use_preset

# By movie and person, their labels at each second from 1 on.
STORY = {
    ("first", 0): [[STAND, TALK], [STAND, TALK], [STAND], [WALK], [STAND]],
    ("first", 1): [[SIT], [SIT]],
    ("second", 4): [[WALK], [WALK], [STAND]],
}


@pytest.fixture
def story(project, tmp_path):
    """Ada is in both movies, which had different treatments."""
    rows = (
        f"{movie},{second},{','.join(map(str, RIGHT if person else LEFT))},{label},{person}\n"
        for (movie, person), seconds in STORY.items()
        for second, labels in enumerate(seconds, 1)
        for label in labels
    )
    (tmp_path / "labels.csv").write_text("".join(rows))
    tercet("import", tmp_path / "labels.csv")
    for name, person, treatment in (("first", 0, "=saline"), ("second", 4, "drug")):
        project.movies.filter(name=name).update(columns={"treatment": treatment})
        Individual.objects.create(movie=project.movies.get(name=name), person=person, name="Ada")
    return project.movies.get(name="first")


def table(person, name, columns, query="", **only):
    text = person.client.get(f"/p/lab/statistics/{name}.csv?{query}").getvalue().decode()
    rows = (row for row in csv.DictReader(io.StringIO(text)) if only.items() <= row.items())
    return [tuple(row[column] for column in columns.split()) for row in rows]


def test_shares_are_of_time_in_view_and_one_name_is_one_individual(project, story):
    reviewer = Person(project, "reviewer", "reviewer")

    page = text_of(reviewer, "statistics/")

    assert "stand 50.0% 5 s 3" in page and page.index("Time budget") < page.index("Share of all labels")
    assert table(reviewer, "budget", "individual seconds share", label="stand") == [
        ("Ada", "5", "0.625"),
        ("first #1", "0", "0"),
    ]


def test_a_reviewer_stays_blind_to_the_movies_columns(project, story, cast):
    reviewer = Person(project, "reviewer", "reviewer")
    for path in ("statistics/", "statistics/ethogram.csv"):
        address = f"/p/lab/{path}?by=column:treatment"
        assert b"drug" in cast.researcher.client.get(address).getvalue()
        assert b"drug" not in reviewer.client.get(address).getvalue()


def test_each_table_can_be_had_by_a_column_of_the_movies(story, cast):
    def by_treatment(name, columns, **only):
        return table(cast.researcher, name, f"treatment {columns}", "by=column:treatment", **only)

    assert by_treatment("budget", "seconds_in_view bouts", label="stand") == [
        ("'=saline", "7", "2"),
        ("drug", "3", "1"),
    ]
    assert by_treatment("bout_lengths", "median longest", label="stand")[0] == ("'=saline", "2", "3")
    assert by_treatment("bout_transitions", "label then times") == [
        ("'=saline", "stand", "walk", "1"),
        ("'=saline", "walk", "stand", "1"),
        ("drug", "walk", "stand", "1"),
    ]
    assert by_treatment("ethogram", "individual start end", label="sit") == [("'=saline", "1", "0.5", "2.5")]
    assert "walk 66.7% 2 s" in text_of(cast.researcher, "statistics/?by=column:treatment&only=drug")


@pytest.mark.parametrize("query", ["only=nobody", "movie=0", "by=column:gone&page=9&lanes=x&show=y"])
def test_an_old_link_still_opens(story, cast, query):
    assert "Results" in text_of(cast.researcher, f"statistics/?{query}")
    assert len(table(cast.researcher, "bout_transitions", "times", query)) == (2 if "gone" in query else 0)


def test_large_results_say_when_they_are_old_and_are_computed_again(story, cast, monkeypatch):
    monkeypatch.setattr("evaluation.stored_statistics.MOST_ROWS_INLINE", 3)
    assert "Waiting for a worker" in text_of(cast.researcher, "statistics/")
    drain("labels")
    Movie.objects.filter(name="second").delete()
    assert "has changed since" in text_of(cast.researcher, "statistics/")

    monkeypatch.setattr("evaluation.stored_statistics.REST", timedelta())
    assert "Waiting for a worker" in text_of(cast.researcher, "statistics/")
    drain("labels")

    assert "stand 57.1% 4 s" in text_of(cast.researcher, "statistics/")


def test_browse_has_a_card_for_each_bout_and_finds_an_individual(story, cast):
    def browse(**query):
        return cast.researcher.client.get("/p/lab/browse/", query)

    def bouts(**query):
        people = browse(**query).context["people"]
        return [(one["box"].movie.name, one["bout"]["start"], one["bout"]["seconds"]) for one in people]

    assert len(bouts()) == 7
    assert bouts(individual="ada", label=STAND) == [
        ("first", "0:00.5", 3),
        ("first", "0:04.5", 1),
        ("second", "0:02.5", 1),
    ]
    assert bouts(individual="1") == [("first", "0:00.5", 2)]
    assert stills(browse(individual="Bea")) == []
    assert link(browse(label=WALK), "Open in the movie") == f"/p/lab/movies/{story.pk}/?t=4.0&individual=0"


def test_a_bout_leads_from_the_ethogram_into_the_player(
    project, cast, film, live_server, page, accessibility_faults
):
    use_preset(project, "solo")
    movie = film(4, lambda time_ms: {0: LEFT, 1: RIGHT} if time_ms >= 2000 else {0: LEFT})
    finish([cast.admin], STAND)
    session = cast.researcher.client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])

    page.goto(f"{live_server.url}/p/lab/statistics/")
    assert accessibility_faults(page) == []
    page.locator(".ethogram .lane a").last.click()

    expect(page).to_have_url(f"{live_server.url}/p/lab/movies/{movie.pk}/?t=2.0&individual=1")
    page.goto(f"{live_server.url}/p/lab/browse/?individual=1")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the clip").click()
    assert download.value.suggested_filename == "movie0-1.5-3.5.mp4"
