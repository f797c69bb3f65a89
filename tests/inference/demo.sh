#!/usr/bin/env bash
# The demo's answer: demo.sh PROGRAM
set -euo pipefail
program=$(realpath "$1")
. "$(dirname "$0")/common.sh"
need_elements gpuoverlay videoflip pngenc
need_runtime

# expect_report PATTERN SETTING...
expect_report() {
    local said
    rm -f answer.png
    said=$("$program" . "$clip" "${@:2}")
    # shellcheck disable=SC2053 # a pattern
    [[ $said == $1 ]] || fail "the demo said: $said"
    [ "$(od -An --endian=big -tu4 -j16 -N8 answer.png | xargs)" = "160 90" ] || fail "no picture"
}

# The user's model decides the tensor too, and each property reaches the element that has it.
expect_report '*1x3x24x32*Results:    1*96%  red*160x90 at 0,0*' "model=$model/model.onnx"
expect_report '*96%  blue*' "model=$model/model.onnx" channel-order=bgr provider=cpu
expect_report '*Results:    0*' "model=$model/model.onnx" threshold=0.99
# The example's does not.
expect_report '*1x3x8x8*bgr*96%  red*' "example-model=$model/model.onnx" width=8 height=8 \
    channel-order=bgr

expect_refusal "labels.txt: it is not an ONNX model" "$program" . "$clip" "model=$model/labels.txt"
expect_refusal threshold=0.5 "$program" . "$clip" threshold=0.5
