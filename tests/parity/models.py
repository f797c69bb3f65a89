# SPDX-License-Identifier: LGPL-2.1-or-later
"""Real models, fed once by their own preprocessing and once by config= with their own file."""

import timm
import timm.data
import torch
from element import distance, report, tensor_of
from huggingface_hub import hf_hub_download
from processors import pixel_values
from transformers import AutoImageProcessor, AutoModel, AutoModelForImageClassification

MIN_COSINE = 0.999


def own_file(name):
    """With the model's config.json beside it, as in any copy of the model."""
    config = hf_hub_download(name, "config.json")
    return config if name.startswith("timm/") else hf_hub_download(name, "preprocessor_config.json")


def processor_of(name):
    return pixel_values(AutoImageProcessor.from_pretrained(name))


def timm_classifier(name):
    model = timm.create_model(f"hf-hub:{name}", pretrained=True).eval()
    return model, timm.data.create_transform(**timm.data.resolve_model_data_config(model))


def classifier(name):
    model = AutoModelForImageClassification.from_pretrained(name)
    return lambda batch: model(batch).logits, processor_of(name)


def backbone(name):
    model = AutoModel.from_pretrained(name)
    return lambda batch: model(batch).pooler_output, processor_of(name)


def check_model(name, load, images):
    infer, prepare = load(name)
    path = own_file(name)
    cosines, agreed = [], 0
    for image in images:
        with torch.inference_mode():
            ours, theirs = infer(
                torch.stack([torch.from_numpy(tensor_of(image, config=path)), prepare(image)])
            )
        cosines.append(torch.cosine_similarity(ours, theirs, dim=0).item())
        agreed += int(ours.argmax() == theirs.argmax())

    # A backbone has no classes: its top output is its embedding's largest component.
    passed = all(cosine >= MIN_COSINE for cosine in cosines) and agreed == len(images)
    print(
        f"{'ok  ' if passed else 'FAIL'} {name:34} cosine {min(cosines):.6f}  same top output {agreed}/{len(images)}"
    )
    return report(name, *distance(prepare, images, config=path)) and passed


def check(images):
    yield check_model("timm/resnet18.a1_in1k", timm_classifier, images)
    yield check_model("microsoft/resnet-50", classifier, images)
    yield check_model("google/vit-base-patch16-224", classifier, images)
    yield check_model("facebook/dinov2-small", backbone, images)
    detr = "facebook/detr-resnet-50"
    yield report(detr, *distance(processor_of(detr), images, config=own_file(detr)), "tensor only")
