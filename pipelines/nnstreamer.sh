#!/usr/bin/env bash
# Runs an ONNX classifier in NNStreamer, and prints a label for each frame.
#
#   pipelines/nnstreamer.sh VIDEO MODEL_FOLDER
#
# examples/export-model.py makes the folder. The model's own size, type and layout reach gpupreproc
# through the caps; config.json gives the rest.
set -euo pipefail
. "$(dirname "$0")/common.sh"
[ $# -eq 2 ] || usage

require_element tensor_filter "Install NNStreamer with its ONNX Runtime sub-plugin: build
https://github.com/nnstreamer/nnstreamer with -Donnxruntime-support=enabled."
open_video "$1"
open_model "$2" model.onnx config.json labels.txt

# The decoder writes labels with nothing between them, so each gets a tab to end it.
gst-launch-1.0 -q "${decode[@]}" ! gpupreproc "config=$model/config.json" ! \
    tensor_filter framework=onnxruntime "model=$model/model.onnx" ! \
    tensor_decoder mode=image_labeling option1=/dev/fd/3 ! fdsink sync=false \
    3< <(sed 's/$/\t/' "$model/labels.txt") | tr '\t' '\n'
