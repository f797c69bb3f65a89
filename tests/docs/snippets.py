"""Runs the manual's pipelines or its Python: snippets.py shell|python MODELS TINY_MODEL FACE_MODEL

Files stand in for cameras and screens. Something must come out of each snippet, and where it draws,
that must have colour, since every input is grey. Commands that install, build or download, and the
scripts and examples, have tests of their own.
"""

import contextlib
import functools
import io
import itertools
import os
import re
import subprocess
import sys
import tempfile
import traceback
import unittest
from pathlib import Path

import fixtures
import pages

PIPELINE = re.compile(r"(\w+=\S+ )*gst-launch-1\.0 ")
RAW = "videoconvert ! video/x-raw,format=RGBx"
STAND_INS = {
    r"(?<=uri=)(\w+://[^\s\"']+|/dev/video\d)": "street.mp4",
    r"v4l2src( [\w-]+=\S+)*": f"{fixtures.GRAY} num-buffers=2",
    r"autovideosink": f"{RAW} ! multifilesink max-files=1 location=screen{{n}}-%d.rgbx",
    r"fakesink": "multifilesink max-files=1 location=sink{n}-%d",
}
JETSON_OR_DEEPSTREAM = re.compile(r"\bnv(arguscamerasrc|v4l2decoder|streammux|vidconv)\b")
OPTIONAL_ELEMENTS = re.compile(
    r"\b(bayer2rgb|gdkpixbufdec|jpegparse|nvh264dec|onnxinference|tensor_filter|vulkanupload)\b"
)
OPTIONAL_MODULES = "cv2", "gi", "numpy", "PIL", "torch"
# What a pipeline may mention, and one that runs only where the machine has that.
DEVICES = {
    "memory:CUDA|backend=cuda": "gpuresize backend=cuda ! video/x-raw(memory:CUDAMemory)",
    "backend=vulkan": "gpupreproc backend=vulkan",
    "memory:Vulkan": "gpupreproc ! other/tensors(memory:VulkanBuffer)",
}

sink_numbers = itertools.count()


def run_program(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False)


def launch(line):
    return run_program("gst-launch-1.0", "-q", *line.split())


@functools.cache
def has_element(name):
    return run_program("gst-inspect-1.0", "--exists", "--atleast-version=0.0", name).returncode == 0


@functools.cache
def has_device(elements):
    return launch(f"videotestsrc num-buffers=1 ! {elements} ! fakesink").returncode == 0


@functools.cache
def has_runtime():
    said = launch("fakesrc num-buffers=0 ! gpuinfer model=yolo11n.onnx ! fakesink").stderr
    return "No ONNX Runtime" not in said


def with_stand_ins(code):
    """Raises SkipTest for what this machine cannot run."""
    if JETSON_OR_DEEPSTREAM.search(code):
        raise unittest.SkipTest("needs a Jetson or DeepStream")
    for element in OPTIONAL_ELEMENTS.findall(code):
        if not has_element(element):
            raise unittest.SkipTest(f"needs {element}")
    for words, elements in DEVICES.items():
        if (found := re.search(words, code)) and not has_device(elements):
            raise unittest.SkipTest(f"needs {found[0]}")
    if "gpuinfer" in code and not has_runtime():
        raise unittest.SkipTest("needs ONNX Runtime")
    for pattern, text in STAND_INS.items():
        code = re.sub(pattern, lambda _, text=text: text.format(n=next(sink_numbers)), code)
    return code


def has_color(picture):
    pixels = picture.read_bytes()
    if picture.suffix != ".rgbx":
        launch(f"filesrc location={picture} ! decodebin ! {RAW} ! filesink location=decoded")
        pixels = Path("decoded").read_bytes()
    rgb = zip(pixels[::4], pixels[1::4], pixels[2::4], strict=True)
    return any(max(pixel) - min(pixel) > 64 for pixel in rgb)


def run_pipeline(code):
    done = run_program("bash", "-o", "pipefail", "-c", code)
    said = done.stdout + done.stderr
    assert done.returncode == 0 and not re.search("WARNING|CRITICAL", said), said
    return done.stdout


def run_python(code, names):
    """A comment after a print() is what it prints."""
    try:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code, names)  # noqa: S102
    except ModuleNotFoundError as missing:
        if missing.name in OPTIONAL_MODULES:
            raise unittest.SkipTest(f"needs {missing.name}") from None
        raise
    for line in re.findall(r"^ *print\(.*\)  +# (.*)", code, re.MULTILINE):
        assert line in printed.getvalue().splitlines(), f"It printed {printed.getvalue()}"
    return printed.getvalue()


def check(block, run):
    before = set(Path().iterdir())
    try:
        printed = run(with_stand_ins(block.code))
        outputs = set(Path().iterdir()) - before
        sinks = len(re.findall(r"\b(?:autovideo|fake|file)sink\b", block.code))
        only_defines = re.search(r"^def .*\n(?:(?: .*)?\n)*\Z", block.code, re.MULTILINE)
        assert printed.strip() or outputs or only_defines, "Nothing came out"
        assert len(outputs) >= sinks, "A sink got nothing"
        for output in outputs:
            assert output.stat().st_size, f"{output} is empty"
            if re.search(r"gpuoverlay|\.paste\(", block.code):
                assert has_color(output), f"Nothing is drawn in {output}"
    finally:
        for output in set(Path().iterdir()) - before:
            output.unlink()


def snippets(kind):
    """Each with the function that runs it. The Python blocks of a page share their names."""
    if kind == "shell":
        return [(block, run_pipeline) for block in pages.commands() if PIPELINE.match(block.code)]
    runners = {page: functools.partial(run_python, names={}) for page in pages.PAGES}
    return [(block, runners[block.page]) for block in pages.blocks("python")]


def report(cases):
    print(f"1..{len(cases)}")
    for number, (block, run) in enumerate(cases, 1):
        try:
            check(block, run)
            print(f"ok {number} {block}", flush=True)
        except unittest.SkipTest as reason:
            print(f"ok {number} {block} # SKIP {reason}")
        except Exception:  # noqa: BLE001
            print(f"not ok {number} {block}", flush=True)
            traceback.print_exc()


def main(kind, *programs):
    missing = [element for element in fixtures.ELEMENTS if not has_element(element)]
    if kind == "python":
        try:
            import gi
            import numpy  # noqa: F401

            gi.require_version("GstVideo", "1.0")
        except (ImportError, ValueError) as error:
            missing.append(str(error))
    if missing:
        print(f"1..0 # SKIP missing: {', '.join(missing)}")
        return
    programs = [Path(program).resolve() for program in programs]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        fixtures.make(Path(folder), *programs)
        report(snippets(kind))


main(*sys.argv[1:])
