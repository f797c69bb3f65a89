#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Draws what DETR finds on a photograph, or on the first frame of a video."""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import gi
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from PIL import Image, ImageDraw
from transformers import AutoModelForObjectDetection

# After torch: Debian's GStreamer brings libunwind, which breaks C++ exceptions in what loads later.
gi.require_versions({"Gst": "1.0", "GstVideo": "1.0", "GstGpuPreproc": "1.0"})
from gi.repository import Gst, GstGpuPreproc, GstVideo

MODEL = "facebook/detr-resnet-50"
THRESHOLD = 0.9

# A label, then x, y, width and height in the tensor's pixels.
Detection = tuple[str, float, float, float, float]


def first_frame(source: str, config: str) -> tuple[Any, Any]:
    """Returns two samples: the frame in RGB, and the tensor made of it."""
    pipeline = Gst.parse_launch(
        "uridecodebin name=source caps=video/x-raw ! tee name=both "
        "both. ! queue ! videoconvert ! video/x-raw,format=RGB ! appsink name=frame "
        "both. ! queue ! gpupreproc name=preproc ! appsink name=tensor"
    )
    uri = source if Gst.uri_is_valid(source) else Gst.filename_to_uri(source)
    pipeline.get_by_name("source").props.uri = uri
    pipeline.get_by_name("preproc").props.config = config
    pipeline.set_state(Gst.State.PLAYING)
    try:
        ends = Gst.MessageType.ASYNC_DONE | Gst.MessageType.ERROR
        message = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, ends)
        if message.type == Gst.MessageType.ERROR:
            sys.exit(f"Error: {message.parse_error()[0].message}")
        frame, tensor = (pipeline.get_by_name(s).emit("pull-sample") for s in ("frame", "tensor"))
        if not frame or not tensor:
            sys.exit(f"Error: {source} has no frame")
        return frame, tensor
    finally:
        pipeline.set_state(Gst.State.NULL)


def to_image(frame: Any) -> Image.Image:
    info, buffer = GstVideo.VideoInfo.new_from_caps(frame.get_caps()), frame.get_buffer()
    pixels = buffer.extract_dup(0, buffer.get_size())
    return Image.frombytes("RGB", (info.width, info.height), pixels, "raw", "RGB", info.stride[0])


def draw_boxes(
    source: str, config: str, detect: Callable[[Any], Iterable[Detection]]
) -> Image.Image:
    Gst.init(None)
    frame, sample = first_frame(source, config)
    image = to_image(frame)
    draw = ImageDraw.Draw(image)
    tensor = GstGpuPreproc.Tensor.new_from_sample(sample)
    for label, *box in detect(tensor):
        # Undoes whatever was done to the frame: crop, turn, scaling and padding.
        (in_frame,) = tensor.slots[0].boxes_to_frame([box])
        if not in_frame:
            continue
        x, y, width, height = in_frame
        draw.rectangle((x, y, x + width, y + height), outline="lime", width=2)
        draw.text((x + 4, y + 2), label, fill="lime")
        print(f"{label}: {x:.0f},{y:.0f} {width:.0f}x{height:.0f}")
    return image


def detr(tensor: Any) -> Iterator[Detection]:
    model = AutoModelForObjectDetection.from_pretrained(MODEL)
    pixels = torch.from_dlpack(tensor)
    with torch.inference_mode():
        output = model(pixels)
    # The last class is "no object". Boxes are a centre and a size, as fractions of the tensor.
    scores, classes = output.logits[0].softmax(-1)[:, :-1].max(-1)
    boxes = output.pred_boxes[0].numpy() * np.tile((pixels.shape[3], pixels.shape[2]), 2)
    for score, index, (x, y, width, height) in zip(scores, classes.tolist(), boxes, strict=True):
        if score > THRESHOLD:
            yield model.config.id2label[index], x - width / 2, y - height / 2, width, height


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", help="a file or a URI")
    parser.add_argument("output", help="the picture to write, such as boxes.png")
    arguments = parser.parse_args()
    config = hf_hub_download(MODEL, "preprocessor_config.json")
    draw_boxes(arguments.input, config, detr).save(arguments.output)


if __name__ == "__main__":
    main()
