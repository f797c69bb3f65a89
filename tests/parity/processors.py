# SPDX-License-Identifier: LGPL-2.1-or-later
"""Config files against the transformers classes and the timm transforms that they describe."""

import json
import re
import tempfile
from pathlib import Path

import timm.data
import transformers
from element import distance, report
from transformers.models.auto.image_processing_auto import IMAGE_PROCESSOR_MAPPING_NAMES

CLASS_TABLE = Path(__file__).parents[2] / "lib/settings/config/huggingface-classes.c"

NO_INTEGER_SIZE = {"RTDetr", "Sam"}
BOX = {"max_height": 200, "max_width": 260}
KEYS = [
    ("ViT", {"size": [120, 160], "resample": 0, "do_rescale": False, "do_normalize": False}),
    ("ViT", {"size": 100, "resample": 1, "do_center_crop": True, "crop_size": [91, 111]}),
    ("ViT", {"size": BOX}),
    ("ViT", {"size": 100, "default_to_square": False}),
    ("ViT", {"do_resize": False}),
    ("CLIP", {"size": 150, "do_center_crop": None}),
    ("CLIP", {"use_square_size": True}),
    ("Bit", {"size": BOX, "crop_size": 181}),
    ("ConvNext", {"size": 224, "crop_pct": 0.9}),
    ("Detr", {"size": 300, "max_size": 500}),
    ("Detr", {"size": BOX, "pad_size": {"height": 208, "width": 272}}),
    ("RTDetr", {"size": {"shortest_edge": 200, "longest_edge": 300}, "do_normalize": True}),
    ("DPT", {"size": 518, "keep_aspect_ratio": True, "ensure_multiple_of": 14}),
    ("DPT", {"size": 500, "ensure_multiple_of": 32}),
    ("EfficientNet", {"rescale_offset": True, "rescale_factor": 1 / 127.5, "do_center_crop": True}),
    ("EfficientNet", {"do_normalize": False, "image_std": [0.2, 0.3, 0.4]}),
    ("MobileViT", {"size": 288, "do_flip_channel_order": False}),
    ("PoolFormer", {"size": {"height": 224, "width": 256}}),
    ("Sam", {"size": {"longest_edge": 300}, "do_pad": False}),
]
TIMM = [
    {"crop_pct": 0.95},
    {"crop_pct": 1.15, "interpolation": "bilinear"},
    {"input_size": [3, 128, 256]},
    {"crop_mode": "squash", "crop_pct": 0.9},
    {"crop_mode": "border", "crop_pct": 1.0},
]


def pixel_values(processor):
    return lambda image: processor(image, return_tensors="pt")["pixel_values"][0]


def file_distance(contents, prepare, images):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "preprocessor_config.json")
        path.write_text(json.dumps(contents))
        return distance(prepare, images, config=path)


def check_class(name, keys, images):
    contents = {"image_processor_type": f"{name}ImageProcessor", **keys}
    processor = getattr(transformers, contents["image_processor_type"]).from_dict(contents)
    return report(name, *file_distance(contents, pixel_values(processor), images), json.dumps(keys))


def check_model_types(name, model_types):
    expected = f"{name}ImageProcessor"
    wrong = [
        t
        for t in model_types
        if IMAGE_PROCESSOR_MAPPING_NAMES.get(t, {}).get("torchvision") != expected
    ]
    if wrong:
        print(f"FAIL {expected} is not the class of {wrong}")
    return not wrong


def check(images):
    images = images[:2]  # there are many cases; the first two pictures are upright and wide
    classes = re.findall(r'^    \{"(\w+)",\s+"([^"]+)"', CLASS_TABLE.read_text(), re.MULTILINE)
    assert classes
    for name, model_types in classes:
        yield check_class(name, {}, images) & check_model_types(name, model_types.split())
        if name not in NO_INTEGER_SIZE:
            yield check_class(name, {"size": 250}, images)
    for name, keys in KEYS:
        yield check_class(name, keys, images)
    for keys in TIMM:
        transform = timm.data.create_transform(**timm.data.resolve_data_config(pretrained_cfg=keys))
        yield report(
            "timm", *file_distance({"pretrained_cfg": keys}, transform, images), json.dumps(keys)
        )
