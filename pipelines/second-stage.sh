#!/usr/bin/env bash
# Cuts regions out of the full frame for a second model, and shows each batch as a picture.
#
#   pipelines/second-stage.sh VIDEO OUTPUT_FOLDER X,Y,W,H...
#
# Behind a detector that attaches its boxes to the frames, write regions=meta in place of the list.
set -euo pipefail
. "$(dirname "$0")/common.sh"
[ $# -ge 3 ] || usage

open_video "$1"
open_pictures "$2"
shift 2
for region in "$@"; do
    [[ $region =~ ^(-?[0-9]+,){2}[0-9]+,[0-9]+$ ]] || fail "$region is not X,Y,W,H"
done
list=$(IFS=, && echo "$*")
gst-launch-1.0 -q "${decode[@]}" ! \
    gpupreproc regions=list "region-list=$list" width=128 height=256 fit=letterbox \
    mean=0.485,0.456,0.406 std=0.229,0.224,0.225 ! "${show[@]}"
