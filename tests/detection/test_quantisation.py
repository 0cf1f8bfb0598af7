import pytest
import torch
from torch import nn
from torchvision.models import resnet18

from detection.faster_rcnn import Checkpoint, FasterRcnnDetector, small_faster_rcnn
from detection.inference import to_pixels
from detection.quantisation import IntegerConvolutions, IntegerLinear, patterns, quantise

CPU = torch.device("cpu")


def error(found, expected):
    return ((found - expected).norm() / expected.norm()).item()


@pytest.mark.parametrize("size", [(97, 61), (160, 128)])
def test_a_faster_rcnn_in_integers_sees_what_it_saw_at_any_size(size):
    torch.manual_seed(0)
    exact = small_faster_rcnn().eval()
    weights = {name: values.clone() for name, values in exact.state_dict().items()}
    fast = FasterRcnnDetector(Checkpoint(weights, ["", "person"])).model
    pixels = exact.transform.normalize(to_pixels([patterns()[0][::-1, 50:].copy()], size, CPU)[0])[None]

    with torch.inference_mode():
        found, expected = fast.backbone(pixels), exact.backbone(pixels)

    assert isinstance(fast.backbone.body, IntegerConvolutions)
    assert isinstance(fast.roi_heads.box_head.fc6, IntegerLinear)
    assert list(found) == list(expected)
    assert all(error(found[level], expected[level]) < 0.1 for level in expected)


def test_a_linear_layer_in_integers_keeps_its_values_and_takes_no_rows_too():
    torch.manual_seed(0)
    layer, rows = nn.Linear(300, 40).requires_grad_(False), torch.randn(2, 7, 300)
    assert error(IntegerLinear(layer)(rows), layer(rows)) < 0.03
    assert IntegerLinear(layer)(rows[0, :0]).shape == (0, 40)


def test_a_dead_channel_keeps_its_bias_and_unknown_layers_stay_as_they_are():
    model = nn.Sequential(nn.Conv2d(3, 2, 3), resnet18().bn1.eval()).requires_grad_(False)
    model[0].weight[0], model[0].bias[0] = 0, 0.8

    quantise(model, ["0", "1"], lambda stills, size: model[0](to_pixels(stills, size, CPU)))

    assert model[0](torch.rand(1, 3, 5, 5))[0, 0].numpy() == pytest.approx(0.8, abs=0.01)
    assert isinstance(model[1], nn.BatchNorm2d)
