# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs gpupreproc on a picture, and measures how far its tensor is from another."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

# The frameworks round to 8 bits after each pass of a resize, and the element never does.
MAX_LEVELS = 1.8
MAX_MEAN_LEVELS = 0.4


def tensor_of(image, **properties):
    """The C×H×W float32 tensor for a Pillow image."""
    with tempfile.TemporaryDirectory() as folder:
        frame, tensor = Path(folder, "frame"), Path(folder, "tensor")
        frame.write_bytes(image.convert("RGBX").tobytes())
        stages = [
            ["filesrc", f"location={frame}", "blocksize=1048576"],
            ["rawvideoparse", "format=rgbx", f"width={image.width}", f"height={image.height}"],
            ["gpupreproc", *(f"{name}={value}" for name, value in properties.items())],
            ["filesink", f"location={tensor}"],
        ]
        words = [word for stage in stages for word in ["!", *stage]][1:]
        run = subprocess.run(
            ["gst-launch-1.0", "-v", *words],
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        if run.returncode:
            raise RuntimeError(f"gpupreproc failed with {properties}:\n{run.stderr}")
        dimensions = re.findall(r"dimensions=\(string\)\"?(\d+)\\*:(\d+)\\*:(\d+)", run.stdout)
        width, height, channels = map(int, dimensions[-1])
        return np.fromfile(tensor, np.float32).reshape(channels, height, width)


def distance(prepare, images, **properties):
    """The largest, and the worst picture's mean, difference from `prepare`, in 8-bit levels."""
    level = level_size(prepare, images[0])
    largest = mean = 0.0
    for image in images:
        ours, theirs = tensor_of(image, **properties), np.asarray(prepare(image))
        if ours.shape != theirs.shape:
            print(f"{image.size} with {properties} gives {ours.shape}, not {theirs.shape}")
            return np.inf, np.inf
        levels = np.abs(ours - theirs) / level
        largest, mean = np.maximum(largest, levels.max()), np.maximum(mean, levels.mean())
    return largest, mean


def level_size(prepare, image):
    """What one 8-bit level adds to each channel of the framework's tensor."""
    black, white = (np.asarray(prepare(image.point([level] * 768))) for level in (0, 255))
    return np.abs(white - black).max(axis=(1, 2), keepdims=True) / 255


def report(name, largest, mean, note=""):
    passed = bool(largest <= MAX_LEVELS and mean <= MAX_MEAN_LEVELS)
    print(
        f"{'ok  ' if passed else 'FAIL'} {name:34} max {largest:5.2f}  mean {mean:5.3f}  {note}",
        flush=True,
    )
    return passed
