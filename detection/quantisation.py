"""Runs the costly layers of a detector in 8-bit integers on the CPU, through ONNX Runtime."""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
import onnxruntime
import torch
from torch import Tensor, fx, nn

from detection.onnx_graphs import INPUT, ConvolutionGraph, LinearGraph, Range

PATTERN_SIZE, PATTERNS, SHAPES = (320, 224), 2, 600
HEADROOM = 1.25  # real pictures reach a little further than the patterns do
LEAST_WEIGHTS = 500_000  # of a linear layer that is worth a call of its own
MOST_THREADS = 8  # for each part; one picture keeps no more than these busy

Look = Callable[[Sequence[np.ndarray], tuple[int, int]], object]


def quantise(model: nn.Module, parts: Sequence[str], look: Look) -> None:
    """Replaces the named convolutional parts of a model, and its wide linear layers.

    `look` runs the model on RGB pictures at a width and height, which shows the range of each layer.
    """
    traced = {name: fx.symbolic_trace(nn.Sequential(model.get_submodule(name))) for name in parts}
    probes = {name: Probe(part) for name, part in traced.items() if ConvolutionGraph.suits(part)}
    for name, layer in list(model.named_modules()):
        if isinstance(layer, nn.Linear) and layer.weight.numel() >= LEAST_WEIGHTS:
            model.set_submodule(name, IntegerLinear(layer))
    for name, probe in probes.items():
        model.set_submodule(name, probe)
    with torch.inference_mode():
        look(patterns(), PATTERN_SIZE)
    for name, probe in probes.items():
        model.set_submodule(name, IntegerConvolutions(ConvolutionGraph(traced[name], probe.ranges.found)))


def patterns() -> list[np.ndarray]:
    """Overlapping shapes of all sizes have a photograph's statistics, and are the same for every project."""
    generator, pictures = np.random.RandomState(0), []
    for _ in range(PATTERNS):
        picture = np.zeros((*PATTERN_SIZE[::-1], 3), np.uint8)
        for radius in np.geomspace(max(PATTERN_SIZE), 2, SHAPES):
            centre, axes = generator.rand(2) * PATTERN_SIZE, radius * generator.uniform(0.1, 1, 2)
            colour = np.clip(generator.uniform(0, 255) + generator.normal(0, 40, 3), 0, 255)
            ellipse: Any = centre, axes, generator.uniform(0, 180)
            cv2.ellipse(picture, ellipse, colour.tolist(), -1, cv2.LINE_AA)
        pictures.append(picture)
    return pictures


class Ranges(fx.Interpreter):
    def __init__(self, part: fx.GraphModule) -> None:
        super().__init__(part)
        self.found: dict[fx.Node, Range] = {}

    def run_node(self, node: fx.Node) -> Any:
        value = super().run_node(node)
        if isinstance(value, Tensor):
            low, high = self.found.get(node, (0, 0))
            least, most = (HEADROOM * end.item() for end in value.aminmax())
            self.found[node] = min(low, least), max(high, most)
        return value


class Probe(nn.Module):
    """Stands in for a part, and notes the range of each of its layers."""

    def __init__(self, part: fx.GraphModule) -> None:
        super().__init__()
        self.ranges = Ranges(part)

    def forward(self, features: Tensor) -> Any:
        with torch.autocast("cpu", enabled=False):
            return self.ranges.run(features.float())


class IntegerConvolutions(nn.Module):
    """Takes (n, channels, height, width), and gives what the part gave: a tensor, a list or a dict."""

    def __init__(self, graph: ConvolutionGraph) -> None:
        super().__init__()
        self._runtime, self._result = _runtime(graph.as_bytes(4)), graph.result

    def forward(self, features: Tensor) -> Any:
        outputs = self._runtime.run(None, {INPUT: features.permute(0, 2, 3, 1).float().contiguous().numpy()})
        tensors = [torch.from_numpy(output).permute(0, 3, 1, 2) for output in outputs]
        return fx.node.map_aggregate(self._result, tensors.__getitem__)  # type: ignore[arg-type]


class IntegerLinear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._runtime = _runtime(LinearGraph(layer).as_bytes(2))

    def forward(self, features: Tensor) -> Tensor:
        [rows] = self._runtime.run(None, {INPUT: features.flatten(0, -2).float().numpy()})
        return torch.from_numpy(rows).unflatten(0, features.shape[:-1])


def _runtime(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(torch.get_num_threads(), MOST_THREADS)
    # A thread that spins while another has lost its core makes both slower than one.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # it would keep a plan for every size of picture
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
