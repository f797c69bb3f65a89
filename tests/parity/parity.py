# SPDX-License-Identifier: LGPL-2.1-or-later
"""Compares gpupreproc with the frameworks' own preprocessing. Start it with tests/parity/run."""

import argparse
import importlib
import os
import sys
import tempfile

import skimage.data
import torch
from PIL import Image

PARTS = ["recipes", "processors", "models", "encoders", "answers", "shapes"]


def bundled_photographs():
    """From scikit-image. CC0: chelsea by Stefan van der Walt, coffee by Rachel Michetti.
    Public domain: astronaut by NASA, rocket by SpaceX."""
    chelsea, coffee, astronaut, rocket = (
        Image.fromarray(load())
        for load in (
            skimage.data.chelsea,
            skimage.data.coffee,
            skimage.data.astronaut,
            skimage.data.rocket,
        )
    )
    upright, full_hd = chelsea.transpose(Image.Transpose.ROTATE_90), coffee.resize((1920, 1080))
    return [upright, full_hd, chelsea, coffee, astronaut, rocket]


def main():
    parser = argparse.ArgumentParser(prog="tests/parity/run", description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("photos", nargs="*", help="default: those that come with scikit-image")
    arguments = parser.parse_args()

    torch.set_num_threads(1)
    images = [Image.open(path).convert("RGB") for path in arguments.photos] or bundled_photographs()
    results = []
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(YOLO_OFFLINE="1", YOLO_CONFIG_DIR=folder)
        for part in [arguments.only] if arguments.only else PARTS:
            results += importlib.import_module(part).check(images)
    print(f"{sum(results)} of {len(results)} passed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
