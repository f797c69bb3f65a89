#!/usr/bin/env bash
# Writes a video as YOLO input: one 1x3x640x640 float32 tensor after another.
#
#   pipelines/to-tensors.sh VIDEO OUTPUT_FILE
set -euo pipefail
. "$(dirname "$0")/common.sh"
[ $# -eq 2 ] || usage

open_video "$1"
gst-launch-1.0 -q "${decode[@]}" ! gpupreproc recipe=ultralytics ! filesink location=/dev/fd/3 3>"$2"
