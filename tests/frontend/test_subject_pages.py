"""Choosing a subject, and the pages that then use its noun."""

from playwright.sync_api import expect

from pipeline.ingest.preparation import propose_boxes
from projects.models import Project
from tests.support.scenes import cut_movie, drain
from tests.support.videos import make_video


def test_a_project_of_mice_says_so_on_its_pages(project, cast, film, open_workspace, accessibility_faults):
    Project.objects.update(subject="mouse", preset="solo")
    movie = film(3)
    page = open_workspace(cast.admin).page
    site = page.url.partition("/p/")[0]
    expect(page.get_by_role("button", name="Not a mouse")).to_have_attribute(
        "title", "Remove the box from here on: it is not a mouse"
    )
    page.goto(f"{site}/p/{project.slug}/movies/{movie.pk}/")
    assert page.evaluate("import('/static/workspace/subject.js').then((m) => m.subject.many)") == "mice"
    page.goto(f"{site}/p/{project.slug}/browse/?show=removed")
    expect(page.get_by_role("heading", level=1)).to_have_text("Removed as not a mouse")

    page.goto(site)
    page.get_by_role("link", name="New project").click()
    page.get_by_label("Name", exact=True).fill("Cages")
    page.get_by_label("Subject class").fill("Mice")
    page.get_by_label("Alone").check()
    assert page.locator("#known-subjects [value='computer mouse']").count() == 1
    assert not accessibility_faults(page)
    page.get_by_role("button", name="Create project").click()
    card = page.get_by_role("region", name="People draw the first boxes")
    expect(card).to_contain_text("the device is “computer mouse”")
    assert not accessibility_faults(page)

    card.get_by_role("link", name="Settings").click()
    page.get_by_label("Subject class").fill("cattle")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("The proposer will look for cows.")).to_be_visible()
    assert Project.objects.get(slug="cages").subject == "cow"


def test_an_unproposed_run_opens_for_drawing_and_says_why(project, cast, open_workspace, tmp_path):
    Project.objects.update(subject="mouse")
    propose_boxes.enqueue(cut_movie(project, make_video(tmp_path / "cage.mp4", 3)))
    drain("models")
    page = open_workspace(cast.admin).page
    expect(page.get_by_text("Tercet cannot find mice yet").first).to_be_visible()
    expect(page.get_by_text("Keyframe 1 of 3")).to_be_visible()
