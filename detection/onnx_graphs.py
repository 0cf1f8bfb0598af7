"""Layers of a torch model as ONNX graphs that compute in 8-bit integers.

torch's exporter and ONNX Runtime's own quantiser need 20 seconds for this, which the first task would wait.
"""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper
from torch import fx, nn

INPUT = "input"
OPSET, IR_VERSION = 19, 9
# Seven bits: with eight, processors without VNNI overflow, and would find other boxes than the rest.
GREATEST_WEIGHT = 63
LAYERS = (nn.Conv2d, nn.ReLU, nn.MaxPool2d, nn.Identity)

Range = tuple[float, float]


class Graph:
    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self.outputs: list[str] = []

    def constant(self, array: Any) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(array), f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def add(self, kind: str, *inputs: str, **attributes: Any) -> str:
        return self.add_with_outputs(1, kind, *inputs, **attributes)[0]

    def add_with_outputs(self, count: int, kind: str, *inputs: str, **attributes: Any) -> list[str]:
        names = [f"value{len(self._nodes)}.{index}" for index in range(count)]
        self._nodes.append(helper.make_node(kind, inputs, names, **attributes))
        return names

    def as_bytes(self, dimensions: int) -> bytes:
        inputs, outputs = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * dimensions) for name in names]
            for names in ([INPUT], self.outputs)
        )
        graph = helper.make_graph(self._nodes, "layers", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION).SerializeToString()


class LinearGraph(Graph):
    """Takes and gives (rows, channels). It finds the range of each input as it comes."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weight = layer.weight.float().numpy()
        steps = _steps(weight)
        counts = self.constant((weight.T / steps).round().astype(np.int8))
        rows, step, zero = self.add_with_outputs(3, "DynamicQuantizeLinear", INPUT)
        sums = self.add("Cast", self.add("MatMulInteger", rows, counts, zero), to=TensorProto.FLOAT)
        products = self.add("Mul", sums, self.add("Mul", step, self.constant(steps)))
        self.outputs.append(self.add("Add", products, self.constant(layer.bias.float().numpy())))


class ConvolutionGraph(Graph):
    """Takes and gives (n, height, width, channels). It rounds each value, which the runtime fuses."""

    def __init__(self, part: fx.GraphModule, ranges: Mapping[fx.Node, Range]) -> None:
        super().__init__()
        self._values: dict[Any, tuple[str, np.float32]] = {}  # each node's name here, and its step
        for node in part.graph.nodes:
            layer, inputs = _layer(node), [self._values[given][0] for given in node.all_input_nodes]
            if node.op == "output":
                # What the part gives, with each tensor's place among the outputs instead of the tensor.
                self.result = fx.node.map_arg(node.args[0], self._output)
            elif node.op == "placeholder":
                self._round(node, self.add("Transpose", INPUT, perm=[0, 3, 1, 2]), ranges[node])
            elif isinstance(layer, nn.Identity):
                self._values[node] = self._values[node.args[0]]
            elif isinstance(layer, nn.ReLU):
                self._round(node, self.add("Relu", *inputs), ranges[node])
            elif isinstance(layer, nn.MaxPool2d):
                self._round(node, self.add("MaxPool", *inputs, **_window(layer)), ranges[node.args[0]])
            elif isinstance(layer, nn.Conv2d):
                self._round(node, self._convolution(layer, *self._values[node.args[0]]), ranges[node])
            else:
                self._round(node, self.add("Add", *inputs), ranges[node])

    @staticmethod
    def suits(part: fx.GraphModule) -> bool:
        """A ResNet does. A MobileNet does not, and is quick as it is."""
        return all(
            node.op in ("placeholder", "output")
            or node.target is operator.add
            or type(_layer(node)) in LAYERS
            for node in part.graph.nodes
        )

    def _output(self, node: fx.Node) -> int:
        self.outputs.append(self.add("Transpose", self._values[node][0], perm=[0, 2, 3, 1]))
        return len(self.outputs) - 1

    def _round(self, node: fx.Node, name: str, span: Range) -> None:
        step = np.float32(max(span[1] - span[0], 1e-6) / 255)
        if not _feeds_a_relu(node):  # otherwise the ReLU's own range does it, with no steps spent under zero
            grid = self.constant(step), self.constant(np.uint8(round(-span[0] / step)))
            name = self.add("DequantizeLinear", self.add("QuantizeLinear", name, *grid), *grid)
        self._values[node] = name, step

    def _convolution(self, layer: nn.Conv2d, features: str, step: np.float32) -> str:
        weight = layer.weight.float().numpy()
        steps = _steps(weight)
        bias = np.zeros(len(weight)) if layer.bias is None else layer.bias.float().numpy()
        # A channel that has died in training keeps only its bias, which must fit in 32 bits.
        steps = np.maximum(steps, np.abs(bias) / step / 2**30).astype(np.float32)
        kernels = self._in_steps(_rounded_kernels(weight / steps[:, None, None, None]), steps, np.int8)
        offsets = self._in_steps((bias / (steps * step)).round(), steps * step, np.int32)
        return self.add("Conv", features, kernels, offsets, group=layer.groups, **_window(layer))

    def _in_steps(self, counts: np.ndarray, steps: np.ndarray, kind: type) -> str:
        arrays: tuple[np.ndarray, ...] = counts.astype(kind), steps, np.zeros(len(steps), kind)
        return self.add("DequantizeLinear", *map(self.constant, arrays), axis=0)


def _steps(weight: np.ndarray) -> np.ndarray:
    """For each output channel."""
    return np.abs(weight).reshape(len(weight), -1).max(1, initial=1e-6) / np.float32(GREATEST_WEIGHT)


def _rounded_kernels(weights: np.ndarray) -> np.ndarray:
    """Rounds running totals, so that a kernel keeps its sum and an edge filter still ignores brightness."""
    if weights[0, 0].size == 1:  # most are, and summing along so short an axis is slow
        return weights.round()
    totals = weights.reshape(*weights.shape[:2], -1).cumsum(2).round()
    return np.diff(totals, prepend=np.float32(0)).reshape(weights.shape)


def _layer(node: fx.Node) -> nn.Module | None:
    part: Any = node.graph.owning_module
    return part.get_submodule(node.target) if node.op == "call_module" else None


def _feeds_a_relu(node: fx.Node) -> bool:
    if len(node.users) != 1:
        return False
    [user] = node.users
    return isinstance(_layer(user), nn.ReLU) or (
        isinstance(_layer(user), nn.Identity) and _feeds_a_relu(user)
    )


def _window(layer: nn.Conv2d | nn.MaxPool2d) -> dict[str, list[int]]:
    sizes = {"kernel_shape": layer.kernel_size, "strides": layer.stride, "dilations": layer.dilation}
    pairs = {name: np.broadcast_to(size, 2).tolist() for name, size in sizes.items()}
    return pairs | {"pads": np.broadcast_to(layer.padding, 2).tolist() * 2}
