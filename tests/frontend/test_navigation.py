import re

from frontend.templatetags.tabs import TABS
from tests.support.scenes import Person, use_preset


def links(person, path, name):
    nav = re.search(f'aria-label="{name}">(.*?)</nav>', person.client.get(f"/p/lab/{path}").text, re.S)
    return {title: href for href, title in re.findall(r'<a href="(.*?)".*?>(.*?)</a>', nav[1] if nav else "")}


def test_each_role_sees_only_the_tabs_that_it_can_use(project, cast):
    reviewer = Person(project, "reviewer", "reviewer")
    for person, titles in (
        (cast.admin, ["Movies", "Label", "Results", "Models", "Team", "Settings"]),
        (reviewer, ["Movies", "Label", "Results", "Assistant", "Team", "Vocabulary"]),
        (cast.researcher, ["Movies", "Results", "Models", "Vocabulary"]),
        (cast.annotators[0], ["Movies", "Label", "My work", "Vocabulary"]),
    ):
        tabs = links(person, "", "Project")
        assert list(tabs) == titles
        assert {person.client.get(path).status_code for path in tabs.values()} == {200}


def test_every_page_of_a_tab_opens(project, cast):
    for page in (page for tab in TABS for page in tab.pages):
        assert cast.admin.client.get(f"/p/lab/{page.path}").status_code == 200, page


def test_someone_alone_is_spared_the_pages_for_teams_until_one_joins(project):
    admin = Person(project, "admin")
    use_preset(project, "solo")
    assert list(links(admin, "team/", "In this tab")) == ["Members", "Questions"]
    assert "Gold questions" in links(admin, "quality/gold/", "In this tab")  # its address still works

    Person(project, "annotator", "annotator")
    assert "Review" in links(admin, "team/", "In this tab")
