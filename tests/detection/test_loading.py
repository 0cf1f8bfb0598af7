import hashlib
import socket
from fractions import Fraction

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from torchvision.models import detection
from transformers import YolosConfig, YolosForObjectDetection, YolosImageProcessor

from core.boxes import iou_matrix
from core.errors import BadInput
from detection import faster_rcnn, hardware, inference
from detection.faster_rcnn import COCO, Checkpoint, FasterRcnnDetector, checkpoint_bytes, small_faster_rcnn
from detection.proposer import load_default, load_proposer
from training.proposer.loop import starting_point

STILL = np.random.default_rng(0).integers(0, 256, (64, 96, 3), np.uint8)


@pytest.fixture
def detr_at_hand(monkeypatch, detr):
    monkeypatch.setattr("detection.hub_detector.hub_detector", lambda source, subject: detr.detector)


def test_without_coco_weights_the_default_is_detr_with_a_note(weight_host, detr_at_hand):
    proposer, note = load_default()
    assert proposer.name == "detr"
    assert "could not be downloaded" in note


def test_a_host_that_never_answers_is_given_up_on(weight_host, monkeypatch):
    monkeypatch.setattr(faster_rcnn, "HOST_TIMEOUT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setattr(COCO.value, "url", f"http://127.0.0.1:{silent.getsockname()[1]}/coco-00.pth")
        with pytest.raises(BadInput, match="does not answer"):
            load_proposer("faster-rcnn")


def test_a_damaged_download_is_not_used(weight_host):
    (weight_host / "coco-00000000.pth").write_text("<html>Sign in to this network</html>")
    with pytest.raises(BadInput, match="invalid hash"):
        load_proposer("faster-rcnn")


def test_coco_weights_download_once_and_can_start_a_fine_tuning(weight_host, monkeypatch):
    weights = detection.fasterrcnn_resnet50_fpn(weights=None, weights_backbone=None).state_dict()
    # The published file predates a renaming of these layers, and has no batch counters.
    old = {
        name.replace("conv.0.0.", "conv.").replace(".0.weight", ".weight").replace(".0.bias", ".bias")
        if name.startswith(("rpn", "backbone.fpn"))
        else name: values
        for name, values in weights.items()
        if "num_batches" not in name
    }
    torch.save(old, file := weight_host / "new")
    file = file.rename(weight_host / f"coco-{hashlib.sha256(file.read_bytes()).hexdigest()[:8]}.pth")
    monkeypatch.setattr(COCO.value, "url", COCO.url.replace("coco-00000000.pth", file.name))

    proposer, note = load_default("cow")
    assert (proposer.name, proposer.label, note) == ("faster-rcnn", 21, "")

    by_path = faster_rcnn.read_checkpoint(file, "cow")
    assert by_path.norm_epsilon == faster_rcnn.coco_checkpoint().norm_epsilon == 1e-12
    torch.save({faster_rcnn.CLASS_WEIGHT: weights[faster_rcnn.CLASS_WEIGHT]}, file)
    assert faster_rcnn.read_checkpoint(file, "cow").norm_epsilon == 1e-5  # someone's own, under that name

    file.unlink()
    start = starting_point("cow", seed=0)
    predictor = faster_rcnn.restore(start.checkpoint).roi_heads.box_predictor
    assert start.origin == "COCO weights"
    assert torch.equal(predictor.cls_score.weight, weights[faster_rcnn.CLASS_WEIGHT][[0, 21]])
    assert torch.equal(predictor.bbox_pred.bias[4:], weights["roi_heads.box_predictor.bbox_pred.bias"][84:88])


def test_a_cached_detector_loads_with_no_network(detr, monkeypatch):
    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: attempts.append(address) or 1 / 0)
    assert load_proposer("detr", "Cow").label == 21
    assert not attempts


def test_an_unknown_subject_is_refused_with_the_classes_there_are(detr_at_hand):
    with pytest.raises(BadInput, match=r"no class “pig”.* cow, "):
        load_proposer("detr", "pig")


@pytest.mark.parametrize(
    "build",
    [
        detection.fasterrcnn_resnet50_fpn,
        detection.fasterrcnn_resnet50_fpn_v2,
        detection.fasterrcnn_mobilenet_v3_large_fpn,
    ],
)
def test_a_checkpoint_finds_what_torchvision_finds_with_it(build, tmp_path, monkeypatch):
    for module in (hardware, inference):
        monkeypatch.setattr(module, "fast_dtype", lambda device: torch.float32)
    monkeypatch.setattr(inference, "quantise", lambda *_: None)  # random weights rank boxes by a hair
    torch.manual_seed(0)
    options = {"min_size": 64, "rpn_post_nms_top_n_test": 10, "box_score_thresh": 0}
    stock = build(weights=None, weights_backbone=None, num_classes=2, **options)
    pixels = torch.from_numpy(STILL).permute(2, 0, 1) / 255
    with torch.no_grad():
        for _ in range(20):  # gives the batch norms statistics worth folding
            stock.backbone(stock.transform.normalize(pixels)[None])
        [expected] = stock.eval()([pixels])
    torch.save({"model": stock.state_dict(), "epoch": 3}, tmp_path / "model.pth")

    detector = load_proposer(str(tmp_path / "model.pth"), "cow").detector
    detector.model.rpn._post_nms_top_n["testing"] = 10
    [found] = detector.detect([STILL], (96, 64), 0)
    assert iou_matrix(found["boxes"][0].tolist(), expected["boxes"][0].numpy() / (96, 64, 96, 64)) > 0.99
    assert found["scores"][0].item() == pytest.approx(expected["scores"][0].item(), abs=0.001)


def test_half_precision_does_not_round_the_anchors_of_a_wide_picture():
    model = FasterRcnnDetector(Checkpoint(small_faster_rcnn().state_dict(), ["", "person"]))
    anchors = []
    model.model.rpn.anchor_generator.register_forward_hook(lambda _, inputs, made: anchors.extend(made))
    model.detect([STILL], (1280, 64), 0.5)
    assert anchors[0].dtype == torch.float32


def test_a_checkpoint_keeps_its_subject_and_threshold(tmp_path):
    path = tmp_path / "cows.safetensors"
    path.write_bytes(checkpoint_bytes(Checkpoint(small_faster_rcnn().state_dict(), ["", "cow"], 0.65)))
    assert load_proposer(str(path), "cow").threshold == 0.65
    with pytest.raises(BadInput, match="no class “person”"):
        load_proposer(str(path))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({faster_rcnn.CLASS_WEIGHT: torch.zeros(2, 256), "note": Fraction(1, 2)}, "does not hold"),
        ({"fc.weight": torch.zeros(2)}, "does not hold"),
        ([1, 2], "does not hold"),
        ({faster_rcnn.CLASS_WEIGHT: torch.zeros(5, 256)}, "has 4 classes"),
        ({faster_rcnn.CLASS_WEIGHT: torch.zeros(2, 256)}, "layers match none"),
    ],
)
def test_a_file_with_objects_or_without_every_layer_is_refused(tmp_path, content, cause):
    torch.save(content, tmp_path / "model.pt")
    with pytest.raises(BadInput, match=cause):
        load_proposer(str(tmp_path / "model.pt"))


@pytest.mark.parametrize("name", ["missing.pth", "missing.safetensors", "/no/such/folder"])
def test_a_mistyped_path_is_named(name):
    with pytest.raises(BadInput, match=f"{name}.* does not exist"):
        load_proposer(name)


def test_any_hugging_face_detector_loads_from_a_folder_unless_weights_are_missing(tmp_path):
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    config = YolosConfig(**sizes, image_size=[64, 64], id2label={0: "cow"})
    YolosForObjectDetection(config).save_pretrained(tmp_path)
    YolosImageProcessor(size={"shortest_edge": 64, "longest_edge": 96}).save_pretrained(tmp_path)
    [boxes] = load_proposer(str(tmp_path), "cow").propose([STILL], threshold=0)
    assert len(boxes) and boxes.min() >= 0 and boxes.max() <= 1

    weights = load_file(tmp_path / "model.safetensors")
    save_file({k: v for k, v in weights.items() if "bbox" not in k}, tmp_path / "model.safetensors")
    with pytest.raises(BadInput, match="no trained weights for bbox_predictor"):
        load_proposer(str(tmp_path), "cow")
