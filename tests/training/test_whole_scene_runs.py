"""Training and predicting in a whole-scene project, where nothing looks for people."""

import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from core.errors import BadInput
from movies.new_movie import Placement
from releases.freeze import freeze_now
from tests.evaluation.plain_files import tercet
from tests.support.moving_actors import REDUCED, generated, spec_for
from tests.support.scenes import SIT, STAND, WALK, cut_movie, drain, use_preset
from tests.support.videos import make_video
from tests.support.whole_scenes import label_as, make_whole_scene
from tests.training.backbones import tiny_backbone
from training.actions.detections import found_in
from training.actions.people import scene_example
from training.actions.recipes import BASELINE_2D, I3D
from training.actions.weights import build_model, load_model, to_bytes
from training.models import Run
from training.runs.lifecycle import check_run

COLOURS = [(220, 30, 30), (30, 30, 220)]
# One picture, and each individual does something else in it.
DOING = {"Mother": [SIT, STAND], "Pup": [WALK, SIT]}


@pytest.fixture
def release(project, cast, tmp_path, monkeypatch):
    monkeypatch.setattr("detection.proposer.load_proposer", lambda *_: pytest.fail("A proposer was loaded."))
    use_preset(make_whole_scene(project, *DOING), "solo")
    for shade, split in enumerate(("train", "val")):

        def draw(frame, shade=shade):
            return np.full((64, 96, 3), np.add(COLOURS[(frame + 1) // 4 % 2], 5 * shade), np.uint8)

        video = make_video(tmp_path / f"{split}.mp4", 8, 2, (96, 64), draw=draw)
        cut_movie(project, video, Placement(split=split))
    label_as(cast.annotators[:1], lambda name, time_ms: [DOING[name][time_ms // 2000 % 2]])
    return freeze_now(project, "v1")


def trained(admin, **wanted):
    number = admin.post("runs", release="v1", **wanted).json()["id"]
    drain("training")
    run = Run.objects.get(pk=number)
    assert run.job.state == "done", run.job.error
    return run


def test_a_model_learns_each_individuals_labels_and_predicts_them(release, cast, colour_recipe, tmp_path):
    run = trained(cast.admin, recipe="colours")
    assert (run.score.map_all_classes, run.true_box_score) == (1, None)
    for page in ("train/", f"train/{run.pk}/", f"scores/{run.score_id}/"):
        words = re.sub("<[^>]*>", "", cast.admin.client.get(f"/p/lab/{page}").text)
        assert not re.findall(r"(?i)\bbox|proposer|linker|actor ap", words.partition("New run")[0])

    started = cast.admin.post(f"runs/{run.pk}/predictions", movie=run.project.movies.get(split="val").pk)
    drain("training")
    address = f"{cast.admin.api}/predictions/{started.json()['id']}"
    stored = b"".join(cast.admin.client.get(f"{address}/detections.csv"))
    (tmp_path / "model.safetensors").write_bytes(
        b"".join(cast.admin.client.get(f"{cast.admin.api}/runs/{run.pk}/weights"))
    )
    out = tmp_path / "out"
    result = tercet(
        "predict", tmp_path / "val.mp4", "--weights", tmp_path / "model.safetensors", "--out", out
    )

    assert result.exit_code == 0, result.output
    tubes = [json.loads(line) for line in (out / "val-tubes.jsonl").read_text().splitlines()]
    assert {(tube["person_id"], tube["action_id"]) for tube in tubes if not tube["start"]} == {
        (0, SIT),
        (1, WALK),
    }
    for file in (stored, out / "val-detections.csv"):
        first = pl.read_csv(file).filter(pl.col("score") > 0.5, timestamp=0)
        assert first.select("person_id", "action_id").rows() == [(0, SIT), (1, WALK)]


def test_the_default_recipe_tells_individuals_apart(release, cast, tmp_path):
    run = trained(cast.admin, recipe="frozen", settings={"backbone": tiny_backbone(tmp_path / "backbone")})
    # One answer for both could not pass 0.67.
    assert run.score.map_all_classes > 0.9


@pytest.mark.parametrize("recipe", [BASELINE_2D, I3D])
def test_the_papers_recipes_learn_a_whole_scene_with_no_region_proposals(recipe, tmp_path):
    spec = replace(spec_for(recipe, **REDUCED), whole_scene=True, individuals=list(DOING))
    movie = generated(tmp_path, seed=0, keyframes=1)
    example = replace(
        scene_example(movie.examples[0].time_ms, [0, 1]), labels=np.eye(2, len(spec.classes), dtype=bool)
    )
    movie, model = replace(movie, examples=[example]), build_model(spec).cpu().train()

    model([model.reader(movie)(0, None)]).backward()
    ((_, found),) = found_in(load_model(to_bytes(model)), movie)

    assert all(weights.grad is not None for weights in model.parameters() if weights.requires_grad)
    assert not any("finder" in name for name in model.state_dict())
    assert found.boxes.tolist() == [[0, 0, 1, 1]] * 2 and not np.allclose(*found.scores)


@pytest.mark.parametrize("kind", ["proposer", "linker"])
def test_there_is_no_proposer_or_linker_to_train(project, kind):
    with pytest.raises(BadInput, match="whole scenes"):
        check_run(Run(project=make_whole_scene(project), kind=kind))
