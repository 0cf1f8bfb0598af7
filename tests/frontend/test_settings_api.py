"""The routes that do for scripts what the settings pages do."""

import pytest

from frontend.api.work import subjects_of
from jobs.kinds import all_kinds
from jobs.models import Job
from pipeline.ingest.preparation import cut_movie
from projects.models import AuditEntry, Project
from projects.new_project import create_project
from tests.support.scenes import LEFT, RIGHT, STAND, Person, bare_movie, place_people, use_preset


@pytest.fixture
def admin(project):
    return Person(project, "admin")


@pytest.fixture
def ask(admin):
    def ask(method, route="", body=None, status=200):
        url = route if route.startswith(("/", "http")) else f"{admin.api}/{route}".rstrip("/")
        reply = getattr(admin.client, method.lower())(url, body, content_type="application/json")
        assert reply.status_code == status, reply.content
        return reply.json() if reply.content else None

    return ask


def names(vocabulary):
    return {group["name"]: [label["name"] for label in group["labels"]] for group in vocabulary["groups"]}


def test_a_subject_is_stored_as_its_singular(ask):
    assert ask("POST", "/api/projects", {"slug": "barn", "subject": " Cattle"}, 201)["subject"] == "cow"
    assert ask("PATCH", "", {"subject": "Mice"})["subject"] == "mouse"


def test_a_project_is_made_with_its_vocabulary_or_not_at_all(ask):
    labels = [{"name": "rear", "group": "Pose", "id": 7}, {"name": "groom"}]
    wanted = {
        "slug": "cage",
        "labels": labels,
        "preset": "solo",
        "whole_scene": True,
        "individuals": ["A", "B"],
    }
    for wrong, cause in [
        ({"labels": labels * 2}, "twice"),
        ({"slug": "~cage"}, "slug"),
        ({"slug": "lab"}, "already a project"),
        ({"interval": 500}, "interval: There is no such field"),
        ({"proposer": "runs/9.safetensors"}, "No finished run"),
    ]:
        assert cause in ask("POST", "/api/projects", wanted | wrong, 400)["detail"]
    assert Project.objects.count() == 1

    made = ask("POST", "/api/projects", wanted, 201)

    assert (made["name"], made["preset"], made["individuals"]) == ("Cage", "solo", ["A", "B"])
    assert names(ask("GET", "/api/projects/cage/vocabulary")) == {"Pose": ["rear"], "Actions": ["groom"]}
    assert AuditEntry.objects.first().action == "Made a project"


def test_a_looser_preset_settles_what_was_answered_and_pages_give_each_person_once(ask, admin, project):
    place_people(bare_movie(project, 3), (LEFT, RIGHT))
    admin.do(STAND)
    assert ask("GET", "ground-truth")["results"] == []

    assert ask("PATCH", "", {"preset": "solo"})["preset"] == "solo"

    first = ask("GET", "ground-truth?page_size=2")
    people = first["results"] + ask("GET", first["next"])["results"]
    assert [(one["time"], one["box"]) for one in people] == [(time, list(LEFT)) for time in range(3)]
    assert people[0]["labels"] == [{"id": STAND, "name": "stand", "source": "solo"}]
    assert ask("GET", "ground-truth?split=val")["results"] == []


def test_labels_are_added_renamed_regrouped_and_retired(ask, project):
    ask("PUT", "labels", {"labels": [{"name": "run"}]})
    assert "twice" in ask("POST", "labels", {"labels": [{"name": "dig"}, {"name": "Run"}]}, 400)["detail"]
    taken = {"labels": [{"name": "dig", "shortcut": "1"}]}
    assert "shortcut" in ask("POST", "labels", taken, 400)["detail"]
    assert names(ask("POST", "labels", {"labels": [{"name": "dig"}]}, 201)) == {"Actions": ["run", "dig"]}
    assert "already has" in ask("PATCH", "labels/2", {"name": "RUN", "group": "New"}, 400)["detail"]

    ask("PATCH", "labels/2", {"name": "burrow", "group": "Paws", "retired": True})
    ask("PATCH", "labels/2", {"retired": False})
    changed = ask("PUT", "groups", {"name": "paws", "new_name": "Feet", "limit": 1})

    assert names(changed) == {"Actions": ["run"], "Feet": ["burrow"]}
    assert changed["groups"][1]["limit"] == 1
    assert len(project.labels.get(number=2).past_retirements) == 1


def test_a_member_who_loses_their_role_gives_their_work_back(ask, project):
    place_people(bare_movie(project, 2))
    annotator = Person(project, "annotator", "annotator")
    annotator.next()
    assert "no account" in ask("PUT", "members", {"username": "nobody", "role": "reviewer"}, 400)["detail"]

    member = ask("PUT", "members", {"username": "Annotator", "role": "researcher", "set_aside": True})

    assert ask("GET", "members")["results"] == [member]
    assert (member["role"], member["set_aside"]) == ("researcher", True)
    assert not project.rounds.filter(leases__isnull=False).exists()
    ask("DELETE", f"members/{member['id']}", status=204)
    ask("DELETE", f"members/{member['id']}", status=404)


def test_movies_move_with_their_group_and_a_bad_request_moves_none(ask, project):
    one, two, _ = (bare_movie(project, 1, name) for name in ("one", "two", "three"))
    ask("PATCH", f"movies/{one.pk}", {"group": "site", "split": "val"})
    assert ask("PATCH", f"movies/{two.pk}", {"group": "site", "name": "second"})["split"] == "val"
    ask("PUT", "splits", {"movies": {"one": "test", "missing": "val"}}, 400)
    ask("PATCH", f"movies/{two.pk}", {"split": "train", "columns": {"x" * 500: "1"}}, 400)
    assert project.movies.filter(split="val").count() == 2

    moved = ask("PUT", "splits", {"movies": {"one": "test"}})

    assert moved["movies"] == {"one": "test", "second": "test", "three": "train"}


def test_work_is_deleted_only_by_someone_who_is_sure(ask, admin, project):
    use_preset(project, "solo")
    labelled, untouched = place_people(bare_movie(project, 2)), bare_movie(project, 2, "other")
    admin.do(STAND)
    for route in (f"movies/{labelled.pk}", ""):
        assert "sure=true" in ask("DELETE", route, status=400)["detail"]
    ask("DELETE", f"movies/{untouched.pk}", status=204)
    assert list(project.movies.all()) == [labelled]

    ask("DELETE", f"{admin.api}?sure=true", status=204)

    assert not Project.objects.exists()
    assert AuditEntry.objects.first().action == "Deleted a project"


def test_work_counts_only_this_projects_jobs_and_names_failures(ask, project):
    assert {kind.subject for kind in all_kinds().values()} <= subjects_of(project).keys()
    cut_movie.enqueue(bare_movie(create_project("other"), 1))
    job = cut_movie.enqueue(bare_movie(project, 1))
    assert ask("GET", "work")["left"] == 1

    Job.objects.update(state="failed", error="The file is gone.")
    work = ask("GET", "work")
    ask("POST", "work/retry", status=202)

    assert (work["left"], [failed["error"] for failed in work["failed"]]) == (0, ["The file is gone."])
    assert list(Job.objects.filter(state="queued")) == [job]
