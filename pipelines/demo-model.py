#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fetches facebook/detr-resnet-50 (Apache-2.0) from Hugging Face, and writes it as ONNX.

The graph is written out here because an export needs PyTorch, whose wheels are twenty times the
size of the model. tests/parity/answers.py compares the result with transformers.
"""

import argparse
import math
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tqdm import tqdm

MODEL = "facebook/detr-resnet-50"
BLOCKS = (3, 4, 6, 3)
LAYERS, HEADS, WIDTH, QUERIES, CLASSES = 6, 8, 256, 100, 92


class Graph:
    """Values go by their names, and an array stands for a constant."""

    def __init__(self, weights: dict[str, Any]) -> None:
        self.weights = weights
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def constant(self, values: Any) -> str:
        array = np.asarray(values)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        name = f"constant{len(self.constants)}"
        self.constants.append(onnx.numpy_helper.from_array(array, name))
        return name

    def __call__(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        output = output or f"value{len(self.nodes)}"
        self.nodes.append(onnx.helper.make_node(operator, names, [output], **attributes))
        return output

    def layer(self, name: str) -> tuple[Any, Any]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def linear(self, x: str, name: str, output: str = "") -> str:
        weight, bias = self.layer(name)
        return self("Add", self("MatMul", x, weight.T), bias, output=output)

    def add_and_normalize(self, x: str, change: str, name: str) -> str:
        return self("LayerNormalization", self("Add", x, change), *self.layer(name))

    def convolve(self, x: str, name: str, norm: str, stride: int = 1) -> str:
        weight = self.weights[f"{name}.weight"]
        x = self("Conv", x, weight, strides=[stride] * 2, pads=[weight.shape[2] // 2] * 4)
        statistics = (self.weights[f"{norm}.running_{key}"] for key in ("mean", "var"))
        return self("BatchNormalization", x, *self.layer(norm), *statistics)


def bottleneck(g: Graph, x: str, name: str, stride: int) -> str:
    y = g("Relu", g.convolve(x, f"{name}.conv1", f"{name}.bn1"))
    y = g("Relu", g.convolve(y, f"{name}.conv2", f"{name}.bn2", stride))
    y = g.convolve(y, f"{name}.conv3", f"{name}.bn3")
    if f"{name}.downsample.0.weight" in g.weights:
        x = g.convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
    return g("Relu", g("Add", x, y))


def resnet(g: Graph, x: str, name: str) -> str:
    x = g("Relu", g.convolve(x, f"{name}.conv1", f"{name}.bn1", stride=2))
    x = g("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, blocks in enumerate(BLOCKS, 1):
        for block in range(blocks):
            stride = 2 if stage > 1 and block == 0 else 1
            x = bottleneck(g, x, f"{name}.layer{stage}.{block}", stride)
    return x


def encode_positions(g: Graph, features: str) -> str:
    """Sines and cosines of each cell's row and column, as 1 x cells x WIDTH."""
    channels = np.arange(WIDTH // 2)
    frequencies = 2 * math.pi / 10000 ** (channels // 2 * 2 / len(channels))
    one = onnx.numpy_helper.from_array(np.ones(1, np.float32))
    ones = g("ConstantOfShape", g("Shape", features, start=2), value=one)
    halves = []
    for axis in 0, 1:
        place = g("Div", g("CumSum", ones, axis), g("ReduceSum", ones, [axis]))
        angles = g("Mul", g("Reshape", place, [1, -1, 1]), frequencies)
        halves.append(g("Sin", g("Add", angles, channels % 2 * math.pi / 2)))
    return g("Concat", *halves, axis=2)


def attend(g: Graph, x: str, query: str, key: str, value: str, name: str) -> str:
    def split(source: str, projection: str, order: list[int]) -> str:
        heads = g("Reshape", g.linear(source, f"{name}.{projection}_proj"), [0, 0, HEADS, -1])
        return g("Transpose", heads, perm=order)

    scores = g("MatMul", split(query, "q", [0, 2, 1, 3]), split(key, "k", [0, 2, 3, 1]))
    shares = g("Softmax", g("Mul", scores, (WIDTH / HEADS) ** -0.5))
    mixed = g("Transpose", g("MatMul", shares, split(value, "v", [0, 2, 1, 3])), perm=[0, 2, 1, 3])
    change = g.linear(g("Reshape", mixed, [0, 0, WIDTH]), f"{name}.out_proj")
    return g.add_and_normalize(x, change, f"{name}_layer_norm")


def feed_forward(g: Graph, x: str, name: str) -> str:
    change = g.linear(g("Relu", g.linear(x, f"{name}.fc1")), f"{name}.fc2")
    return g.add_and_normalize(x, change, f"{name}.final_layer_norm")


def detr(g: Graph) -> None:
    features = resnet(g, "pixel_values", "model.backbone.conv_encoder.model")
    positions = encode_positions(g, features)
    cells = g("Conv", features, *g.layer("model.input_projection"))
    cells = g("Transpose", g("Reshape", cells, [0, 0, -1]), perm=[0, 2, 1])
    for name in (f"model.encoder.layers.{i}" for i in range(LAYERS)):
        placed = g("Add", cells, positions)
        cells = feed_forward(g, attend(g, cells, placed, placed, cells, f"{name}.self_attn"), name)

    keys = g("Add", cells, positions)
    queries = g.constant(g.weights["model.query_position_embeddings.weight"])
    x = g.constant(np.zeros((1, QUERIES, WIDTH)))
    for name in (f"model.decoder.layers.{i}" for i in range(LAYERS)):
        placed = g("Add", x, queries)
        x = attend(g, x, placed, placed, x, f"{name}.self_attn")
        x = attend(g, x, g("Add", x, queries), keys, cells, f"{name}.encoder_attn")
        x = feed_forward(g, x, name)
    x = g("LayerNormalization", x, *g.layer("model.decoder.layernorm"))

    g.linear(x, "class_labels_classifier", output="logits")
    for i in 0, 1:
        x = g("Relu", g.linear(x, f"bbox_predictor.layers.{i}"))
    g("Sigmoid", g.linear(x, "bbox_predictor.layers.2"), output="pred_boxes")


def make_model(weights: dict[str, Any]) -> Any:
    def declare(name: str, *shape: int | str) -> Any:
        return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

    g = Graph(weights)
    detr(g)
    graph = onnx.helper.make_graph(
        g.nodes,
        MODEL,
        [declare("pixel_values", "batch", 3, "height", "width")],
        [declare("logits", "batch", QUERIES, CLASSES), declare("pred_boxes", "batch", QUERIES, 4)],
        g.constants,
    )
    operators = [onnx.helper.make_opsetid("", 17)]
    return onnx.helper.make_model(graph, opset_imports=operators, ir_version=8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    try:
        for name in "config.json", "preprocessor_config.json":
            shutil.copyfile(hf_hub_download(MODEL, name), folder / name)
        # The hub's own bar hides when the output is no terminal.
        weights = hf_hub_download(MODEL, "model.safetensors", tqdm_class=tqdm)
    except OSError as error:
        sys.exit(f"{MODEL} cannot be downloaded: {error}")

    # The model's name appears only once it is whole.
    partial = folder / "partial.onnx"
    onnx.save(make_model(load_file(weights)), partial)
    partial.replace(folder / "model.onnx")


if __name__ == "__main__":
    main()
