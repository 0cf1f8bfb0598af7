import pytest
import torch
from torch import nn

from detection.inference import WinogradConv


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 8, 12), (3, 7, 10), (1, 70, 65), (1, 5, 1030)])
@torch.inference_mode()
def test_it_gives_what_the_convolution_does_at_any_size(shape):
    torch.manual_seed(0)
    count, height, width = shape
    conv, features = nn.Conv2d(5, 7, 3, padding=1, bias=count == 1), torch.randn(count, 5, height, width)

    torch.testing.assert_close(WinogradConv(conv)(features), conv(features), rtol=0, atol=1e-4)


@pytest.mark.parametrize(
    "unlike", [{"stride": 2}, {"dilation": 2}, {"padding": 0}, {"groups": 2}, {"padding_mode": "reflect"}]
)
def test_it_stands_in_only_for_a_plain_convolution(unlike):
    assert WinogradConv.suits(nn.Conv2d(128, 128, 3, padding=1))
    assert not WinogradConv.suits(nn.Conv2d(128, 128, 3, **{"padding": 1} | unlike))
