#!/usr/bin/env bash
# Runs examples/classify.c: classify.sh host|cuda PROGRAM
set -euo pipefail
program=$(realpath "$2")
. "$(dirname "$0")/common.sh"
need_runtime

# The scores are 2, -2 and -2, which makes 96% only if config.json was obeyed.
answer=$'0.000 s   96%  red\n0.100 s   96%  green\n0.200 s   96%  blue'

if [ "$1" = cuda ]; then
    absent='was built without it|no CUDA-capable device|CUDA driver|NVIDIA driver'
    if ! said=$("$program" --cuda "$model" "$clip" 2>&1) && [[ $said =~ $absent ]]; then
        skip "$said"
    fi
    [ "$said" = "$answer" ] || fail "--cuda said: $said"
    exit
fi

expect_output "$answer" "$program" "$model" "$clip"
cp "$clip" plain.avi
expect_output "$answer" "$program" "$model" "file://$scratch/plain.avi"

expect_refusal absent.avi "$program" "$model" absent.avi
expect_refusal absent/model.onnx "$program" absent "$clip"
# The size is the model's, not the one in config.json.
make_model other-size 1,3,30,40
expect_output "$answer" "$program" other-size "$clip"
echo '{"pretrained_cfg": {' >other-size/config.json
expect_refusal config.json "$program" other-size "$clip"
echo text >other-size/model.onnx
expect_refusal model.onnx "$program" other-size "$clip"
echo purple >>"$model/labels.txt"
expect_refusal labels.txt "$program" "$model" "$clip"
