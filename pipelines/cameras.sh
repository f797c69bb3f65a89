#!/usr/bin/env bash
# Batches several videos or cameras, of any sizes and formats, and shows each batch as a picture.
#
#   pipelines/cameras.sh OUTPUT_FOLDER URI|VIDEO|/dev/videoN...
set -euo pipefail
. "$(dirname "$0")/common.sh"
[ $# -ge 2 ] || usage

open_pictures "$1"
shift
feeds=()
for ((pad = 0; $#; pad++)); do
    open_source "$1"
    feeds+=(gpusrc "$uri" ! "batch.sink_$pad")
    shift
done
# With -q it would not tell of a camera that is down.
gst-launch-1.0 -e gpubatch name=batch recipe=ultralytics width=320 height=320 ! \
    "${show[@]}" "${feeds[@]}" | sed -un '/^WARNING/w /dev/stderr'
