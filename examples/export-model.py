#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fetches a timm ImageNet classifier from Hugging Face, and exports it to ONNX.

Writes model.onnx, labels.txt, the model's own config.json, and model.onnx.modelinfo for
onnxinference. Needs: pip install timm onnx onnxscript
"""

import argparse
import shutil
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="such as timm/resnet18.a1_in1k")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    folder: Path = arguments.folder

    model = timm.create_model(f"hf-hub:{arguments.model}", pretrained=True).eval()
    config = timm.data.resolve_model_data_config(model)
    subset = timm.data.infer_imagenet_subset(model)
    if subset is None:
        parser.error(f"{arguments.model} does not have ImageNet's classes")
    classes = timm.data.ImageNetInfo(subset)
    labels = [classes.index_to_description(i) for i in range(classes.num_classes())]

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "labels.txt").write_text("\n".join(labels) + "\n", encoding="utf-8")
    shutil.copyfile(hf_hub_download(arguments.model, "config.json"), folder / "config.json")
    # The size is fixed, so that inference elements can announce it.
    torch.onnx.export(
        model,
        (torch.zeros(1, *config["input_size"]),),
        folder / "model.onnx",
        input_names=["image"],
        output_names=["scores"],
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


if __name__ == "__main__":
    main()
