"""The Team page, hours, invitations and instructions."""

import csv
import io
from datetime import UTC, datetime

from django.test import Client

from pipeline.ingest.intake import delete_movie
from projects.new_project import create_project
from projects.vocabulary import NewLabel, ava_labels
from tests.pipeline.test_practice import make_gold, settings
from tests.support.scenes import PASSWORD, STAND, Person, bare_movie, finish, place_people, seeing


def test_hours_follow_the_time_zone_and_outlast_the_movie_and_the_member(project, cast):
    person = Person(project, "=sum", "annotator")
    # In Berlin, the first is in March and the second, after the clocks have changed, in April.
    for name, moment in (("a", (2, 28, 23, 30)), ("b", (3, 31, 22, 30))):
        movie = place_people(bare_movie(project, 1, name))
        task = person.next(movie=movie.pk)
        person.send(task, seeing(task, [STAND]), seconds=1800)
        movie.submissions.update(received=datetime(2026, *moment, tzinfo=UTC))
    assert settings(cast.admin, time_zone="Mars/Olympus").status_code == 400
    settings(cast.admin, time_zone="Europe/Berlin")
    delete_movie(project.movies.get(name="a").pk)
    cast.admin.client.post(f"/p/lab/team/{person.user.pk}/", {"remove": ""})
    get = cast.admin.client.get

    march = get("/p/lab/team/hours.csv?month=2026-03")

    assert list(csv.reader(io.StringIO(march.text)))[1:] == [
        ["'=sum", "", "2026-03-01", "0.5", "0.5", "0.0", "0.0"]
    ]
    assert get(f"{person.api}/hours.csv?month=2026-03").text == march.text
    assert [day["date"] for day in get(f"{person.api}/hours?month=2026-4").json()["days"]] == ["2026-04-01"]
    assert "no longer a member" in get("/p/lab/team/?month=2026-03").text.lower()
    assert "such as 2026-03" in get(f"{person.api}/hours?month=March").json()["detail"]


def test_ones_own_page_shows_nobody_else_and_does_not_give_a_gold_task_away(project, cast, monkeypatch):
    make_gold(project, cast, 5)
    settings(cast.admin, gold_share=1)
    person = cast.annotators[0]
    cast.admin.post("hours/timeline", seconds=300)
    person.do(STAND)
    done = project.submissions.filter(user=person.user).count()

    monkeypatch.setattr("quality.own_accuracy.TASKS_AT_ONCE", done + 1)
    page = person.client.get("/p/lab/my-work/").context
    assert page["accuracy"].gold is None
    assert [day.username for day in page["days"]] == [person.user.username]

    monkeypatch.setattr("quality.own_accuracy.TASKS_AT_ONCE", done)
    assert person.client.get("/p/lab/my-work/").context["accuracy"].gold == 100


def test_invitations_are_named_listed_and_withdrawn(project, cast):
    admin, form = cast.admin, {"username": "new", "password1": PASSWORD, "password2": PASSWORD}
    used, withdrawn, by_api = (admin.post("invitations", name=name).json() for name in ("<i>A", "B", "C"))
    assert "&lt;i&gt;A" in admin.client.get("/p/lab/team/").text

    admin.client.post("/p/lab/team/withdraw/", {"invitation": withdrawn["id"]})
    admin.client.delete(f"{admin.api}/invitations/{by_api['id']}")
    Client().post(used["link"], form)

    assert [Client().get(each["link"]).status_code for each in (withdrawn, by_api)] == [410, 410]
    assert admin.client.get(f"{admin.api}/invitations").json()["results"] == []
    assert project.members.get(user__username="new").name == "<i>A"
    late = admin.client.post("/p/lab/team/withdraw/", {"invitation": used["id"]}, follow=True)
    assert "had already been used" in late.text


def test_an_old_team_page_does_not_undo_a_change_of_role(project, cast):
    admin, user = cast.admin.client, cast.annotators[0].user
    seen = next(
        row["seen"] for row in admin.get("/p/lab/team/").context["rows"] if row["member"].user == user
    )

    for role in ("reviewer", "researcher"):
        page = admin.post(f"/p/lab/team/{user.pk}/", {"role": role, "seen": seen}, follow=True)

    assert "has changed since you opened" in page.text
    assert user.memberships.get().role == "reviewer"


def test_an_old_tab_overwrites_neither_the_guide_nor_a_definition(project, cast):
    admin, label = cast.admin.client, project.labels.get(number=STAND)
    for page, field, before in (("guide", "guide", ""), (label.pk, "definition", label.definition)):
        for text in ("<b>First</b>\r\nline", "Second"):
            reply = admin.post(f"/p/lab/vocabulary/{page}/", {field: text, f"initial-{field}": before})
        assert "nothing was saved" in reply.text and "Second</textarea>" in reply.text

    reader = cast.annotators[0]
    assert reader.client.get(f"{reader.api}/vocabulary").json()["guide"] == "<b>First</b>\nline"
    assert reader.client.get("/p/lab/vocabulary/").text.count("&lt;b&gt;First") == 2


def test_examples_are_chosen_on_the_labels_page_and_by_the_api(project, cast):
    box = place_people(bare_movie(project, 1)).boxes.get()
    finish(cast.annotators, STAND)
    admin, label = cast.admin, project.labels.get(number=STAND)
    page = f"/p/lab/vocabulary/{label.pk}/"

    def change(examples):
        route = f"{admin.api}/labels/{STAND}"
        return admin.client.patch(route, {"examples": examples}, content_type="application/json").status_code

    assert "Use as example" in admin.client.get(page).text
    assert "Remove example" in admin.client.post(page, {"definition": "Up", "add": box.pk}, follow=True).text
    assert (change([box.pk + 1]), label.examples.count()) == (400, 1)
    assert (change([]), label.examples.count()) == (200, 0)


def test_only_avas_vocabulary_gets_avas_definitions(db):
    from_a_label_map = create_project("ava", [NewLabel(one.name, number=one.number) for one in ava_labels()])
    mice = create_project("mice", [NewLabel("stand", number=STAND)])

    assert len(set(from_a_label_map.labels.exclude(definition="").values_list("definition"))) == 80
    assert mice.labels.get().definition == ""
