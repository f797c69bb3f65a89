# SPDX-License-Identifier: LGPL-2.1-or-later
"""Video, depth and vision-language networks. Each runs in PyTorch on its own processor's tensor,
then on ours, and then as an export in `gpupreproc ! gpuinfer` with no settings at all.

SigLIP has its published weights. The others are the library's architectures, small, with seeded
weights. Such a network answers much the same to anything, so its answer must also be far
nearer than that to a control: the clip played backwards, or the picture mirrored.
"""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import torch
import transformers as hf
from element import launch, tensor_of
from models import MIN_COSINE
from PIL import ImageOps
from processors import pixel_values
from transformers.models.qwen2_vl.modeling_qwen2_vl import Qwen2VisionTransformerPretrainedModel

MAX_SHARE_OF_CONTROL = 0.1
SIGLIP = "google/siglip-base-patch16-224"
SMALL = {"hidden_size": 96, "num_hidden_layers": 4, "num_attention_heads": 3}


class Answer(torch.nn.Module):
    """A network with one output."""

    def __init__(self, network, answer):
        super().__init__()
        self.network, self.answer = network.eval(), answer

    def forward(self, *inputs):
        return self.answer(self.network, *inputs)


def siglip():
    network = hf.SiglipVisionModel.from_pretrained(SIGLIP)
    processor = hf.AutoImageProcessor.from_pretrained(SIGLIP)
    return Answer(network, lambda run, pixels: run(pixels).pooler_output), processor


def videomae():
    config = hf.VideoMAEConfig(num_frames=8, num_labels=400, intermediate_size=384, **SMALL)
    network = hf.VideoMAEForVideoClassification(config)
    return Answer(network, lambda run, pixels: run(pixels).logits), hf.VideoMAEVideoProcessor()


def depth_anything():
    backbone = hf.Dinov2Config(out_indices=[1, 2, 3, 4], reshape_hidden_states=False, **SMALL)
    config = hf.DepthAnythingConfig(
        backbone_config=backbone,
        reassemble_hidden_size=SMALL["hidden_size"],
        initializer_range=0.05,
    )
    processor = hf.DPTImageProcessor(size=518, keep_aspect_ratio=True, ensure_multiple_of=14)
    network = hf.DepthAnythingForDepthEstimation(config)
    return Answer(network, lambda run, pixels: run(pixels).predicted_depth), processor


def qwen2_vl():
    config = hf.Qwen2VLVisionConfig(depth=4, embed_dim=96, hidden_size=96, num_heads=3)
    network = Qwen2VisionTransformerPretrainedModel(config)

    def answer(run, pixels, grid):
        # An export keeps the grid that it was traced with, so the grid goes into the answer too.
        return run(pixels, grid).pooler_output * (grid * torch.tensor([1, 2, 3])).sum()

    return Answer(network, answer), hf.Qwen2VLImageProcessor(max_pixels=448 * 448)


def pan(image, n_frames):
    """A clip whose view moves across the picture."""
    step, width = image.width // (4 * n_frames), image.width * 3 // 4
    return [image.crop((i * step, 0, i * step + width, image.height)) for i in range(n_frames)]


def check_network(name, load, images, folder):
    torch.manual_seed(0)
    model, processor = load()
    processor.save_pretrained(folder)
    model.network.config.save_pretrained(folder)
    (config,) = folder.glob("*preprocessor_config.json")
    n_frames = getattr(model.network.config, "num_frames", 0)
    prepare = pixel_values(processor)

    def inputs(tensor):
        if tensor.ndim > 2:
            return {"pixel_values": torch.as_tensor(tensor)[None]}
        grid = processor(image, return_tensors="pt")["image_grid_thw"]
        return {"pixel_values": torch.as_tensor(tensor), "image_grid_thw": grid}

    def answer(tensor):
        with torch.no_grad():
            return model(*inputs(tensor).values()).numpy().ravel()

    shares, cosines, agreed, exported_shape = [], [], 0, None
    for image in images:
        source = pan(image, n_frames) if n_frames else image
        tensor, path = prepare(source), folder / "model.onnx"
        if tensor.shape != exported_shape:
            names, example = zip(*inputs(tensor).items(), strict=True)
            torch.onnx.export(model, example, path, input_names=names, dynamo=False)
            exported_shape = tensor.shape
        theirs = answer(tensor)
        control = answer(prepare(source[::-1] if n_frames else ImageOps.mirror(image)))
        answers = [
            answer(tensor_of(source, config=config)),
            launch(source, ["gpupreproc"], ["gpuinfer", f"model={path}"])[0],
        ]
        norm = np.linalg.norm
        shares += [norm(ours - theirs) / norm(control - theirs) for ours in answers]
        cosines += [ours @ theirs / norm(ours) / norm(theirs) for ours in answers]
        agreed += all(ours.argmax() == theirs.argmax() for ours in answers)

    passed = bool(np.min(cosines) >= MIN_COSINE)
    notes = [f"cosine {np.min(cosines):.6f}"]
    if name != SIGLIP:
        passed &= bool(np.max(shares) <= MAX_SHARE_OF_CONTROL)
        notes.append(f"{np.max(shares):.1%} of the control's distance")
    if hasattr(model.network, "classifier"):
        passed &= agreed == len(images)
        notes.append(f"same top class {agreed}/{len(images)}")
    print(f"{'ok  ' if passed else 'FAIL'} {name:34}", *notes, sep="  ", flush=True)
    return passed


NETWORKS = {
    SIGLIP: siglip,
    "VideoMAE, seeded": videomae,
    "Depth Anything, seeded": depth_anything,
    "Qwen2-VL's encoder, seeded": qwen2_vl,
}


def check(images):
    warnings.simplefilter("ignore", torch.jit.TracerWarning)
    for name, load in NETWORKS.items():
        with tempfile.TemporaryDirectory() as folder:
            yield check_network(name, load, images[:3], Path(folder))
