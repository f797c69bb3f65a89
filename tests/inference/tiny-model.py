#!/usr/bin/env python3
"""Writes a model folder as examples/export-model.py does: tiny-model.py FOLDER TYPE SHAPE

TYPE is float32 or uint8. SHAPE is like 1,3,24,32, with -1 for a dynamic axis. The scores are the
means of the input's three channels, so the model names a colour. config.json maps pixels to -2..2,
and says 32x24 whatever the shape.
"""

import json
import sys
from pathlib import Path

TYPES = {"float32": 1, "uint8": 2}
CONFIG = {
    "input_size": [3, 24, 32],
    "interpolation": "bilinear",
    "crop_pct": 1.0,
    "mean": [0.5] * 3,
    "std": [0.25] * 3,
}


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Encodes (number, value) pairs as a protocol buffer. The numbers are onnx.proto's."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(data)) + data
    return encoded


def value_info(name, dtype, shape):
    sizes = message(*((1, message((1, size)) if size > 0 else b"") for size in shape))
    return message((1, name), (2, message((1, message((1, TYPES[dtype]), (2, sizes))))))


def attribute(name, value):
    if isinstance(value, int):
        return message((1, name), (3, value), (20, 2))
    return message((1, name), *((8, item) for item in value), (20, 7))


def node(operator, source, result, **attributes):
    encoded = ((5, attribute(*item)) for item in attributes.items())
    return message((1, source), (2, result), (4, operator), *encoded)


def model(dtype, shape, scores_shape):
    rows = len(shape) - (3 if shape[-1] == 3 else 2)
    graph = message(
        (1, node("Cast", "image", "floats", to=TYPES["float32"])),
        (1, node("ReduceMean", "floats", "scores", axes=(rows, rows + 1), keepdims=0)),
        (2, "colours"),
        (11, value_info("image", dtype, shape)),
        (12, value_info("scores", "float32", scores_shape)),
    )
    ir_version, opset = 8, 13
    return message((1, ir_version), (7, graph), (8, message((2, opset))))


def modelinfo(dtype, shape, scores_shape):
    ranges = ";".join(["-2,2" if dtype == "float32" else "0,255"] * 3)
    dims, scores_dims = (",".join(map(str, sizes)) for sizes in (shape, scores_shape))
    return (
        "[modelinfo]\nversion=1.0\ngroup-id=classification-generic-out\n"
        f"[image]\nid=image\ndir=input\ntype={dtype}\ndims={dims}\nranges={ranges}\n"
        f"[scores]\nid=classification-generic-out\ndir=output\ntype=float32\ndims={scores_dims}\n"
    )


def main():
    folder, dtype = Path(sys.argv[1]), sys.argv[2]
    shape = [int(size) for size in sys.argv[3].split(",")]
    scores_shape = [*shape[:-3], 3]
    folder.mkdir(exist_ok=True)
    (folder / "model.onnx").write_bytes(model(dtype, shape, scores_shape))
    (folder / "model.onnx.modelinfo").write_text(modelinfo(dtype, shape, scores_shape))
    (folder / "labels.txt").write_text("red\ngreen\nblue\n")
    (folder / "config.json").write_text(json.dumps({"pretrained_cfg": CONFIG}))


main()
