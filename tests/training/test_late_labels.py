"""What was never asked is left out of every recipe's loss, start and tuning."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from consensus.models import Truth
from detection.models import Box
from pipeline.project_settings import add_label
from projects.vocabulary import NewLabel
from releases.freeze import freeze_now
from tests.support.moving_actors import REDUCED, generated, spec_for
from tests.support.scenes import SIT, drain
from tests.training.backbones import tiny_backbone
from tests.training.colours import coloured_movie
from training.actions.detections import found_in
from training.actions.footage import NOT_ASKED
from training.actions.model import Outputs
from training.actions.people import example_of
from training.actions.recipe import ActionClass, Spec
from training.actions.recipes import RECIPES
from training.actions.stored import footage_of, stored_model
from training.actions.weights import build_model
from training.models import Run
from training.tasks import start_run


def outputs_for(count, exclusive):
    classes = [ActionClass(number, "", "group") for number in range(count)]
    return Outputs(Spec("", {}, classes, exclusive, 1000, 3000, "person"))


@pytest.mark.parametrize("exclusive", [{}, {"group": False}, {"group": True}])
def test_the_loss_is_that_of_a_vocabulary_without_the_class(exclusive):
    logits = torch.tensor([[1.0, -2, 3], [0.5, 0, 9], [1, 2, 3]], requires_grad=True)
    labels = torch.tensor([[1, 0, NOT_ASKED], [0, 0, NOT_ASKED], [NOT_ASKED] * 3])

    loss = outputs_for(3, exclusive).loss(logits, labels)
    loss.backward()

    assert 3 * loss.item() == pytest.approx(
        2 * outputs_for(2, exclusive).loss(logits[:2, :2], labels[:2, :2]).item()
    )
    assert not logits.grad[labels == NOT_ASKED].any() and logits.grad[0, :2].all()


@pytest.mark.parametrize("name", list(RECIPES))
def test_no_recipe_learns_a_no_that_was_not_asked(name, tmp_path):
    movie = generated(tmp_path, seed=0, keyframes=1)
    (example,) = movie.examples
    unknown = np.flatnonzero(~example.labels.any(0)).tolist()
    settings = {"backbone": tiny_backbone(tmp_path)} if name == "frozen" else REDUCED | {"frames": 5}
    model = build_model(spec_for(RECIPES[name], **settings)).cpu()
    read = model.reader(replace(movie, examples=[replace(example, not_asked=unknown)]))

    model([read(0, None)]).backward()

    last_layer = model.head.linear if name == "frozen" else model.head[-1]
    assert unknown and not last_layer.bias.grad[unknown].any()


@pytest.mark.usefixtures("colour_recipe", "colour_finder")
def test_a_run_learns_a_late_label_from_the_movies_that_were_asked(project, tmp_path):
    def movies(*splits):
        made = [coloured_movie(project, tmp_path, split, seconds=3) for split in splits]
        Box.objects.update(origin=Box.Origin.IMPORT)
        return made

    movies("train", "train", "train", "val")
    blush = add_label(project, NewLabel("blush"))
    asked = movies("train", "val")
    red = Box.objects.filter(movie__in=asked, truth__label__number=SIT)
    Truth.objects.bulk_create(Truth(box=box, label=blush, source="import") for box in red)
    run = Run(project=project, kind="actions", recipe="colours", release=freeze_now(project, "v1"))

    start_run(run)
    drain("training")

    run.refresh_from_db()
    assert run.true_box_score.map == 1
    assert "left out of training and scores: blush" in run.log
    box = red.first()
    footage = footage_of(box.movie, [example_of(box.time_ms, [(*box.corners, 1)], [0])])
    [(_, found)] = found_in(stored_model(run.weights), footage)
    assert found.scores[0, -1] > 0.7  # as a no in three movies of four, it would be near 0.25
