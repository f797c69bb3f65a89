#!/usr/bin/env bash
# Straightens lines of text, and shows them as PaddleOCR's recogniser takes them.
#
#   pipelines/text.sh PICTURE OUTPUT_FOLDER X,Y,X,Y,X,Y,X,Y...
#
# Each line is its corners: top left, top right, bottom right and bottom left, as it is read.
# Behind a detector of oriented boxes, write regions=meta in place of the list.
set -euo pipefail
. "$(dirname "$0")/common.sh"
[ $# -ge 3 ] || usage

open_video "$1"
open_pictures "$2"
list=
for corners in "${@:3}"; do
    [[ $corners =~ ^(-?[0-9.]+,){7}-?[0-9.]+$ ]] || fail "$corners is not four corners X,Y"
    list+="quad:$corners;"
done
gst-launch-1.0 -q "${decode[@]}" ! \
    gpupreproc recipe=paddleocr "region-list=$list" region-edge=repeat ! "${show[@]}"
