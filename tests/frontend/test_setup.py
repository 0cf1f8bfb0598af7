import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from projects.models import Project
from tests.support.scenes import STAND, bare_movie, drain, finish, place_people, truth, use_preset

FORM = {
    "name": "Ward study",
    "working": "team",
    "preset": "standard",
    "vocabulary": "ava",
    "interval_ms": 1000,
    "segment_ms": 3000,
    "subject": "person",
}
OWN = {"vocabulary": "own", "pasted": "[pose]\nstand\nsit\n[Hands]\nwash"}


def groups(project):
    return [(group.name, group.required, group.limit, group.labels.count()) for group in project.groups.all()]


def limits(project, **changed):
    sent = {"form-TOTAL_FORMS": project.groups.count(), "form-INITIAL_FORMS": project.groups.count()}
    for place, group in enumerate(project.groups.all()):
        required, limit = changed.get(group.name, (group.required, group.limit))
        sent |= {
            f"form-{place}-id": group.pk,
            f"form-{place}-limit": limit,
            f"form-{place}-required": required,
        }
    return sent


def test_a_new_project_has_avas_classes_and_the_settings_given(cast):
    sent = FORM | {"working": "alone", "interval_ms": 500, "test_preset": "paper"}
    assert cast.admin.client.post("/new/", sent).url == "/p/ward-study/"
    project = Project.objects.get(slug="ward-study")
    assert (project.preset, project.interval_ms, project.test_preset) == ("solo", 500, "paper")
    assert sorted(groups(project)) == [
        ("Person-object", False, 3, 49),
        ("Person-person", False, 3, 17),
        ("Pose", True, 1, 14),
    ]


def test_any_name_gets_a_free_address(cast):
    urls = [cast.admin.client.post("/new/", FORM | {"name": name}).url for name in ("Lab", "病棟", "病棟")]
    assert urls == ["/p/lab-2/", "/p/project/", "/p/project-2/"]


def test_an_own_vocabulary_leads_on_to_its_groups_limits(cast):
    page = cast.admin.client.post("/new/", FORM | OWN).url
    project = Project.objects.get(slug="ward-study")
    assert groups(project) == [("Pose", True, 1, 2), ("Hands", False, 3, 1)]
    assert "greater than or equal to 1" in cast.admin.client.post(page, limits(project, Hands=(True, 0))).text
    cast.admin.client.post(page, limits(project, Hands=(True, 2)))
    assert groups(project)[1] == ("Hands", True, 2, 1)


def test_a_vocabulary_file_keeps_its_ids(cast):
    file = SimpleUploadedFile("actions.csv", b"id,name\n7,graze\n3,rest\n")
    cast.admin.client.post("/new/", FORM | {"vocabulary": "own", "file": file})
    labels = Project.objects.get(slug="ward-study").labels
    assert list(labels.values_list("number", "name")) == [(3, "rest"), (7, "graze")]


@pytest.mark.parametrize(
    ("pasted", "cause"),
    [
        ("", "Either write the actions"),
        ("sit\nSit", "already on line 1"),
        (f"[{'g' * 101}]\nsit", "1 to 100"),
    ],
)
def test_a_bad_vocabulary_names_its_fault_and_makes_no_project(cast, pasted, cause):
    assert cause in cast.admin.client.post("/new/", FORM | OWN | {"pasted": pasted}).text
    assert Project.objects.count() == 1


def test_the_vocabulary_can_be_replaced_after_boxes_are_checked_but_not_after_labels(project, cast):
    use_preset(project, "solo")
    place_people(bare_movie(project, 1), stage="boxes")
    annotator = cast.annotators[0]
    annotator.do(expect="boxes")
    stale = annotator.next()

    cast.admin.client.post("/p/lab/vocabulary/replace/", OWN)
    assert annotator.send(stale, {"yes": [1]}).status_code == 400  # 1 was "bend/bow" on that page
    annotator.do(2, expect="propose")
    assert truth() == {0: [2]}

    assert "in use" in cast.admin.client.post("/p/lab/vocabulary/replace/", {"vocabulary": "ava"}).text
    assert project.labels.count() == 3


def test_going_solo_recounts_the_answers_given(project, cast):
    place_people(bare_movie(project, 1))
    finish(cast.annotators[:1], STAND)
    cast.admin.client.post("/p/lab/protocol/", {"working": "alone"})
    drain("labels")
    assert truth() == {0: [STAND]}
