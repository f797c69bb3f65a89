#!/usr/bin/env bash
# Runs one model on several cameras until Ctrl-C, and prints its results and the cameras' outages.
#
#   pipelines/detect-cameras.sh MODEL.onnx|MODEL_FOLDER URI|VIDEO|/dev/videoN...
#
# The model needs a dynamic batch. One with a config or labels beside it goes by its folder, as
# examples/export-model.py --dynamic-batch makes it.
set -euo pipefail
. "$(dirname "$0")/common.sh"
[ $# -ge 2 ] || usage

if [ -d "$1" ]; then
    open_model "$1" model.onnx
    model+=/model.onnx
else
    [ -r "$1" ] || fail "Cannot read $1"
    exec {descriptor}<"$1"
    model=/dev/fd/$descriptor
fi
shift
cameras=()
for ((n = 0; $#; n++)); do
    open_source "$1"
    cameras+=(gpusrc "$uri" ! "b.sink_$n" "p.src_$n" ! fakesink)
    shift
done
gst-launch-1.0 -me gpubatch name=b ! gpuinfer "model=$model" ! \
    gpupostproc name=p post-messages=true "${cameras[@]}" |
    sed -un -E -e 's/=\([a-z0-9]+\)/=/g' -e 's/.*gpupreproc-(result|stream), (.*);$/\2/p' \
        -e '/^WARNING/w /dev/stderr'
