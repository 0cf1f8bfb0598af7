import re

from django.db.models import CharField
from django.db.models.functions import Cast
from playwright.sync_api import expect

from pipeline.ingest.intake import add_movie
from projects.models import Project
from releases.freeze import freeze_now
from tests.frontend.driver import Workspace
from tests.support.scenes import SIT, STAND, bare_movie, drain, use_preset
from tests.support.videos import make_video
from tests.support.whole_scenes import label_as, make_whole_scene, scene_movie, truth_by_name

ABOUT_BOXES = re.compile(
    r".{0,30}\b(?:box|boxes|proposer|linker|links|tracklets?|not a person)\b.{0,30}", re.I
)


def test_someone_makes_a_whole_scene_project_and_labels_one_movie(
    live_server, cast, page, tmp_path, accessibility_faults
):
    session = cast.admin.client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.goto(f"{live_server.url}/new/")
    page.get_by_label("Name", exact=True).fill("Cage")
    page.get_by_label("The whole scene").check()
    page.get_by_label("several individuals").fill("Mother\nPup")
    page.get_by_label("Alone").check()
    page.get_by_role("button", name="Create project").click()
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("link", name="Individuals").click()
    assert not accessibility_faults(page)
    project = Project.objects.get(slug="cage")
    _, chosen = (add_movie(project, make_video(tmp_path / f"day{day}.mp4", 1 + day)) for day in (1, 2))
    drain("media")

    page.get_by_role("link", name="Movies", exact=True).click()
    page.get_by_role("link", name="Columns", exact=True).click()
    page.get_by_placeholder("Name a new column").fill("treatment")
    page.get_by_role("textbox", name="New column day2").fill("saline")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("textbox", name="treatment day2")).to_have_value("saline")
    assert not accessibility_faults(page)

    page.get_by_role("link", name="Movies", exact=True).click()
    page.get_by_role("link", name="Label day2").click()
    workspace = Workspace(page)
    for name, label in (("Mother", "sit"), ("Pup", "stand")):
        expect(workspace.screen.locator(".whom")).to_have_text(name)
        workspace.wait_for_stills()
        workspace.press("Shift+X", "Shift+Delete", "z", "?")
        assert not ABOUT_BOXES.findall(page.locator("body").inner_text())
        workspace.press("Escape")
        assert not page.locator(".box").count()
        assert not accessibility_faults(page)
        workspace.propose([label])
    expect(page.get_by_text("This movie has nothing more to label.")).to_be_visible()
    assert truth_by_name(chosen) == {"Mother": [[SIT]] * 3, "Pup": [[STAND]] * 3}

    page.get_by_role("link", name="Back to the movie").click()
    expect(page.locator("#columns")).to_contain_text("treatment: saline")
    page.go_back()
    page.get_by_role("link", name="Go on with the other movies").click()
    expect(page.locator("#place")).to_contain_text("Mother in day1")


def test_no_page_speaks_of_boxes_and_the_forecast_counts_individuals(project, cast):
    use_preset(make_whole_scene(project, "Mother", "Pup"), "lean")
    movie = scene_movie(project, 2)
    label_as(cast.annotators, {"Mother": [SIT], "Pup": [STAND]})
    project.labels.filter(name__contains="box").update(name=Cast("number", CharField()))
    freeze_now(project, "v1")
    bare_movie(project, 5, "uncut")

    pages = ["", "vocabulary/", "individuals/", f"movies/{movie.pk}/", "scores/"]
    pages += ["quality/", *(f"quality/{name}/" for name in ("annotators", "classes", "gold", "notes"))]
    pages += [f"quality/annotators/{cast.annotators[0].user.pk}/", "train/"]
    pages += [f"export/releases/{name}" for name in ("", "v1/", "v1/changes/")]
    said = {}
    for name in pages:
        response = cast.admin.client.get(f"/p/lab/{name}")
        assert response.status_code == 200, name
        said[name] = ABOUT_BOXES.findall(re.sub(r"(?s)<script.*?</script>|<[^>]*>", " ", response.text))
    assert not {name: words for name, words in said.items() if words}
    hours = b"".join(cast.admin.client.get("/p/lab/quality/hours.csv")).decode().splitlines()
    assert '"Propose","Verify","Review"' in hours[0] and "Boxes" not in hours[0]
    assert ",10,10,0," in next(line for line in hours if line.startswith('"lean"'))


def test_a_movie_that_is_not_the_projects_cannot_be_labelled(cast):
    for wanted in ("7", "x", "9" * 30):
        assert cast.admin.client.get(f"/p/lab/label/?movie={wanted}").status_code == 404
