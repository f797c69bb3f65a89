#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fetches a model from Hugging Face, and exports it as FOLDER/model.onnx, beside the files that
name its preprocessing and its labels.

It may be a timm ImageNet classifier, which also gets a .modelinfo for onnxinference, or a
transformers detector. Needs: pip install timm onnx onnxscript, and transformers for a detector.
"""

import argparse
import json
import shutil
import sys
from pathlib import Path

import timm
import timm.data
import torch
from huggingface_hub import hf_hub_download

MODELINFO = """\
[modelinfo]
version=1.0
group-id=classification-generic-out

[image]
id=image
dir=input
type=float32
dims=1,{dims}
ranges={ranges}

[scores]
id=classification-generic-out
dir=output
type=float32
dims=1,{classes}
"""


def export_classifier(name: str, folder: Path, dynamic_batch: bool) -> None:
    model = timm.create_model(f"hf-hub:{name}", pretrained=True).eval()
    config = timm.data.resolve_model_data_config(model)
    subset = timm.data.infer_imagenet_subset(model)
    if subset is None:
        sys.exit(f"{name} does not have ImageNet's classes")
    classes = timm.data.ImageNetInfo(subset)
    labels = [classes.index_to_description(i) for i in range(classes.num_classes())]

    (folder / "labels.txt").write_text("\n".join(labels) + "\n", encoding="utf-8")
    # The size is fixed, so that inference elements can announce it.
    torch.onnx.export(
        model,
        (torch.zeros(2 if dynamic_batch else 1, *config["input_size"]),),
        folder / "model.onnx",
        input_names=["image"],
        output_names=["scores"],
        dynamic_shapes=({0: torch.export.Dim.DYNAMIC},) if dynamic_batch else None,
        external_data=False,
        verbose=False,
    )
    ranges = (f"{-m / s},{(1 - m) / s}" for m, s in zip(config["mean"], config["std"], strict=True))
    (folder / "model.onnx.modelinfo").write_text(
        MODELINFO.format(
            dims=",".join(map(str, config["input_size"])),
            ranges=";".join(ranges),
            classes=len(labels),
        )
    )


def export_detector(name: str, folder: Path) -> None:
    from transformers import AutoModelForObjectDetection

    class Outputs(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = AutoModelForObjectDetection.from_pretrained(name)

        def forward(self, pixel_values: torch.Tensor, pixel_mask: torch.Tensor) -> object:
            output = self.model(pixel_values=pixel_values, pixel_mask=pixel_mask)
            return output.logits, output.pred_boxes

    config = "preprocessor_config.json"
    shutil.copyfile(hf_hub_download(name, config), folder / config)
    # The size is left open, as it follows the picture's aspect. An example of 1 would fix the batch.
    dynamic = torch.export.Dim.DYNAMIC
    torch.onnx.export(
        Outputs().eval(),
        (torch.zeros(2, 3, 640, 640), torch.ones(2, 640, 640, dtype=torch.int64)),
        folder / "model.onnx",
        input_names=["pixel_values", "pixel_mask"],
        output_names=["logits", "pred_boxes"],
        dynamic_shapes=({0: dynamic, 2: dynamic, 3: dynamic}, {0: dynamic, 1: dynamic, 2: dynamic}),
        external_data=False,
        verbose=False,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="such as timm/resnet18.a1_in1k or facebook/detr-resnet-50")
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--dynamic-batch", action="store_true", help="for gpubatch or regions; a detector has one"
    )
    arguments = parser.parse_args()
    folder: Path = arguments.folder

    folder.mkdir(parents=True, exist_ok=True)
    config = folder / "config.json"
    shutil.copyfile(hf_hub_download(arguments.model, config.name), config)
    if "pretrained_cfg" in json.loads(config.read_text(encoding="utf-8")):
        export_classifier(arguments.model, folder, arguments.dynamic_batch)
    else:
        export_detector(arguments.model, folder)


if __name__ == "__main__":
    main()
