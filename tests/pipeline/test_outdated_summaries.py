"""Whatever changes how a movie's answers count outdates its summary at once, before any worker runs."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from movies.video.sample import write_sample
from pipeline.ingest.intake import add_movie
from pipeline.project_settings import save_settings
from pipeline.recount import assign_splits, unfinished_recounts
from quality.summaries import behind, refresh
from tests.releases.imports import imported, written
from tests.support.scenes import STAND, bare_movie, place_people


@pytest.fixture
def movies(project):
    """A training and a test movie, with summaries that are up to date."""
    made = [
        place_people(bare_movie(project, 2, split, split=split), stage="boxes") for split in ("train", "test")
    ]
    for movie in made:
        refresh(movie.pk)
    assert behind(project) == []
    return made


def outdated(project):
    return sorted(project.movies.filter(pk__in=behind(project)).values_list("name", flat=True))


def recounting(project):
    subjects = unfinished_recounts(project).values("subject")
    return sorted(project.movies.filter(pk__in=subjects).values_list("name", flat=True))


def test_a_new_protocol_outdates_and_recounts_the_splits_whose_preset_changes(project, cast, movies):
    project.test_preset = "solo"
    project.save()

    cast.admin.client.post(reverse("protocol", args=[project.slug]), {"working": "alone"})

    assert outdated(project) == recounting(project) == ["train"]


def test_a_new_limit_outdates_and_recounts_every_movie(project, cast, movies):
    group = project.groups.last()
    sent = {"name": group.name, "limit": 2}

    cast.admin.client.post(reverse("admin:projects_labelgroup_change", args=[group.pk]), sent)

    assert outdated(project) == recounting(project) == ["test", "train"]


@pytest.mark.parametrize(("regrouped", "expected"), [(True, ["test", "train"]), (False, [])])
def test_a_label_outdates_every_movie_by_its_group_but_not_by_its_name(
    project, cast, movies, regrouped, expected
):
    label = project.labels.get(number=STAND)
    group = project.groups.exclude(pk=label.group_id).first() if regrouped else label.group
    sent = {"name": "be upright", "group": group.pk, "shortcut": label.shortcut}

    cast.admin.client.post(reverse("admin:projects_label_change", args=[label.pk]), sent)

    assert project.labels.get(number=STAND).name == "be upright"
    assert outdated(project) == recounting(project) == expected


@pytest.mark.parametrize(("preset", "recounted"), [("paper", ["train"]), ("", [])])
@pytest.mark.parametrize("by_import", [False, True])
def test_a_move_to_another_split_outdates_the_movie(project, movies, tmp_path, by_import, preset, recounted):
    project.val_preset = preset
    project.save()

    if by_import:
        imported(written(tmp_path, "val_excluded_timestamps.csv", ["train,0000"]))
    else:
        assign_splits(project, {movies[0].pk: "val"})

    assert project.movies.get(name="train").split == "val"
    assert (outdated(project), recounting(project)) == (["train"], recounted)


def test_a_video_that_arrives_for_imported_labels_outdates_their_movie(project, tmp_path):
    imported(written(tmp_path, "train.csv", [f"sample,0001,0.1,0.1,0.4,0.9,{STAND},0"]))
    refresh(project.movies.get().pk)
    write_sample(tmp_path / "sample.mp4")

    add_movie(project, tmp_path / "sample.mp4")

    assert outdated(project) == ["sample"]


def test_a_new_preset_takes_no_more_statements_for_more_movies(project):
    def statements(preset, more_movies):
        for number in range(more_movies):
            bare_movie(project, 1, f"{preset}{number}")
        project.preset = preset
        with CaptureQueriesContext(connection) as queries:
            save_settings(project, {project: ["preset"]})
        return len(queries)

    assert statements("lean", 2) == statements("solo", 20)
