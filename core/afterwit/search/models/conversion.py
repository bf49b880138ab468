"""Builds an 8-bit ONNX graph from a model's published weights, with no PyTorch.

The graph takes one text a run. On a CPU that is as fast as a padded batch, and a text's vector
never depends on its neighbours.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import safetensors
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

type _Array = NDArray[Any]

_MOST_TOKENS = 512
_RUNTIME_DOMAIN = "com.microsoft"
_RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "Gelu", "MultiHeadAttention", "RotaryEmbedding"}


def convert(weights_file: Path, config: dict[str, Any], target: Path) -> None:
    graph = _Graph(weights_file, config)
    output = _modern_bert(graph) if config["model_type"] == "modernbert" else _bert(graph)
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
        for name in ("ids", "positions")
    ]
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(_RUNTIME_DOMAIN, 1)],
        ir_version=9,
    )
    # Weights in a file of their own are mapped and not copied, which halves the time to load.
    onnx.save(model, target, save_as_external_data=True, location="weights.bin")
    target.with_name("weights.bin").chmod(target.stat().st_mode)


class _Graph:
    def __init__(self, weights_file: Path, config: dict[str, Any]) -> None:
        self.config = config
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._tensors = dict(safetensors.deserialize(weights_file.read_bytes()))  # type: ignore[no-untyped-call]

    def weight(self, name: str) -> _Array:
        tensor = self._tensors[name]
        if tensor["dtype"] == "BF16":  # the upper half of a float32; numpy has no such type
            bits = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
            return bits.view(np.float32).reshape(tensor["shape"])
        return np.frombuffer(tensor["data"], np.float32).reshape(tensor["shape"])

    def constant(self, value: _Array) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def add(self, operator: str, *inputs: str | _Array, outputs: int = 1, **attributes: Any) -> str:
        names = [f"node{len(self.nodes)}.{number}" for number in range(outputs)]
        given = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        domain = _RUNTIME_DOMAIN if operator in _RUNTIME_OPERATORS else ""
        self.nodes.append(helper.make_node(operator, given, names, domain=domain, **attributes))
        return names[0]

    def split(self, value: str, parts: int) -> list[str]:
        self.add("Split", value, outputs=parts, axis=-1, num_outputs=parts)
        return list(self.nodes[-1].output)

    def look_up(self, name: str) -> str:
        table, scales = _quantized(self.weight(f"{name}.weight"), 127)
        rows = self.add("Cast", self.add("Gather", table, "ids"), to=TensorProto.FLOAT)
        return self.add("Mul", rows, self.add("Gather", scales, "ids"))

    def normalize(self, value: str, name: str) -> str:
        epsilon = self.config["layer_norm_eps"]
        scale = self.weight(f"{name}.weight")
        return self.add("LayerNormalization", value, scale, *self._bias(name), epsilon=epsilon)

    def project(self, value: str, name: str, *, has_outliers: bool = False) -> str:
        # Seven bits: with eight, processors without VNNI overflow their 16-bit sums.
        matrix, scales = _quantized(self.weight(f"{name}.weight"), 63)
        if has_outliers:
            # One token's huge values would round all others to zero. Scaling each token on its
            # own cut the English model's error against float32 from 0.18 to 0.07.
            largest = self.add("ReduceMax", self.add("Abs", value), np.array([-1]))
            largest = self.add("Add", largest, np.array(1e-6, np.float32))
            value = self.add("Div", value, largest)
        value = self.add("DynamicQuantizeMatMul", value, matrix.T.copy(), scales.ravel())
        if has_outliers:
            value = self.add("Mul", value, largest)
        for bias in self._bias(name):
            value = self.add("Add", value, bias)
        return value

    def attend(self, *inputs: str) -> str:
        return self.add("MultiHeadAttention", *inputs, num_heads=self.config["num_attention_heads"])

    def _bias(self, name: str) -> list[_Array]:
        return [self.weight(f"{name}.bias")] if f"{name}.bias" in self._tensors else []


def _quantized(matrix: _Array, largest: int) -> tuple[_Array, _Array]:
    scales = (np.abs(matrix).max(axis=1, keepdims=True) / largest + 1e-12).astype(np.float32)
    return np.round(matrix / scales).astype(np.int8), scales


def _bert(graph: _Graph) -> str:
    first_position = 2 if "roberta" in graph.config["model_type"] else 0
    positions = graph.weight("embeddings.position_embeddings.weight")[first_position:]
    positions = positions + graph.weight("embeddings.token_type_embeddings.weight")[0]
    words = graph.look_up("embeddings.word_embeddings")
    state = graph.add("Add", words, graph.add("Gather", positions, "positions"))
    state = graph.normalize(state, "embeddings.LayerNorm")
    for number in range(graph.config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        roles = ("query", "key", "value")
        mixed = graph.attend(*(graph.project(state, f"{layer}.attention.self.{r}") for r in roles))
        state = graph.add("Add", state, graph.project(mixed, f"{layer}.attention.output.dense"))
        state = graph.normalize(state, f"{layer}.attention.output.LayerNorm")
        wide = graph.add("Gelu", graph.project(state, f"{layer}.intermediate.dense"))
        narrow = graph.project(wide, f"{layer}.output.dense", has_outliers=True)
        state = graph.normalize(graph.add("Add", state, narrow), f"{layer}.output.LayerNorm")
    return state


def _modern_bert(graph: _Graph) -> str:
    config = graph.config
    rotations = {reach: _rotation(graph, reach) for reach in ("global", "local")}
    down, across = (graph.add("Unsqueeze", "positions", np.array([1, axis])) for axis in (3, 2))
    distance = graph.add("Abs", graph.add("Sub", down, across))
    is_far = graph.add("Greater", distance, np.array(config["local_attention"] // 2))
    window = graph.add("Where", is_far, np.array(-1e4, np.float32), np.array(0, np.float32))
    state = graph.normalize(graph.look_up("embeddings.tok_embeddings"), "embeddings.norm")
    for number in range(config["num_hidden_layers"]):
        layer = f"layers.{number}"
        reach = "local" if number % config["global_attn_every_n_layers"] else "global"
        given = graph.normalize(state, f"{layer}.attn_norm") if number else state
        *turned, value = graph.split(graph.project(given, f"{layer}.attn.Wqkv"), 3)
        turned = [graph.add("RotaryEmbedding", t, "positions", *rotations[reach]) for t in turned]
        mixed = graph.attend(*turned, value, *(("", "", window) if reach == "local" else ()))
        state = graph.add("Add", state, graph.project(mixed, f"{layer}.attn.Wo"))
        given = graph.normalize(state, f"{layer}.mlp_norm")
        wide, gate = graph.split(graph.project(given, f"{layer}.mlp.Wi"), 2)
        gated = graph.add("Mul", graph.add("Gelu", wide), gate)
        state = graph.add("Add", state, graph.project(gated, f"{layer}.mlp.Wo", has_outliers=True))
    return graph.normalize(state, "final_norm")


def _rotation(graph: _Graph, reach: str) -> list[str]:
    size = graph.config["hidden_size"] // graph.config["num_attention_heads"]
    speeds = graph.config[f"{reach}_rope_theta"] ** -(np.arange(0, size, 2) / size)
    angles = np.outer(np.arange(_MOST_TOKENS), speeds)
    return [graph.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]
