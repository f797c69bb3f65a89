# SPDX-License-Identifier: LGPL-2.1-or-later
"""Config files against every processor class of the installed transformers, and against timm.
A class must match or be refused by name, and docs/transformers.md must say which."""

import importlib
import json
import re
import tempfile
from pathlib import Path

import timm.data
import transformers
from element import Refusal, distance, report, tensor_of, without_unit_axes
from PIL import Image, ImageDraw
from transformers.models.auto.image_processing_auto import IMAGE_PROCESSOR_MAPPING_NAMES

ROOT = Path(__file__).parents[2]
MAX_LEVELS = 2.5
LEAST_SHARE = 0.75
CLIP_LENGTH = 4
MAX_SIDE = 16384
# With the first two pictures and a line of text: square, and small and odd.
MORE_SIZES = [(500, 500), (101, 75)]

# Each class has its own way to refuse a picture or a key.
THEIR_REFUSALS = (
    ArithmeticError,
    AttributeError,
    ImportError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)
# What a class needs in order to run at all.
NEEDED = {
    "LayoutLMv2ImageProcessor": {"apply_ocr": False},
    "LayoutLMv3ImageProcessor": {"apply_ocr": False},
    "TimmWrapperImageProcessor": {"pretrained_cfg": {"crop_pct": 0.9}},
}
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
    ("CHMv2", {"do_resize": True}),
    ("CLIP", {"do_resize": False}),
    ("Detr", {"size": {"shortest_edge": 200, "longest_edge": 320}, "pad_size": 336}),
    ("DPT", {"do_pad": True, "size_divisor": 14}),
    ("DPT", {"do_resize": False, "do_pad": True, "size_divisor": 14}),
    ("Emu3", {"min_pixels": 4096, "max_pixels": 65536}),
    ("Eomt", {"do_pad": True}),
    ("GLPN", {"size_divisor": 16}),
    ("Idefics", {"image_size": 98}),
    ("Janus", {"do_pad": False, "min_size": 30}),
    ("Mask2Former", {"size": {"height": 380, "width": 384}, "_max_size": 2560}),
    ("MaskFormer", {"size": 300, "max_size": 500, "size_divisibility": 32}),
    ("MaskFormer", {"size": BOX, "size_divisor": 0, "pad_size": 272}),
    ("Pixtral", {"size": {"longest_edge": 300}, "patch_size": 14}),
    ("PPLCNet", {"resize_short": None}),
    ("PPLCNet", {"size_divisor": 32, "do_center_crop": False}),
    ("PPOCRV5ServerDet", {"limit_type": "min", "limit_side_len": 320, "max_side_limit": 1500}),
    ("PPOCRV5ServerDet", {"limit_type": "resize_long", "limit_side_len": 500}),
    ("PPOCRV5ServerRec", {"max_image_width": 640}),
    ("Qwen2VL", {"min_pixels": 3136, "max_pixels": 12845056}),
    ("Qwen2VL", {"size": {"shortest_edge": 65536, "longest_edge": 200000}, "patch_size": 16}),
    ("Qwen2VL", {"max_pixels": 50176, "merge_size": 1, "temporal_patch_size": 1}),
    ("Sapiens2", {"size": [256, 192], "do_pad": True}),
    ("TextNet", {"do_center_crop": True}),
    ("TextNet", {"size": {"shortest_edge": 64, "longest_edge": 96}}),
    ("Vivit", {"size": {"shortest_edge": 120, "longest_edge": 170}, "do_center_crop": False}),
    ("Vivit", {"offset": False, "do_normalize": False, "do_zero_centering": True}),
]
TIMM = [
    {"crop_pct": 0.95},
    {"crop_pct": 1.15, "interpolation": "bilinear"},
    {"input_size": [3, 128, 256]},
    {"crop_mode": "squash", "crop_pct": 0.9},
    {"crop_mode": "border", "crop_pct": 1.0},
]


def remembered(prepare):
    """Pillow images cannot be hashed. Holding each keeps its id from being used again."""
    results = {}

    def recall(image):
        if id(image) not in results:
            results[id(image)] = image, prepare(image)
        return results[id(image)][1]

    return recall


def pixel_values(processor):
    """A function from a picture, or from a list of frames, to the processor's tensor."""

    @remembered
    def prepare(image):
        options = {"do_sample_frames": False} if isinstance(image, list) else {}
        result = processor(image, return_tensors="pt", **options)
        if not hasattr(result, "keys"):
            return result[0]
        (name,) = (key for key in result if "pixel_values" in key)
        tensor = result[name]
        # Rows of patches that keep the axes of a patch hold the same bytes.
        is_patches = any("grid_thw" in key for key in result)
        return tensor.flatten(1) if is_patches else tensor[0]

    return prepare


def all_classes():
    """By name, with the torchvision back end where there are two."""
    folder = Path(transformers.__file__).parent
    for path in sorted(folder.glob("models/*/*_processing_*.py")):
        if re.match(r"(image|video)_processing_(?!pil_)", path.name):
            module = importlib.import_module(f"transformers.models.{path.parent.name}.{path.stem}")
            for name in module.__all__:
                if name.endswith("Processor") and not name.startswith("Auto"):
                    yield name, getattr(module, name)


def try_on(prepare, inputs):
    """The inputs that the class itself takes, with the shapes that it gives them."""
    for one in inputs:
        try:
            yield one, without_unit_axes(prepare(one)).shape
        except THEIR_REFUSALS:
            continue


def compare(name, processor_class, keys, images):
    """Whether the class gives one picture, and `matched`, `refused` or `misread`."""
    is_video = name.endswith("VideoProcessor")
    contents = {f"{'video' if is_video else 'image'}_processor_type": name}
    contents |= NEEDED.get(name, {}) | keys
    properties = {"clip-length": CLIP_LENGTH} if is_video else {}
    if is_video:
        images = [[image.rotate(9 * i) for i in range(CLIP_LENGTH)] for image in images]
    try:
        prepare = pixel_values(processor_class.from_dict(contents))
    except (TypeError, ValueError):
        prepare = None
    taken = list(try_on(prepare, images))
    is_picture = len(taken) > 1 and all(len(shape) == 3 and shape[0] == 3 for _, shape in taken)

    with tempfile.TemporaryDirectory() as folder:
        properties["config"] = path = Path(folder, "preprocessor_config.json")
        path.write_text(json.dumps(contents))
        try:
            tensor_of(images[0], **properties)
        except Refusal as refusal:
            is_named = any(word in str(refusal) for word in [name, *keys])
            return is_picture, "refused" if is_named else "misread"
        if not taken:
            return False, "misread"
        within_limit = [one for one, shape in taken if max(shape[1:]) <= MAX_SIDE]
        apart = distance(prepare, within_limit, **properties)
    matches = report(name, *apart, json.dumps(keys) if keys else "", MAX_LEVELS)
    return is_picture, "matched" if matches else "misread"


def documented_as(name):
    """The page has the matched classes above one heading and the refused below it."""
    matched, refused = (ROOT / "docs/transformers.md").read_text().split("## Refused classes")
    short = re.sub("(Image|Video)Processor", "", name)
    for verdict, text in ("matched", matched), ("refused", refused):
        rows = (row for row in text.splitlines() if row.startswith("| "))
        cells = [row.split("|")[3 if name.endswith("VideoProcessor") else 2] for row in rows]
        if any(short in re.findall(r"\w+", cell) for cell in cells):
            return verdict
    return "missing"


def check_model_types():
    """Each model type in our table leads to the class that transformers takes for it."""
    table = (ROOT / "lib/settings/config/huggingface-classes.c").read_text()
    rows = re.findall(r'^    \{"([\w ]+)",\s+((?:"[^"]*"\s*)+)', table, re.MULTILINE)
    wrong = [
        model_type
        for names, model_types in rows
        for model_type in re.findall(r"[\w-]+", model_types)
        if not {f"{name}ImageProcessor" for name in names.split()}
        & set(IMAGE_PROCESSOR_MAPPING_NAMES.get(model_type, {}).values())
    ]
    print(f"{'FAIL' if wrong else 'ok  '} model types {wrong or ''}")
    return bool(rows) and not wrong


def check_classes(images):
    pictures = []
    for name, processor_class in all_classes():
        is_picture, verdict = compare(name, processor_class, {}, images)
        pictures += [verdict == "matched"] * is_picture
        documented = documented_as(name)
        if verdict != "matched" or documented != verdict:
            state = "ok  " if documented == verdict else "FAIL"
            note = "one picture" if is_picture else ""
            print(f"{state} {name:34} {verdict}, documented as {documented}  {note}", flush=True)
        yield documented == verdict
        if verdict == "matched" and is_picture:
            yield compare_integer_size(name, processor_class, images[:2])
    print(f"{sum(pictures)} of the {len(pictures)} classes that give one picture match")
    yield sum(pictures) >= LEAST_SHARE * len(pictures)


def compare_integer_size(name, processor_class, images):
    """Old files have an integer size, which each class reads in its own way, if at all."""
    try:
        processor = processor_class.from_dict(NEEDED.get(name, {}) | {"size": 250})
        pixel_values(processor)(images[0])
    except THEIR_REFUSALS:  # Then no such file exists.
        return True
    return compare(name, processor_class, {"size": 250}, images)[1] != "misread"


def check_timm(keys, images):
    transform = timm.data.create_transform(**timm.data.resolve_data_config(pretrained_cfg=keys))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "config.json")
        path.write_text(json.dumps({"pretrained_cfg": keys}))
        return report("timm", *distance(transform, images, config=path), json.dumps(keys))


def line_of_text():
    """Black on white makes a filter overshoot as no photograph does."""
    line = Image.new("RGB", (590, 20), "white")
    ImageDraw.Draw(line).text((2, 4), "The quick brown fox jumps over the lazy dog. " * 3, "black")
    return line


def check(images):
    transformers.logging.set_verbosity_error()
    shapes = images[:2] + [images[-1].resize(size) for size in MORE_SIZES] + [line_of_text()]
    yield check_model_types()
    yield from check_classes(shapes)
    for short, keys in KEYS:
        name = f"{short}ImageProcessor"
        verdict = compare(name, getattr(transformers, name), keys, shapes)[1]
        if verdict == "refused":
            print(f"FAIL {name:34} refuses {json.dumps(keys)}")
        yield verdict == "matched"
    for keys in TIMM:
        yield check_timm(keys, images[:2])
