"""The client against real processes."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import polars as pl
import pytest
from tercet_client import Tercet, TercetError, uploads

from tests.support.harness import MAKE_TOKEN, running
from tests.support.videos import make_video

ROOT = Path(__file__).parents[2]
SPANS = "movie,start,end,label\nhall,0,2,stand\nhall,2,5,walk\n"
AFTERWARDS = """
import importlib.util
assert not any(map(importlib.util.find_spec, ["django", "torch", "tercet"]))
print(lab.bouts().select("label", "start", "end").rows())
"""


@pytest.fixture
def site(own_site, tmp_path):
    made = subprocess.check_output([sys.executable, "-c", MAKE_TOKEN], env=os.environ | own_site, text=True)
    with running("start", env=own_site) as served:
        yield served.url, made.strip()


@pytest.fixture
def python_with_only_the_client():
    if not (python := os.environ.get("TERCET_CLIENT_PYTHON")):
        pytest.skip("TERCET_CLIENT_PYTHON does not name a Python that has only the client installed")
    return python


def test_the_manuals_example_runs_as_written_and_a_script_can_go_on_from_it(
    python_with_only_the_client, site, tmp_path, monkeypatch
):
    url, token = site
    video = make_video(tmp_path / "hall.mp4", 5)
    (tmp_path / "labels.csv").write_text(SPANS)
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/client.md").read_text(), re.S)[1]
    script = f"url, token = {url!r}, {token!r}\n{example}{AFTERWARDS}"

    printed = subprocess.check_output(
        [python_with_only_the_client, "-I", "-c", script], cwd=tmp_path, text=True
    )

    assert printed.strip() == "[('stand', 0.0, 1.5), ('walk', 1.5, 4.5)]"

    lab = Tercet(url, token).project("lab")
    assert lab.add_videos(video) == []
    lab.change_movie("hall", columns={"dose": "5"})
    assert lab.budget().select("label", "seconds", "dose").rows() == [("stand", 1.5, "5"), ("walk", 3.0, "5")]
    assert [person["labels"][0]["name"] for person in lab.ground_truth()] == ["stand"] * 2 + ["walk"] * 3
    assert lab.invite("A student").startswith(f"{url}/join/") and len(lab.invitations()) == 1
    lab.withdraw_invitation("A student")
    assert lab.invitations() == [] and lab.hours().is_empty()
    lab.request("POST", "hours/timeline", {"seconds": 180})
    assert lab.hours()["timeline"].to_list() == [0.05]
    assert lab.freeze("v1")["state"] == "frozen"
    assert "train.csv" in str(zipfile.ZipFile(lab.export(tmp_path / "v1.zip", release="v1")).namelist())

    detections = pl.DataFrame({"movie": "hall", "second": [0, 1], "label": "walk", "score": [0.9, 0.1]})
    assert lab.push_detections("mine", detections, threshold=0.3)["movies"] == 1
    with pytest.raises(TercetError, match="has no label"):
        lab.push_detections("mine", detections.with_columns(label=pl.lit("fly")))
    assert [(model["name"], model["threshold"]) for model in lab.pushed_models()] == [("mine", 0.3)]
    lab.delete_pushed_model("mine")
    assert lab.pushed_models() == []

    (tmp_path / "bad.csv").write_text("movie,start,end,label\nhall,3,1,walk\n")
    with pytest.raises(TercetError, match=r"bad\.csv"):
        lab.import_files(tmp_path / "bad.csv")
    with pytest.raises(TercetError, match="already a project called “lab”"):
        Tercet(url, token).create_project("lab")
    with pytest.raises(TercetError) as refusal:
        Tercet(url, "wrong").projects()
    assert refusal.value.status == 401

    offsets, send = [], lab._connection.json

    def stopping_once(method, path, **options):
        if method == "PUT":
            offsets.append(options["params"]["offset"])
            if len(offsets) == 3:
                raise KeyboardInterrupt
        return send(method, path, **options)

    monkeypatch.setattr(uploads, "PIECE_BYTES", 1000)
    monkeypatch.setattr(lab._connection, "json", stopping_once)
    (tmp_path / "more").mkdir()
    make_video(tmp_path / "more" / "yard.mp4", 3)
    (tmp_path / "more" / "notes.txt").write_text("not a video")
    with pytest.raises(KeyboardInterrupt):
        lab.add_videos(tmp_path / "more", split="val")
    [movie] = lab.add_videos(tmp_path / "more", split="val")
    assert (movie["name"], movie["split"], offsets[:4]) == ("yard", "val", [0, 1000, 2000, 2000])

    with pytest.raises(TercetError, match="cannot be brought back"):
        lab.delete()
    lab.delete(sure=True)
    assert Tercet(url, token).projects() == []
