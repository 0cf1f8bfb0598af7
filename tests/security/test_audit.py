import csv
import getpass
import io

import pytest
from click.testing import CliRunner
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from frontend.views.accounts import reset_link
from projects.audit import NO_END
from projects.models import AuditEntry
from releases.freeze import freeze_now
from tercet.audit.commands import ACTIONS
from tercet.cli import main
from tests.security.world import script_of
from tests.support.scenes import PASSWORD, STAND, bare_movie, drain, finish, place_people
from tests.support.videos import make_video
from tests.training.finished import finished_prediction, finished_run

TRAIL = "/admin/projects/auditentry/"


@pytest.fixture
def labelled(project, cast):
    movie = place_people(bare_movie(project, 1, "ward"))
    finish(cast.annotators, STAND)
    return movie


def trail():
    return list(AuditEntry.objects.order_by("pk").values_list("who", "through", "project", "action"))


def last_details():
    return AuditEntry.objects.first().details


def tercet(*words, **options):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False, **options)


def test_labelling_looking_and_refusals_leave_no_entry(labelled, cast):
    admin, annotator = cast.admin.client, cast.annotators[0].client
    admin.get("/p/lab/")
    admin.get("/p/lab/export/download?format=unknown")
    admin.post("/p/lab/export/releases/", {"name": "not a name"})
    admin.post("/admin/movies/movie/", {"action": "move_to_val"})
    admin.post(f"/admin/movies/movie/{labelled.pk}/delete/", {"asked": "yes"})  # without the tick
    annotator.post("/p/lab/invite/", {"role": "admin"})
    annotator.post(f"/admin/movies/movie/{labelled.pk}/delete/")
    Client().post("/p/lab/invite/", {"role": "admin"})
    tercet("export", "out.zip", "--project", "missing")

    assert trail() == []


def test_people_and_their_secrets_are_followed_without_storing_a_secret(project, cast):
    admin, newcomer = cast.admin.client, Client(REMOTE_ADDR="192.0.2.7")
    link = admin.post("/p/lab/invite/", {"role": "reviewer"}, follow=True).context["invitation"]["link"]
    newcomer.post(link, {"username": "newcomer", "password1": PASSWORD, "password2": PASSWORD})
    token = newcomer.post("/account/", {"name": "nightly"}, follow=True).context["new_token"]
    member = project.members.get(user__username="newcomer")
    newcomer.post(f"/account/tokens/{member.user.api_tokens.get().pk}/revoke/")
    admin.post(f"/admin/projects/membership/{member.pk}/change/", {"role": "annotator"})
    admin.post(f"/admin/projects/membership/{member.pk}/delete/", {"post": "yes"})
    stranger = Client()
    form = stranger.get(reset_link(member.user))["Location"]
    stranger.post(form, {"new_password1": PASSWORD * 2, "new_password2": PASSWORD * 2})

    assert trail() == [
        ("admin", "page", "lab", "Made an invitation"),
        ("newcomer", "page", "lab", "Accepted an invitation"),
        ("newcomer", "page", "", "Made an API token"),
        ("newcomer", "page", "", "Revoked an API token"),
        ("admin", "admin", "lab", "Changed member"),
        ("admin", "admin", "lab", "Deleted member"),
        ("(signed out)", "page", "", "Used a password reset link"),
    ]
    everything = str(list(AuditEntry.objects.values()))
    for fact in (
        "reviewer in Lab",
        "192.0.2.7",
        "nightly",
        "reviewer → annotator",
        "“newcomer”: a new password",
    ):
        assert fact in everything
    assert not [secret for secret in (link.split("/")[-2], token, PASSWORD, "md5$") if secret in everything]


def test_exports_releases_and_imports_are_recorded_from_pages_the_api_and_the_shell(labelled, cast, tmp_path):
    browser, script, shell = cast.researcher.client, script_of(cast.researcher), getpass.getuser()
    browser.get("/p/lab/export/download?format=ava&split=train").getvalue()
    assert "lab-ava-train.zip" in last_details()
    table = script.get("/api/projects/lab/exports/ava.csv?split=train").getvalue()
    script.post("/api/projects/lab/releases", {"name": "v1"}, "application/json")
    assert last_details() == "Added release “v1”"
    browser.get("/p/lab/statistics/classes.csv")
    sent = {"files": SimpleUploadedFile("old.csv", table.replace(b"ward", b"hall"))}
    upload = cast.admin.client.post("/api/projects/lab/imports", sent).json()["id"]
    drain("labels")
    cast.admin.client.post(f"/p/lab/import/{upload}/")
    assert "old.csv" in last_details()
    tercet("export", tmp_path / "train.csv", "--project", "lab", "--split", "train")
    assert last_details() == f"tercet export {tmp_path}/train.csv --project lab --split train"
    tercet("import", tmp_path / "train.csv", "--project", "lab", "--preview")
    tercet("release", "list", "--project", "lab")
    tercet("release", "freeze", "v2", "--project", "lab")
    tercet("password", "admin", input=f"{PASSWORD}\n{PASSWORD}\n")
    tercet("add", make_video(tmp_path / "yard.mp4", 1), "--project", "lab")

    assert trail() == [
        ("researcher", "page", "lab", "Exported"),
        ("researcher", "api", "lab", "Exported"),
        ("researcher", "api", "lab", "Froze a release"),
        ("researcher", "page", "lab", "Downloaded"),
        ("admin", "api", "lab", "Uploaded an import"),
        ("admin", "page", "lab", "Confirmed an import"),
        (shell, "shell", "lab", "Exported"),
        (shell, "shell", "lab", "Froze a release"),
        (shell, "shell", "", "Set a password"),
        (shell, "shell", "lab", "Added a movie"),
    ]


def test_models_and_what_they_drew_are_followed_and_a_viewing_counts_once(project, labelled, cast):
    run = finished_run(project, freeze_now(project, "v1"))
    video = f"{cast.admin.api}/predictions/{finished_prediction(run, labelled).pk}/video.mp4"

    cast.researcher.client.get(f"{cast.admin.api}/runs/{run.pk}/weights").getvalue()
    for piece in ("1-2", "0-0", "3-"):
        assert cast.researcher.client.get(video, headers={"Range": f"bytes={piece}"}).status_code == 206
    assert "ward" in last_details()
    cast.admin.client.post(f"/p/lab/train/{run.pk}/delete/")

    assert trail() == [
        ("researcher", "api", "lab", "Downloaded a model's weights"),
        ("researcher", "api", "lab", "Downloaded or watched a prediction"),
        ("admin", "page", "lab", "Deleted a training run"),
    ]


def test_an_export_that_is_cut_short_is_recorded(labelled, tmp_path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("releases.exports.archives.save_folder", interrupted)
    tercet("export", tmp_path / "out", "--project", "lab")
    assert last_details().endswith("It did not finish.")


@pytest.mark.parametrize(
    ("words", "step"),
    [
        (["export", "--project", "lab"], "releases.exports.archives.save_folder"),
        (["backup"], "tercet.backups.save.back_up"),
    ],
)
def test_a_command_has_its_entry_while_it_runs_so_a_kill_hides_nothing(
    labelled, tmp_path, monkeypatch, words, step
):
    def look(*_):
        seen.append(last_details())
        raise KeyboardInterrupt

    seen = []
    monkeypatch.setattr(step, look)
    tercet(*words, tmp_path / "out")

    assert seen == [f"tercet {' '.join(words)} {tmp_path}/out\n{NO_END}"]
    assert NO_END not in AuditEntry.objects.get().details


def test_a_change_whose_request_is_killed_before_it_ends_has_an_entry(project, labelled, cast, monkeypatch):
    def die(*_):
        raise SystemExit(9)

    monkeypatch.setattr("tercet.audit.requests._took_effect", die)
    with pytest.raises(SystemExit):
        script_of(cast.admin).delete(f"/api/projects/lab/movies/{labelled.pk}?sure=true")

    assert (trail(), project.movies.count()) == ([("admin", "api", "lab", "Deleted a movie")], 0)
    assert last_details() == f"For movie “ward”\n{NO_END}"


def test_entries_name_what_was_changed_and_outlast_it(project, labelled, cast):
    admin = cast.admin.client
    admin.post("/p/lab/protocol/", {"working": "alone"})
    admin.post("/admin/movies/movie/", {"action": "move_to_val", "_selected_action": labelled.pk})
    admin.post(f"/p/lab/quality/annotators/{cast.annotators[0].user.pk}/")
    admin.post(f"/admin/projects/project/{project.pk}/delete/", {"asked": "yes", "sure": "on"})

    deleted, aside, moved, protocol = AuditEntry.objects.all()
    assert protocol.details == "Changed project “Lab”: preset standard → solo"
    assert (moved.action, moved.details) == ("Movies: Move to the validation split", "For movie “ward”")
    assert (aside.action, aside.details) == ("Set an annotator aside", "For account “annotator1”")
    assert {"Deleted movie “ward”", "Deleted project “Lab”"} <= set(deleted.details.splitlines())
    assert {entry.project for entry in (deleted, aside, moved, protocol)} == {"lab"}
    assert "ward" in admin.get(TRAIL, {"q": "ward", "project": "lab"}).text


def test_a_label_added_after_work_began_is_recorded_by_name(project, labelled, cast):
    group = project.groups.get(name="Person-object")

    cast.admin.client.post("/admin/projects/label/add/", {"name": "mop", "group": group.pk})

    assert trail() == [("admin", "admin", "lab", "Added label")]
    assert last_details() == "Added label “mop”"


def test_admins_can_download_the_trail_but_not_shorten_it(cast):
    admin = cast.admin.client
    admin.post("/account/", {"name": "nightly"})
    everything = {"_selected_action": AuditEntry.objects.get().pk, "select_across": 1, "post": "yes"}

    admin.post(TRAIL, {"action": "delete_selected", **everything})
    sheet = admin.post(TRAIL, {"action": "download", **everything}).getvalue().decode()

    actions = [row["action"] for row in csv.DictReader(io.StringIO(sheet))]
    assert actions == ["Audit entries: Download as CSV", "Made an API token"]


def test_every_command_is_recorded_or_known_to_need_no_entry():
    record_for_themselves = {"add", "start", "invite"}
    take_nothing = {"evaluate", "keyframes", "serve", "stats", "status", "sweep", "track", "worker"}
    recorded = {words.split()[0] for words in ACTIONS}

    present = set(main.list_commands(None))

    assert not present - recorded - record_for_themselves - take_nothing


def test_sending_round_again_names_the_label_and_the_movies(project, labelled, cast):
    admin, label = cast.admin.client, project.labels.get(name="swim")
    chosen = {"action": "send_round_again", "_selected_action": labelled.pk, "asked": "yes"}

    admin.post("/admin/movies/movie/", chosen | {"label": label.pk})
    assert "label: “swim”" in last_details()

    admin.post(f"{reverse('quality-add-label', args=['lab'])}?label={label.number}", {"movies": labelled.pk})
    assert "label: “swim”; movies: “ward”" in last_details()
