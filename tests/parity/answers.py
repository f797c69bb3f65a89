# SPDX-License-Identifier: LGPL-2.1-or-later
"""Real models, run once in their own library and once in gpupreproc ! gpuinfer ! gpupostproc.

PARITY_YOLO names Ultralytics weights, between colons, for detection, pose or oriented boxes. By
default Ultralytics downloads yolo11n.pt.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import timm
import timm.data
import torch
from torchvision.transforms.functional import to_tensor
from transformers import AutoImageProcessor, AutoModelForObjectDetection

ROOT = Path(__file__).parents[2]
DETR, RESNET, YOLO_WEIGHTS = "facebook/detr-resnet-50", "timm/resnet18.a1_in1k", "yolo11n.pt"
MAX_PIXELS, MAX_SCORE = 2, 0.01


class Result(NamedTuple):
    label: int
    score: float
    box: Sequence[float]  # left, top, right, bottom
    points: Sequence[Sequence[float]] = ()


def ours(image, model, threshold):
    command = [Path(__file__).with_name("results.py"), model, threshold, image.width, image.height]
    printed = subprocess.check_output(map(str, command), input=image.convert("RGBX").tobytes())
    for label, score, x, y, width, height, points in json.loads(printed):
        yield Result(label, score, [x, y, x + width, y + height], np.reshape(points, (-1, 2)))


def distance(image, a, b):
    """In pixels, within the picture. The corners of an oriented box come in any order."""
    if a.label != b.label:
        return np.inf
    boxes = [np.clip(r.box, 0, image.size * 2) for r in (a, b)]
    points = [np.clip(np.reshape(r.points, (-1, 2)), 0, image.size) for r in (a, b)]
    apart = np.abs(points[0][:, None] - points[1]).max(2)
    by_point = apart.min(1) if len(apart) == 4 else apart.diagonal()
    return max([*np.abs(boxes[0] - boxes[1]), *by_point])


def compare(name, images, model, theirs, threshold, max_pixels=MAX_PIXELS):
    """Pairs results by class and place. The library's threshold is lower than ours by the
    tolerance, so a result need be in both only if it is clear of the threshold."""
    count, unpaired, pixels, scores = 0, 0, [0], [0]
    for image in images:
        wanted = list(theirs(image))
        for result in ours(image, model, threshold):
            distances = [distance(image, result, other) for other in wanted]
            if not np.isfinite(min(distances, default=np.inf)):
                unpaired += 1
                continue
            count += 1
            pixels.append(min(distances))
            scores.append(abs(result.score - wanted.pop(np.argmin(distances)).score))
        unpaired += sum(other.score > threshold + MAX_SCORE for other in wanted)

    passed = bool(count and not unpaired and max(pixels) <= max_pixels and max(scores) <= MAX_SCORE)
    print(
        f"{'ok  ' if passed else 'FAIL'} {name:34} {count} results, {unpaired} unpaired, "
        f"places within {max(pixels):.2f} px, scores within {max(scores):.4f}",
        flush=True,
    )
    return passed


def export(script, *arguments):
    subprocess.run([sys.executable, ROOT / script, *arguments], check=True)
    return arguments[-1] / "model.onnx"


def check_classifier(images, folder):
    model = timm.create_model(f"hf-hub:{RESNET}", pretrained=True).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))

    @torch.inference_mode()
    def theirs(image, as_floats=False):
        pixels = prepare(to_tensor(image) if as_floats else image)
        score, label = model(pixels[None])[0].softmax(0).max(0)
        return [Result(int(label), float(score), [0, 0, image.width, image.height])]

    # timm resizes a Pillow image with rounding to 8 bits after each pass, and floats without.
    path = export("examples/export-model.py", RESNET, folder)
    yield compare(f"{RESNET}, 8 bits", images, path, theirs, 0)
    yield compare(f"{RESNET}, floats", images, path, partial(theirs, as_floats=True), 0)


def check_detr(images, folder, threshold=0.9):
    model = AutoModelForObjectDetection.from_pretrained(DETR)
    processor = AutoImageProcessor.from_pretrained(DETR)

    @torch.inference_mode()
    def theirs(image, as_floats):
        pixels = to_tensor(image) if as_floats else image
        output = model(**processor(pixels, do_rescale=not as_floats, return_tensors="pt"))
        sizes = [(image.height, image.width)]
        found = processor.post_process_object_detection(output, threshold - MAX_SCORE, sizes)[0]
        return map(Result, *(found[key].tolist() for key in ("labels", "scores", "boxes")))

    of_floats, of_bytes = partial(theirs, as_floats=True), partial(theirs, as_floats=False)
    path = export("examples/export-model.py", DETR, folder / "exported")
    yield compare(f"{DETR}, floats", images, path, of_floats, threshold)
    # Rounding the resized picture to 8 bits moves the library's own boxes by up to 7 pixels.
    yield compare(f"{DETR}, 8 bits", images, path, of_bytes, threshold, max_pixels=8)
    path = export("pipelines/demo-model.py", folder / "demo")
    yield compare("the demo's DETR, floats", images, path, of_floats, threshold)


def check_ultralytics(images, folder, threshold=0.25):
    from ultralytics import YOLO

    def theirs(model, image):
        # An export has one size, so the letterbox is square.
        found = model.predict(image, conf=threshold - MAX_SCORE, rect=False, verbose=False)[0]
        boxes = found.boxes if found.obb is None else found.obb
        columns = [boxes.cls.int(), boxes.conf, boxes.xyxy]
        columns += [] if found.keypoints is None else [found.keypoints.xy]
        columns += [] if found.obb is None else [found.obb.xyxyxyxy]
        return map(Result, *(column.tolist() for column in columns))

    given = os.environ.get("PARITY_YOLO")
    paths = (
        [shutil.copy(path, folder) for path in given.split(":")]
        if given
        else [folder / YOLO_WEIGHTS]
    )
    for path in paths:
        name, exported = Path(path).name, YOLO(path).export(format="onnx", simplify=False)
        yield compare(
            f"Ultralytics {name}", images, exported, partial(theirs, YOLO(path)), threshold
        )


def check(images):
    for part in check_classifier, check_detr, check_ultralytics:
        with tempfile.TemporaryDirectory() as folder:
            yield from part(images, Path(folder))
