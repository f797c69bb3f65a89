# SPDX-License-Identifier: LGPL-2.1-or-later
"""Real models, run once in their own library and once in gpupreproc ! gpuinfer ! gpupostproc.

PARITY_YOLO names the Ultralytics weights; by default Ultralytics downloads yolo11n.pt.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import timm
import timm.data
import torch
from torchvision.transforms.functional import to_tensor
from transformers import AutoImageProcessor, AutoModelForObjectDetection

ROOT = Path(__file__).parents[2]
DETR, RESNET = "facebook/detr-resnet-50", "timm/resnet18.a1_in1k"
MAX_PIXELS, MAX_SCORE = 2, 0.01


def ours(image, model, *settings):
    """Results are a label's number, a score, and a box's left, top, right and bottom."""
    with tempfile.TemporaryDirectory() as folder:
        frame = Path(folder, "frame")
        frame.write_bytes(image.convert("RGBX").tobytes())
        stages = [
            ["filesrc", f"location={frame}", "blocksize=1048576"],
            ["rawvideoparse", "format=rgbx", f"width={image.width}", f"height={image.height}"],
            ["gpupreproc"],
            ["gpuinfer", f"model={model}"],
            ["gpupostproc", "post-messages=true", *settings],
            ["fakesink"],
        ]
        words = [word for stage in stages for word in ["!", *stage]][1:]
        printed = subprocess.check_output(["gst-launch-1.0", "-m", *words], text=True, timeout=600)
    for message in re.findall(r"gpupreproc-result, .*", printed):
        fields = dict(re.findall(r"([\w-]+)=\((?:int|double)\)([^,;]+)", message))
        score, x, y, width, height = (
            float(fields[k]) for k in ("score", "x", "y", "width", "height")
        )
        yield int(fields["label-id"]), score, np.array([x, y, x + width, y + height])


def compare(name, images, model, theirs, threshold):
    """Pairs results by class and place. The library's threshold is lower than ours by the
    tolerance, so a result need be in both only if it is clear of the threshold."""
    count, unpaired, pixels, scores = 0, 0, [0], [0]
    for image in images:
        limits = [image.width, image.height] * 2
        wanted = [(c, s, np.clip(box, 0, limits)) for c, s, box in theirs(image)]
        for label, score, box in ours(image, model, f"threshold={threshold}"):
            distances = [np.abs(box - b).max() if c == label else np.inf for c, _, b in wanted]
            if not np.isfinite(min(distances, default=np.inf)):
                unpaired += 1
                continue
            count += 1
            pixels.append(min(distances))
            scores.append(abs(score - wanted.pop(np.argmin(distances))[1]))
        unpaired += sum(score > threshold + MAX_SCORE for _, score, _ in wanted)

    passed = bool(count and not unpaired and max(pixels) <= MAX_PIXELS and max(scores) <= MAX_SCORE)
    print(
        f"{'ok  ' if passed else 'FAIL'} {name:34} {count} results, {unpaired} unpaired, "
        f"boxes within {max(pixels):.2f} px, scores within {max(scores):.4f}",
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
        return [(int(label), float(score), [0, 0, image.width, image.height])]

    # timm resizes a Pillow image with rounding to 8 bits after each pass, and floats without.
    path = export("examples/export-model.py", RESNET, folder)
    yield compare(f"{RESNET}, Pillow", images, path, theirs, 0)
    yield compare(f"{RESNET}, floats", images, path, partial(theirs, as_floats=True), 0)


def check_detr(images, folder, threshold=0.9):
    model = AutoModelForObjectDetection.from_pretrained(DETR)
    processor = AutoImageProcessor.from_pretrained(DETR)
    answers = {}
    for image in images:
        with torch.inference_mode():
            output = model(**processor(image, return_tensors="pt"))
        sizes = [(image.height, image.width)]
        found = processor.post_process_object_detection(output, threshold - MAX_SCORE, sizes)[0]
        columns = (found[key].tolist() for key in ("labels", "scores", "boxes"))
        answers[id(image)] = list(zip(*columns, strict=True))

    for name, path in (
        (DETR, export("examples/export-model.py", DETR, folder / "exported")),
        ("the demo's DETR", export("pipelines/demo-model.py", folder / "demo")),
    ):
        yield compare(name, images, path, lambda image: answers[id(image)], threshold)


def check_ultralytics(images, folder, threshold=0.25):
    from ultralytics import YOLO

    weights = os.environ.get("PARITY_YOLO")
    path = shutil.copy(weights, folder) if weights else folder / "yolo11n.pt"
    model = YOLO(path)

    def theirs(image):
        # An export has one size, so the letterbox is square.
        found = model.predict(image, conf=threshold - MAX_SCORE, rect=False, verbose=False)[0]
        return [(int(row[5]), row[4], row[:4]) for row in found.boxes.data.tolist()]

    exported = YOLO(path).export(format="onnx", simplify=False)
    yield compare(f"Ultralytics {Path(path).name}", images, exported, theirs, threshold)


def check(images):
    for part in check_classifier, check_detr, check_ultralytics:
        with tempfile.TemporaryDirectory() as folder:
            yield from part(images, Path(folder))
