"""A proposer or backbone that cannot load is refused where it is named. The hub is a local stand-in."""

import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from django.forms import modelform_factory
from huggingface_hub import constants

from detection import sources
from frontend.forms.settings import ProposerForm
from projects.models import Project
from releases.freeze import freeze_now
from tercet.cli import main
from tests.frontend.tabs import admin_tab
from tests.support.harness import free_port
from tests.training.colours import coloured_movie
from training.actions.checks import examine
from training.models import Run

REPOSITORIES = {
    "lab/whole": ["config.json", "model.safetensors"],
    "lab/sharded": ["config.json", "model.safetensors.index.json"],
    "lab/pickled": ["config.json", "pytorch_model.bin"],
}
REFUSALS = {"lab/gated": (401, "GatedRepo"), "lab/busy": (503, "")}


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    asked, ended = [], Event()

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name, _, file = self.path[1:].partition("/resolve/main/")
            asked.append(name)
            if name == "lab/slow":
                ended.wait()
            status, code = REFUSALS.get(name, (401, "RepoNotFound"))
            if name in REPOSITORIES:
                status, code = (200, "") if file in REPOSITORIES[name] else (404, "EntryNotFound")
            self.send_response(status)
            self.send_header("X-Error-Code", code)
            self.end_headers()

    def move_to(port):
        address = f"http://127.0.0.1:{port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address)

    def download(name):
        folder = tmp_path / "cache" / f"models--{name.replace('/', '--')}"
        for path in ("refs/main", "snapshots/abc/config.json", "snapshots/abc/model.safetensors"):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text("abc")

    sources._find_on_hub.cache_clear()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(sources, "HUB_SECONDS", 60)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        move_to(server.server_port)
        yield SimpleNamespace(asked=asked, download=download, unplug=lambda: move_to(free_port()))
        ended.set()
        server.shutdown()


@pytest.fixture
def objection(project):
    """What a project's form says to this proposer."""

    def to(name):
        form = modelform_factory(Project, ProposerForm, ["proposer"])
        return " ".join(
            form({"proposer": str(name)}, instance=Project.objects.get()).errors.get("proposer", [])
        )

    return to


@pytest.fixture
def release(project, tmp_path):
    for split in ("train", "val"):
        coloured_movie(project, tmp_path, split, seconds=3)
    return freeze_now(project, "v1")


def errors_of(release, recipe="frozen", **settings):
    return " ".join(
        examine(Run(project=release.project, release=release, recipe=recipe, settings=settings)).errors
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("fasterrcnn", "no such model"),
        ("lab/misspelt", "no such model"),
        ("lab/gated", "it is gated"),
        ("Faster R-CNN", "neither a folder"),
        ("https://huggingface.co/lab/whole", "neither a folder"),
        ("x" * 300, "neither a folder"),
        ("/no/such/folder", "no folder of that name"),
        ("missing.pth", "no file of that name"),
        ("runs/7.safetensors", "No finished run"),
    ],
)
def test_a_proposer_that_cannot_exist_is_refused(objection, name, cause):
    assert cause in objection(name)


def test_what_can_load_is_accepted_and_the_hub_is_asked_only_when_needed(objection, project, hub, tmp_path):
    Run.objects.create(project=project, kind="proposer", weights="runs/1.safetensors")
    Run.objects.create(project=project, kind="linker", weights="runs/2.safetensors")
    hub.download("lab/cached")
    (tmp_path / "model.pth").touch()
    assert "the folder has no config.json" in objection(tmp_path)
    (tmp_path / "config.json").touch()

    for name in (
        "",
        "detr",
        "faster-rcnn",
        "runs/1.safetensors",
        "lab/cached",
        tmp_path,
        tmp_path / "model.pth",
    ):
        assert objection(name) == ""
    assert objection("lab/pickled") == objection("lab/pickled") == ""
    assert "No finished run" in objection("runs/2.safetensors")
    assert hub.asked == ["lab/pickled"]


def test_a_slow_or_busy_hub_refuses_nothing(objection, monkeypatch):
    assert objection("lab/busy") == ""
    monkeypatch.setattr(sources, "HUB_SECONDS", 0.2)
    assert objection("lab/slow") == ""


def test_an_offline_site_accepts_only_what_it_has(objection, release, hub, monkeypatch):
    hub.download("lab/cached")
    hub.unplug()
    assert objection("lab/cached") == ""
    assert "cannot be reached" in objection("lab/whole")

    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert objection("lab/cached") == errors_of(release, backbone="lab/cached") == ""
    for refusal in (objection("detr"), errors_of(release), errors_of(release, "2d")):
        assert "has not been downloaded to this machine, and HF_HUB_OFFLINE is set" in refusal


def test_a_site_on_several_machines_leaves_paths_to_its_workers(objection, monkeypatch):
    spread = SimpleNamespace(BUCKET="lab", DATABASES={"default": {"ENGINE": "django.db.backends.postgresql"}})
    monkeypatch.setattr(sources, "settings", spread)

    assert objection("/models/cows.pth") == objection("/models/cows") == ""
    assert "no such model" in objection("lab/misspelt")


def test_a_proposer_that_has_gone_holds_up_no_other_change(objection):
    Project.objects.update(proposer="/gone.pth")

    assert objection("/gone.pth") == ""


def test_the_admin_saves_only_a_proposer_that_can_be_had(project, cast):
    refused = admin_tab(cast.admin.client, project).send(proposer="lab/misspelt")
    assert "no such model" in refused
    assert Project.objects.get().proposer == ""

    refused.send(proposer="lab/whole")
    assert Project.objects.get().proposer == "lab/whole"


def test_a_run_needs_its_backbone_or_weights(release):
    assert errors_of(release) == errors_of(release, backbone="lab/sharded") == ""
    assert "has no model.safetensors" in errors_of(release, backbone="lab/pickled")
    assert "neither a folder" in errors_of(release, backbone="")
    assert "no file of that name" in errors_of(release, "i3d", rgb_weights="/lost.pt")


def test_no_door_queues_a_run_whose_backbone_cannot_exist(release, project, cast):
    client, settings = cast.admin.client, {"backbone": "lab/misspelt"}
    asked = {"release": "v1", "recipe": "frozen"}
    in_admin = {
        "project": project.pk,
        "kind": "actions",
        "seed": 0,
        "settings": '{"backbone": "lab/misspelt"}',
    }

    replies = [
        client.post("/p/lab/train/", asked | {"frozen-backbone": "lab/misspelt"}).text,
        client.post("/admin/training/run/add/", in_admin | {"despite_warnings": "on"}).text,
        client.post("/api/projects/lab/runs", asked | {"settings": settings}, "application/json").text,
        CliRunner().invoke(main, ["train", "--project", "lab", "--set", "backbone=lab/misspelt"]).stderr,
    ]

    for reply in replies:
        assert "cannot be used: Hugging Face has no such model" in reply
    assert not Run.objects.exists()


def test_checking_imports_no_torch(own_site):
    code = """import sys, tercet.wsgi, tercet.urls
from detection.sources import check_proposer
try:
    check_proposer("lab/whole")
except Exception as error:
    print("torch" in sys.modules, error)"""
    env = os.environ | own_site | {"HF_HUB_OFFLINE": "1"}

    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True).startswith(
        "False The proposer “lab/whole” cannot be used"
    )
