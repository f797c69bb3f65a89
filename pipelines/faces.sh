#!/usr/bin/env bash
# Finds faces, and shows each frame's as a face recogniser takes them: aligned by their landmarks.
#
#   pipelines/faces.sh VIDEO MODEL OUTPUT_FOLDER
#
# MODEL is an Ultralytics pose export with five landmarks: eyes, nose and corners of the mouth.
# To recognise the faces, put `gpuinfer model=arcface.onnx` where the pictures are made.
set -euo pipefail
. "$(dirname "$0")/common.sh"
[ $# = 3 ] || usage

open_video "$1"
[ -r "$2" ] || fail "Cannot read $2"
open_pictures "$3"
gst-launch-1.0 -q "${decode[@]}" ! gpupreproc ! gpuinfer model=/dev/fd/3 ! gpupostproc ! \
    gpupreproc recipe=arcface ! "${show[@]}" 3<"$2"
