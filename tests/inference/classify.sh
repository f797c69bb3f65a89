#!/usr/bin/env bash
# Runs examples/classify.c: classify.sh host|cuda [PROGRAM]
set -euo pipefail
program=${2:+$(realpath "$2")}
. "$(dirname "$0")/common.sh"
[ -n "$program" ] || skip "the example is not built without ONNX Runtime"

# The scores are 2, -2 and -2, which makes 96% only if config.json was obeyed.
answer=$'0.000 s   96%  red\n0.100 s   96%  green\n0.200 s   96%  blue'

if [ "$1" = cuda ]; then
    absent='not enabled in this build|no CUDA-capable device|CUDA driver|libcuda.so'
    if ! said=$("$program" --cuda "$model" "$clip" 2>&1) && [[ $said =~ $absent ]]; then
        skip "$said"
    fi
    [ "$said" = "$answer" ] || fail "--cuda said: $said"
    exit
fi

expect_output "$answer" "$program" "$model" "$clip"
cp "$clip" plain.avi
expect_output "$answer" "$program" "$model" "file://$scratch/plain.avi"

expect_refusal "not found" "$program" "$model" absent.avi
expect_refusal absent/labels.txt "$program" absent "$clip"
make_model other-size 1,3,30,40
expect_refusal "invalid dimensions" "$program" other-size "$clip"
echo '{' >other-size/config.json
expect_refusal config.json "$program" other-size "$clip"
echo text >other-size/model.onnx
expect_refusal model.onnx "$program" other-size "$clip"
echo purple >>"$model/labels.txt"
expect_refusal "each line of labels.txt" "$program" "$model" "$clip"
