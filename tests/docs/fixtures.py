"""The files that the manual's commands name: grey pictures, tiny models and their configs."""

import json
import subprocess
from pathlib import Path

GRAY = "videotestsrc pattern=gradient"
RECORDINGS = {
    "street.mp4": ("I420", 16, "x264enc speed-preset=ultrafast ! mp4mux"),
    "street.png": ("RGB", 1, "pngenc"),
    "photo.jpg": ("RGB", 1, "jpegenc"),
}
ALIASES = {
    "cat.mp4": "street.mp4",
    "phone.mov": "street.mp4",
    "cat.png": "street.png",
    "page.png": "street.png",
    "make": "resnet18",
    "mobilenet.onnx": "resnet18/model.onnx",
    "labels.txt": "resnet18/labels.txt",
    **{f"{name}.onnx": f"{name}/model.onnx" for name in ("face", "rec", "yolo11n")},
}
PROCESSORS = {
    "depth-anything": {"image_processor_type": "DPTImageProcessor"},
    "qwen2-vl": {"image_processor_type": "Qwen2VLImageProcessor"},
    "resnet-50": {"image_processor_type": "ConvNextImageProcessor", "size": 224},
    "segformer": {"image_processor_type": "SegformerImageProcessor"},
    "videomae": {"image_processor_type": "VideoMAEImageProcessor"},
}
TEXTS = {
    **{f"{name}/preprocessor_config.json": json.dumps(keys) for name, keys in PROCESSORS.items()},
    "videomae/config.json": '{"num_frames": 4, "id2label": {"0": "walking", "1": "driving"}}',
    "letters.txt": "O\nK\n",
    "camera.yaml": """image_width: 384
image_height: 216
camera_matrix: [200, 0, 191.5, 0, 200, 107.5, 0, 0, 1]
distortion_model: equidistant
distortion_coefficients: [0, 0, 0, 0]
""",
    "config_preprocess.txt": """[property]
network-input-shape=2;3;32;48
processing-width=48
processing-height=32
custom-lib-path=libcustom2d_preprocess.so
custom-tensor-preparation-function=CustomTensorPreparation
[user-configs]
pixel-normalization-factor=0.003921568
[group-0]
src-ids=0
process-on-roi=1
roi-params-src-0=0;0;100;100;100;50;200;150
""",
}
ELEMENTS = "x264enc", "mp4mux", "avdec_h264", "pngenc", "jpegenc", "multifilesink"


def make(folder: Path, models, tiny_model, face_model):
    """The other arguments are the programs that write models."""

    def run(*command):
        subprocess.run(command, cwd=folder, check=True)

    run(models)
    run(tiny_model, "resnet18", "float32", "1,3,24,32")
    run(face_model, "face")
    for name, (format, frames, encoder) in RECORDINGS.items():
        line = f"{GRAY} num-buffers={frames} ! video/x-raw,format={format},width=384,height=216"
        run("gst-launch-1.0", "-q", *f"{line} ! {encoder} ! filesink location={name}".split())
    for name, text in TEXTS.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    for name, target in ALIASES.items():
        (folder / name).symlink_to(target)
