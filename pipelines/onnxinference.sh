#!/usr/bin/env bash
# Runs an ONNX classifier in GStreamer's onnxinference, and prints a label for each frame.
#
#   pipelines/onnxinference.sh VIDEO MODEL_FOLDER
#
# examples/export-model.py makes the folder. onnxinference takes video and normalises it by itself,
# so gpuresize goes in front. The model's size reaches it through the caps.
set -euo pipefail
. "$(dirname "$0")/common.sh"
[ $# -eq 2 ] || usage

for element in onnxinference classifiertensordecoder; do
    require_element $element "Install gst-plugins-bad 1.28 or later, built with ONNX Runtime:
-Donnx=enabled -Dtensordecoders=enabled."
done
open_video "$1"
open_model "$2" model.onnx model.onnx.modelinfo labels.txt

# The decoder attaches its answer as a meta, which gst-launch-1.0 can show only through the log.
GST_DEBUG=1,classifiertensordecoder:LOG GST_DEBUG_FILE=- GST_DEBUG_NO_COLOR=1 \
    gst-launch-1.0 -q "${decode[@]}" ! gpuresize fit=crop method=bicubic antialias=true ! \
    onnxinference "model-file=$model/model.onnx" ! \
    classifiertensordecoder "labels-file=$model/labels.txt" class-confidence-threshold=0 ! fakesink |
    sed -n -e 's/.*Max class is [0-9]*:\(.*\) with .*/\1/p' -e '/ ERROR /w /dev/stderr'
