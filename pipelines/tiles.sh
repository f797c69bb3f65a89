#!/usr/bin/env bash
# Cuts large frames, such as 4K, into six overlapping tiles for a detector, so that small objects
# survive the scaling. Shows each batch as a picture.
#
#   pipelines/tiles.sh VIDEO OUTPUT_FOLDER
set -euo pipefail
. "$(dirname "$0")/common.sh"
[ $# -eq 2 ] || usage

open_video "$1"
open_pictures "$2"
gst-launch-1.0 -q "${decode[@]}" ! \
    gpupreproc recipe=ultralytics regions=tiles tile-columns=3 tile-rows=2 tile-overlap=128 ! \
    "${show[@]}"
