# SPDX-License-Identifier: LGPL-2.1-or-later
"""Each recipe against its framework."""

import math
from functools import partial

import cv2
import numpy as np
import transformers
from element import distance, report
from processors import pixel_values
from torchvision import models, transforms
from transformers.image_utils import (
    IMAGENET_DEFAULT_MEAN,
    IMAGENET_DEFAULT_STD,
    OPENAI_CLIP_MEAN,
    OPENAI_CLIP_STD,
)


def bicubic_crop(edge, mean, std):
    return transforms.Compose(
        [
            transforms.Resize(edge, transforms.InterpolationMode.BICUBIC),
            transforms.CenterCrop(224),
            transforms.ToTensor(),
            transforms.Normalize(mean, std),
        ]
    )


def ultralytics(image, **options):
    # Imported late, so that parity.py has turned its network use off.
    from ultralytics.data.augment import LetterBox

    return LetterBox((640, 640), **options)(image=np.asarray(image)).transpose(2, 0, 1) / 255


def ultralytics_classify(image):
    from ultralytics.data.augment import classify_transforms

    return classify_transforms(224)(image)


def opencv_bgr(image, size):
    return cv2.resize(np.asarray(image), size)[..., ::-1].transpose(2, 0, 1)


def yolox(image):
    ratio = min(640 / image.width, 640 / image.height)
    width, height = int(image.width * ratio), int(image.height * ratio)
    padding = ((0, 0), (0, 640 - height), (0, 640 - width))
    return np.pad(opencv_bgr(image, (width, height)), padding, constant_values=114).astype(float)


def caffe(image):
    return opencv_bgr(image, (224, 224)) - np.reshape([103.939, 116.779, 123.68], (3, 1, 1))


def paddleocr(image):
    """For a picture that is no wider than the recipe."""
    width = math.ceil(48 * image.width / image.height)
    return np.pad(opencv_bgr(image, (width, 48)) / 127.5 - 1, ((0, 0), (0, 0), (0, 320 - width)))


def check(images):
    own, transcribed = "the framework's own code", "a transcription of its calls"
    references = {
        "torchvision": (models.ResNet18_Weights.IMAGENET1K_V1.transforms(), own),
        "dinov2": (bicubic_crop(256, IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD), transcribed),
        "clip": (bicubic_crop(224, OPENAI_CLIP_MEAN, OPENAI_CLIP_STD), transcribed),
        "siglip": (pixel_values(transformers.SiglipImageProcessor()), own),
        "vit": (pixel_values(transformers.ViTImageProcessor()), own),
        "ultralytics": (ultralytics, own),
        "ultralytics-stretch": (partial(ultralytics, scale_fill=True), own),
        "ultralytics-classify": (ultralytics_classify, own),
        "yolox": (yolox, transcribed),
        "rt-detr": (pixel_values(transformers.RTDetrImageProcessor()), own),
        "sam": (pixel_values(transformers.SamImageProcessor()), own),
        "caffe": (caffe, transcribed),
        "paddleocr": (paddleocr, transcribed),
    }
    for name, (prepare, source) in references.items():
        yield report(f"recipe={name}", *distance(prepare, images, recipe=name), source)
    rectangle = {"recipe": "ultralytics", "size-multiple": 32}
    apart = distance(partial(ultralytics, auto=True), images, **rectangle)
    yield report("recipe=ultralytics size-multiple=32", *apart, own)
