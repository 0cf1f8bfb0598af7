"""How large the layers are, and so how much arithmetic a keyframe takes. No torch."""

from dataclasses import dataclass
from math import ceil

from training.actions.recipe import Values, Work

STRIDE = 16  # of Mixed_4e, and of a ResNet's conv4
CHANNELS = {"rgb": 3, "flow": 2}
STEM = (64, 64, 192)
# Each branch's channels: 1×1; 1×1 then 3×3×3; the same again; pool then 1×1.
MIXED = {
    "Mixed_3b": (64, 96, 128, 16, 32, 32),
    "Mixed_3c": (128, 128, 192, 32, 96, 64),
    "Mixed_4b": (192, 96, 208, 16, 48, 64),
    "Mixed_4c": (160, 112, 224, 24, 64, 64),
    "Mixed_4d": (128, 128, 256, 24, 64, 64),
    "Mixed_4e": (112, 144, 288, 32, 64, 64),
}
POOLED_BEFORE = "Mixed_4b"
FINDER_CHANNELS, HIDDEN = 256, 1024
FINDER_GRID, ACTION_GRID = 7, 3
REGIONS_LEARNT = 64  # of each keyframe, by the finder's second stage


@dataclass(frozen=True)
class Trunk:
    """A ResNet up to conv4, with the multiply-adds that each input pixel costs."""

    weights: str
    channels: int
    conv2: int
    conv3_and_4: int


TRUNKS = {
    "resnet50": Trunk("timm/resnet50.a1_in1k", 1024, 13_312, 49_664),
    "resnet18": Trunk("timm/resnet18.a1_in1k", 256, 9_216, 16_384),
}
CONV1 = 64 * 7 * 7 // 4  # for each input channel


def narrowed(channels: int, width: float) -> int:
    return max(4, round(channels * width))


def streams(values: Values) -> list[str]:
    return values["streams"].split("+")


def i3d_work(values: Values) -> Work:
    clips = sum(_i3d(values, CHANNELS[stream]) for stream in streams(values))
    return Work(0, (clips + (0 if values["follow_tracklet"] else _finder(values))) / 1e9)


def baseline_work(values: Values) -> Work:
    trunk, stacked = TRUNKS[values["trunk"]], CHANNELS["flow"] * values["frames"]
    flow = _pixels(values) * (2 * CONV1 * stacked + 3 * (trunk.conv2 + trunk.conv3_and_4))
    return Work(0, (_finder(values) + (flow if "flow" in streams(values) else 0)) / 1e9)


# A layer that learns costs three times its forward pass, or twice if its input needs no gradient.
def _finder(values: Values) -> float:
    trunk = TRUNKS[values["trunk"]]
    channels, hidden = narrowed(FINDER_CHANNELS, values["width"]), narrowed(HIDDEN, values["width"])
    proposing = _pixels(values) / STRIDE**2 * channels * (trunk.channels + 9 * channels)
    refining = REGIONS_LEARNT * hidden * (channels * FINDER_GRID**2 + hidden)
    return _pixels(values) * (CONV1 * 3 + trunk.conv2 + 3 * trunk.conv3_and_4) + 3 * (proposing + refining)


def _i3d(values: Values, inputs: int) -> float:
    first, second, channels = (narrowed(count, values["width"]) for count in STEM)
    steps = ceil(values["frames"] / 2)
    total = steps * (2 * inputs * first * 7**3 / 2**2 + 3 * second * (first + 27 * channels) / 4**2)
    stride = 8
    for name, branches in MIXED.items():
        if name == POOLED_BEFORE:
            steps, stride = ceil(steps / 2), STRIDE
        plain, wide_in, wide, slim_in, slim, pooled = (narrowed(count, values["width"]) for count in branches)
        weights = channels * (plain + wide_in + slim_in + pooled) + 27 * (wide_in * wide + slim_in * slim)
        total += 3 * steps * weights / stride**2
        channels = plain + wide + slim + pooled
    return total * _pixels(values)


def _pixels(values: Values) -> int:
    return values["input_height"] * values["input_width"]
