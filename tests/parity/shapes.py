# SPDX-License-Identifier: LGPL-2.1-or-later
"""Warps beside their own libraries: InsightFace's alignment, and PaddleOCR's lines of text."""

import importlib.util
import runpy
import warnings
from pathlib import Path

import cv2
import numpy as np
from element import launch, report, tensor_of
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont
from rapidocr_onnxruntime import RapidOCR

LINES = ["Platform 9 departs 14:35", "KA-4821-ZX", "The quick brown fox jumps over the lazy dog"]
ANGLES = [0, 5, 15, -30, 45]


def listed(prefix, regions):
    return ";".join(f"{prefix}:{','.join(map(str, points.ravel()))}" for points in regions)


def package_folder(name):
    return Path(importlib.util.find_spec(name).origin).parent


def check_faces(images):
    # Importing the package would bring in its detectors.
    insightface = runpy.run_path(str(package_folder("insightface") / "utils" / "face_align.py"))
    warnings.filterwarnings("ignore", "`estimate` is deprecated")
    random = np.random.default_rng(1)
    largest = mean = 0
    for image in images:
        faces = []
        for _ in range(8):
            turn = cv2.getRotationMatrix2D((0, 0), random.uniform(0, 360), random.uniform(0.3, 3))
            points = (insightface["arcface_dst"] - 56 + random.normal(0, 2, (5, 2))) @ turn[:, :2]
            faces.append(points + random.uniform(0, image.size))
        ours = tensor_of(image, recipe="arcface", **{"region-list": listed("points", faces)})
        theirs = [insightface["norm_crop"](np.asarray(image), face) for face in faces]
        levels = np.abs(ours.transpose(0, 2, 3, 1) * 127.5 + 127.5 - theirs)
        largest, mean = max(largest, levels.max()), max(mean, levels.mean())
    return report("InsightFace norm_crop", largest, mean)


def draw_line(photo, text, degrees):
    """The photograph with a label on it, and the label's corners."""
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 28)
    label = Image.new("RGBA", (int(font.getlength(text)) + 16, 44), "ivory")
    ImageDraw.Draw(label).text((8, 22), text, "black", font, anchor="lm")
    turned = label.rotate(-degrees, Image.Resampling.BICUBIC, expand=True)
    picture = photo.resize((800, 600))
    left, top = (800 - turned.width) // 2, (600 - turned.height) // 2
    picture.paste(turned, (left, top), turned)
    center = left + turned.width / 2, top + turned.height / 2
    return picture, np.roll(cv2.boxPoints((center, label.size, degrees)), -1, axis=0)


def warp_with_opencv(bgr, corners):
    """A line at a height of 48, padded to a multiple of 32 and at least 320."""
    across, down = np.linalg.norm(corners[[1, 3]] - corners[0], axis=1)
    width = int(np.ceil(48 * across / down))
    target = np.float32([[0, 0], [width, 0], [width, 48], [0, 48]])
    line = cv2.warpPerspective(
        bgr, cv2.getPerspectiveTransform(corners - 0.5, target - 0.5), (width, 48)
    )
    padding = max(320 - width, -width % 32)
    return np.pad(line.transpose(2, 0, 1) / 127.5 - 1, [(0, 0), (0, 0), (0, padding)])


def check_text(reader, photo, degrees):
    """PaddleOCR's own cut resamples twice and truncates the sides. The recogniser then places
    spaces differently, so that comparison leaves them out."""
    model = package_folder("rapidocr_onnxruntime") / "models" / "ch_PP-OCRv4_rec_infer.onnx"
    recogniser = reader.text_rec
    n_classes = len(recogniser.postprocess_op.character)

    def read(scores):
        return recogniser.postprocess_op(scores.reshape(1, -1, n_classes))[0][0]

    as_opencv = as_paddle = 0
    for text in LINES:
        picture, corners = draw_line(photo, text, degrees)
        bgr = np.asarray(picture)[..., ::-1].copy()
        stages = ["gpupreproc", "recipe=paddleocr", f"region-list={listed('quad', [corners])}"]
        ours = read(launch(picture, stages, ["gpuinfer", f"model={model}"])[0])
        opencv = read(recogniser.session(np.float32([warp_with_opencv(bgr, corners)]))[0])
        paddle = recogniser(reader.get_crop_img_list(bgr, [corners - 0.5]))[0][0][0]
        as_opencv += ours == opencv
        as_paddle += ours.replace(" ", "") == paddle.replace(" ", "") == text.replace(" ", "")
    passed = as_opencv == as_paddle == len(LINES)
    print(
        f"{'ok  ' if passed else 'FAIL'} PaddleOCR at {degrees:3} degrees: of {len(LINES)} lines, "
        f"{as_opencv} as through OpenCV's warp, {as_paddle} with the letters of its own cut"
    )
    return passed


def check(images):
    reader = RapidOCR()
    return [check_faces(images), *(check_text(reader, images[0], degrees) for degrees in ANGLES)]
