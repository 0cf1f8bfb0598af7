"""Choosing a subject, and detectors that take it as text."""

import json
import string

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from transformers import (
    CLIPTokenizer,
    Owlv2Config,
    Owlv2ForObjectDetection,
    Owlv2ImageProcessor,
    Owlv2Processor,
)

from core.subjects import COCO, class_for, noun_for, plain_classes
from detection.faster_rcnn import COCO_CLASSES
from detection.known_subjects import classes_of, meaning
from detection.proposer import load_proposer
from projects.models import Project
from tercet.cli.commands.new import new
from tercet.cli.commands.videos import track
from tests.support.videos import make_video

LABELS = plain_classes(dict(enumerate(COCO_CLASSES)))


def test_the_listed_subjects_are_the_stock_proposers_own():
    assert sorted(LABELS) == sorted(COCO)


@pytest.mark.parametrize(
    ("typed", "a", "many", "title"),
    [
        ("Cattle", "a cow", "cows", "cow"),
        ("people", "a person", "people", "person"),
        (" puppies ", "a puppy", "puppies", "dog"),
        ("sheep", "a sheep", "sheep", "sheep"),
        ("buses", "a bus", "buses", "bus"),
        ("tv", "a tv", "tvs", "tv"),
        ("computer mice", "a computer mouse", "computer mice", "mouse"),
        ("mouse", "a mouse", "mice", None),
        ("Mice", "a mouse", "mice", None),
        ("fruit flies", "a fruit fly", "fruit flies", None),
        ("an octopus", "an octopus", "octopuses", None),
        ("zebrafish", "a zebrafish", "zebrafish", None),
    ],
)
def test_a_subject_has_its_noun_and_its_class(typed, a, many, title):
    found = class_for(typed, LABELS)
    assert (noun_for(typed).a, noun_for(typed).many) == (a, many)
    assert (found and COCO_CLASSES[LABELS[found]]) == title


def test_a_detector_of_animals_means_the_animal_by_mouse(tmp_path):
    config = {"model_type": "yolos", "id2label": {"0": "Mouse", "1": "Rat"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert meaning(str(tmp_path), "mice") == "The proposer will look for mice."
    assert "does not know cows" in meaning(str(tmp_path), "cattle")


def test_the_commands_say_what_a_subject_means(db, tmp_path, monkeypatch):
    monkeypatch.setattr("tercet.processes.startup.open_database", lambda: None)
    assert "look for cows" in CliRunner().invoke(new, ["barn", "--subject", "Cattle"]).output
    assert "people draw the first boxes" in CliRunner().invoke(new, ["cage", "--subject", "mice"]).output
    assert list(Project.objects.values_list("subject", flat=True)) == ["cow", "mouse"]
    monkeypatch.setenv("TERCET_PROPOSER", "detr")
    refused = CliRunner().invoke(track, [str(make_video(tmp_path / "a.mp4", 1)), "--subject", "mouse"])
    assert "the device is “computer mouse”" in str(refused.exception)


@pytest.fixture
def owl(tmp_path):
    """An OWLv2 with random weights, whose box head is zero: each box is just its cell of a 4 × 4 grid."""
    tokens = [letter + end for letter in string.ascii_lowercase for end in ("", "</w>")]
    vocabulary = {token: n for n, token in enumerate(["!", *tokens, "<|startoftext|>", "<|endoftext|>"])}
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    text = {"vocab_size": len(vocabulary), "bos_token_id": 53, "eos_token_id": 54}
    torch.manual_seed(0)
    model = Owlv2ForObjectDetection(
        Owlv2Config(
            text_config=sizes | text,
            vision_config=sizes | {"image_size": 64, "patch_size": 16},
            projection_dim=8,
        )
    )
    for layer in (model.box_head.dense2, model.class_head.logit_shift, model.class_head.logit_scale):
        for values in layer.parameters():
            values.data.zero_()
    model.save_pretrained(tmp_path)
    tokenizer = CLIPTokenizer(vocabulary, [], pad_token="!", model_max_length=16)
    Owlv2Processor(Owlv2ImageProcessor(size={"height": 64, "width": 64}), tokenizer).save_pretrained(tmp_path)
    return str(tmp_path)


@pytest.mark.parametrize(("height", "width"), [(60, 120), (120, 60)])
def test_a_prompted_detector_s_boxes_are_shares_of_the_picture_and_not_of_its_padding(owl, height, width):
    still = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    proposer = load_proposer(owl, "Pigs")
    assert (proposer.detector.prompt, classes_of(owl, "Pigs")) == ("a photo of a pig", ["pig"])
    [found] = proposer.propose([still], 0)
    # The square's cells are 30 pixels wide, and the first is centred at (30, 30).
    assert min(abs(found[:, :4] * [width, height, width, height] - [15, 15, 45, 45]).max(axis=1)) < 0.1
    assert found[:, :4].min() >= 0 and found[:, :4].max() <= 1
    [other] = load_proposer(owl, "mouse").propose([still], 0)
    assert other[0, 4] != found[0, 4]
