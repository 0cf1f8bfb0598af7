import re
from dataclasses import asdict

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from core.downloads import Download
from jobs.attempts import claim_job
from jobs.models import Job
from movies.models import Keyframe, Movie
from pipeline.ingest.intake import add_movie
from pipeline.ingest.preparation import propose_boxes
from pipeline.recount import recount_later
from pipeline.reopen import set_status
from projects.new_project import create_project
from quality.summaries import refresh
from tests.support.scenes import STAND, Person, bare_movie, drain, finish, place_people, use_preset
from tests.support.stored import source_path
from tests.support.videos import make_video


def stages(page):
    return {name: int(done) for done, name in re.findall(r'value="(\d+)" max="\d+" aria-label="(.+?)"', page)}


def test_home_goes_straight_to_someones_only_project(cast):
    create_project("other")
    assert cast.annotators[0].client.get("/").url == "/p/lab/"
    assert "Other" in cast.admin.client.get("/").text


def test_each_role_is_offered_what_it_may_do(project, cast):
    place_people(bare_movie(project, 2))
    offers = ["Start labelling", ">Export</a>", "Add videos", ">Team</a>"]

    def offered(person):
        page = person.client.get("/p/lab/").text
        return [offer for offer in offers if offer in page]

    assert offered(cast.annotators[0]) == ["Start labelling"]
    assert offered(cast.researcher) == [">Export</a>"]
    assert offered(cast.admin) == ["Start labelling", "Add videos", ">Team</a>"]


def test_labelling_and_the_assistant_are_offered_only_while_there_is_work(project, cast):
    use_preset(project, "solo")
    place_people(bare_movie(project, 2))
    offers = ["Start labelling", "Too much to watch?", "See the results"]

    def offered():
        page = cast.admin.client.get("/p/lab/").text
        return [offer for offer in offers if offer in page]

    assert offered() == offers[:2]
    finish([cast.admin], STAND)
    assert offered() == offers[2:]


@pytest.mark.parametrize(
    "action",
    ["sample/", "invite/", "enlist/", "protocol/", "vocabulary/", "vocabulary/replace/", "movies/1/retry/"],
)
def test_only_admins_change_a_project(project, cast, client, action):
    outsider = Person(create_project("other"), "outsider", "reviewer")
    assert Person(project, "reviewer", "reviewer").client.post(f"/p/lab/{action}").status_code == 403
    assert cast.researcher.client.post(f"/p/lab/{action}").status_code == 403
    assert outsider.client.post(f"/p/lab/{action}").status_code == 404
    assert outsider.client.post("/new/").status_code == 403
    assert client.post(f"/p/lab/{action}").url.startswith("/login/")


def test_a_movie_cannot_be_seen_through_another_project(project):
    movie = bare_movie(project, 1)
    outsider = Person(create_project("other"), "outsider", "reviewer")
    for path in (
        f"/p/lab/movies/{movie.pk}/",
        f"/p/other/movies/{movie.pk}/",
        "/p/lab/",
        "/p/lab/vocabulary/",
    ):
        assert outsider.client.get(path).status_code == 404


def test_a_team_too_small_for_the_preset_is_told_so(project):
    admin = Person(project, "admin")
    Person(project, "annotator", "annotator")
    assert "takes 3 people who label, and there is 1." in admin.client.get("/p/lab/").text
    use_preset(project, "lean")
    assert "takes 2 people" in admin.client.get("/p/lab/").text
    assert "too small" not in admin.client.post("/p/lab/enlist/", follow=True).text


def test_the_page_takes_no_more_queries_for_437_movies(project, cast):
    def queries():
        with CaptureQueriesContext(connection) as made:
            assert cast.admin.client.get("/p/lab/").status_code == 200
        return len(made)

    bare_movie(project, 2)
    few = queries()
    Movie.objects.bulk_create(
        Movie(project=project, name=f"film{number}", interval_ms=1000, segment_ms=3000)
        for number in range(436)
    )
    assert queries() == few
    assert "Page 1 of 22" in cast.admin.client.get("/p/lab/").text
    assert cast.admin.client.get("/p/lab/?q=film43").text.count(">film43") == 7


def test_a_movies_page_counts_each_stage_and_shows_no_labels(project, cast):
    use_preset(project, "solo")
    movie = place_people(bare_movie(project, 3), stage="links")
    annotator, path = cast.annotators[0], f"/p/lab/movies/{movie.pk}/"
    assert list(stages(annotator.client.get(path).text).values()) == [3, 3, 3, 0, 0]

    finish([cast.annotators[1]], STAND)
    set_status(movie, [2000], Keyframe.Status.FLAGGED)
    page = annotator.client.get(path).text
    assert stages(page)["Labelled"] == 2
    assert "stand" not in page
    assert "annotator2" not in page


def test_a_long_movie_is_counted_only_when_asked(project, cast):
    movie = bare_movie(project, 2500)
    client, path = cast.annotators[0].client, f"/p/lab/movies/{movie.pk}/"
    page = client.get(path).text
    assert not stages(page) and f'href="/p/lab/label/?movie={movie.pk}">Label this movie' in page
    assert stages(client.get(f"{path}?progress").text)["Cut"] == 2500


def test_a_failure_shows_its_cause_and_can_be_retried(project, cast, tmp_path):
    video = make_video(tmp_path / "clip.mp4", 2)
    movie = add_movie(project, video)
    source_path(movie).write_bytes(b"not a video")
    drain("media")
    path = f"/p/lab/movies/{movie.pk}/"
    assert Job.objects.get(state="failed").error in cast.admin.client.get(path).text
    assert "1 movie has stopped" in cast.admin.client.get("/p/lab/").text

    source_path(movie).write_bytes(video.read_bytes())
    cast.admin.client.post(f"{path}retry/")
    drain("media")
    assert stages(cast.admin.client.get(path).text)["Cut"] == 2


def test_one_click_adds_the_sample_once(project, cast):
    assert cast.admin.client.post("/p/lab/sample/").url == f"/p/lab/movies/{project.movies.get().pk}/"
    assert "already in Lab" in cast.admin.client.post("/p/lab/sample/", follow=True).text
    assert Job.objects.filter(state="queued").count() == 2


def test_a_recount_is_not_called_preparing(project, cast):
    place_people(bare_movie(project, 1))
    finish(cast.annotators, STAND)
    recount_later(project.movies.all())

    page = cast.admin.client.get("/p/lab/").text

    assert "Answers are being recounted" in page and ">Recounting<" in page


def test_a_movies_picture_is_never_a_flagged_still(project, cast):
    movie = place_people(bare_movie(project, 2))

    def pictures():
        return re.findall(r'class="poster" src=".*?(\d+).jpg', cast.admin.client.get("/p/lab/").text)

    for time in movie.keyframes.order_by("time_ms").values_list("time_ms", flat=True):
        assert pictures() == [str(time)]
        set_status(movie, [time], Keyframe.Status.FLAGGED)
    assert not pictures()


def test_home_shows_progress_and_failures_in_as_many_queries_for_any_number_of_projects(project, cast):
    def home():
        with CaptureQueriesContext(connection) as made:
            return cast.admin.client.get("/").text, len(made)

    use_preset(project, "solo")
    movie = place_people(bare_movie(project, 3))
    refresh(movie.pk)
    assert "0 of 3 keyframes labelled" in home()[0]
    finish([cast.admin], STAND)
    set_status(movie, [2000], Keyframe.Status.FLAGGED)
    page, few = home()
    assert "2 of 2 keyframes labelled" in page

    refresh(movie.pk)
    for number in range(3):
        propose_boxes.enqueue(bare_movie(create_project(f"other{number}"), 4))
    propose_boxes.jobs().update(state=Job.State.FAILED)
    page, many = home()
    assert "2 of 2 keyframes labelled" in page and page.count("1 movie has stopped") == 3
    assert many == few


def test_a_movie_in_preparation_says_what_is_happening(project, cast):
    movie = bare_movie(project, 4)
    propose_boxes.enqueue(movie)
    assert "Waiting for a worker" in cast.admin.client.get("/p/lab/").text
    propose_boxes.jobs().update(state=Job.State.RUNNING)
    assert "The model that finds people is loading" in cast.admin.client.get("/p/lab/").text
    movie.keyframes.filter(time_ms=2000).update(proposed=True, linked=True)
    page = cast.admin.client.get("/p/lab/").text
    assert "Now: drawing boxes." in page and 'data-left="3"' in page


def test_the_time_left_follows_the_workers_speed(project, cast, page, live_server):
    movie = bare_movie(project, 40)
    movie.keyframes.update(has_still=False)
    propose_boxes.enqueue(movie)
    session = cast.admin.client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.add_init_script("window.now = 0; performance.now = () => window.now")
    page.goto(f"{live_server.url}/p/lab/")
    expect(page.locator("#time-left")).to_contain_text("will show here")

    for minutes, ready in ((5, 10), (7, 20)):  # the first five went on loading the model
        page.evaluate("now => { window.now = now }", minutes * 60_000)
        movie.keyframes.filter(pk__in=movie.keyframes.order_by("time_ms")[:ready]).update(linked=True)
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        expect(page.locator("#preparing")).to_contain_text(f"{ready} ready")
    expect(page.locator("#time-left")).to_have_text("About 4 minutes left, at the present speed.")


def test_a_models_download_shows_only_in_the_project_that_waits_for_it(project, cast):
    other = create_project("other")
    propose_boxes.enqueue(bare_movie(other, 2))
    job = propose_boxes.enqueue(bare_movie(project, 2))
    claim_job(job)
    Job.objects.filter(pk=job.pk).update(download=asdict(Download("lab/net", 40e6, 167e6, 41)))

    assert "40 of 167 MB, about 40 seconds left" in cast.admin.client.get("/p/lab/").text
    assert "lab/net" not in cast.admin.client.get("/p/other/").text

    Job.objects.update(state=Job.State.QUEUED)  # as when its worker is killed
    claim_job(Job.objects.get(pk=job.pk))
    assert "lab/net" not in cast.admin.client.get("/p/lab/").text
