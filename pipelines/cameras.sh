#!/usr/bin/env bash
# Batches several videos or cameras, of any sizes and formats, and shows each batch as a picture.
#
#   pipelines/cameras.sh OUTPUT_FOLDER VIDEO|/dev/videoN...
set -euo pipefail
. "$(dirname "$0")/common.sh"
[ $# -ge 2 ] || usage

open_pictures "$1"
shift
feeds=()
pad=0
for input in "$@"; do
    if [[ $input =~ ^/dev/video[0-9]+$ ]]; then
        decode=(v4l2src "device=$input" ! decodebin)
    else
        open_video "$input"
    fi
    feeds+=("${decode[@]}" ! "batch.sink_$pad")
    pad=$((pad + 1))
done
gst-launch-1.0 -qe gpubatch name=batch recipe=ultralytics width=320 height=320 latency=50000000 ! \
    "${show[@]}" "${feeds[@]}"
