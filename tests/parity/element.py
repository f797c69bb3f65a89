# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs gpupreproc on a picture, and measures how far its tensor is from another."""

import re
import subprocess
import tempfile
from pathlib import Path
from subprocess import PIPE, STDOUT

import numpy as np

# The frameworks round to 8 bits after each pass of a resize, and the element never does.
MAX_LEVELS = 1.8
MAX_MEAN_LEVELS = 0.4


class Refusal(RuntimeError):
    """The element posted an error."""


def without_unit_axes(tensor):
    tensor = np.asarray(tensor, np.float32)
    while tensor.ndim > 2 and len(tensor) == 1:
        tensor = tensor[0]
    return tensor


def launch(image, *elements):
    """Sends a Pillow image, or a list of them, through elements that are lists of words. Gives
    the float32 numbers that come out, and the log."""
    frames = image if isinstance(image, list) else [image]
    width, height = frames[0].size
    with tempfile.TemporaryDirectory() as folder:
        frame, tensor = Path(folder, "frame"), Path(folder, "tensor")
        frame.write_bytes(b"".join(one.convert("RGBX").tobytes() for one in frames))
        stages = [
            ["filesrc", f"location={frame}", "blocksize=1048576"],
            ["rawvideoparse", "format=rgbx", f"width={width}", f"height={height}"],
            *elements,
            ["filesink", f"location={tensor}"],
        ]
        words = [word for stage in stages for word in ["!", *stage]][1:]
        command, log = ["gst-launch-1.0", "-v", *words], ""
        with subprocess.Popen(command, stdout=PIPE, stderr=STDOUT, text=True) as run:
            for line in run.stdout:
                log += line
                # gst-launch waits for ever if an error comes just before its main loop runs.
                if line.startswith("ERROR"):
                    run.kill()
                    raise Refusal(line)
        if run.returncode:
            raise subprocess.CalledProcessError(run.returncode, command, log)
        return np.fromfile(tensor, np.float32), log


def tensor_of(image, **properties):
    """gpupreproc's tensor, without its batch axis. Every back end gives the same bytes."""
    settings = (f"{name}={value}" for name, value in properties.items())
    numbers, log = launch(image, ["gpupreproc", "backend=cpu", *settings])
    dimensions = re.findall(r"dimensions=\(string\)\"?([\d\\:]+)", log)[-1]
    shape = [int(size) for size in re.findall(r"\d+", dimensions)][::-1]
    return without_unit_axes(numbers.reshape(shape))


def distance(prepare, images, **properties):
    """The largest, and the worst picture's mean, difference from `prepare`, in 8-bit levels."""
    level = level_size(prepare, images[0])
    largest = mean = 0.0
    for image in images:
        ours, theirs = tensor_of(image, **properties), without_unit_axes(prepare(image))
        if ours.shape != theirs.shape:
            print(f"{properties} gives {ours.shape}, not {theirs.shape}")
            return np.inf, np.inf
        levels = np.abs(ours - theirs) / level
        largest, mean = np.maximum(largest, levels.max()), np.maximum(mean, levels.mean())
    return largest, mean


def filled(image, level):
    if isinstance(image, list):
        return [filled(frame, level) for frame in image]
    return image.point([level] * 768)


def level_size(prepare, image):
    """What one 8-bit level adds to each channel of the framework's tensor. In rows of patches it
    is the least of the channels'."""
    black, white = (without_unit_axes(prepare(filled(image, level))) for level in (0, 255))
    span = np.abs(white - black)
    return (span.max(axis=(-2, -1), keepdims=True) if span.ndim > 2 else span.min()) / 255


def report(name, largest, mean, note="", max_levels=MAX_LEVELS):
    passed = bool(largest <= max_levels and mean <= MAX_MEAN_LEVELS)
    print(
        f"{'ok  ' if passed else 'FAIL'} {name:34} max {largest:5.2f}  mean {mean:5.3f}  {note}",
        flush=True,
    )
    return passed
