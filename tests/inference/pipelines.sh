#!/usr/bin/env bash
# Runs a script of pipelines/ that needs an inference element: pipelines.sh NAME ELEMENT
set -euo pipefail
. "$(dirname "$0")/common.sh"
script=$here/../../pipelines/$1.sh
need_elements "$2"

# The size is the model's, not the one in config.json.
make_model other-size 1,3,30,40
for folder in "$model" other-size; do
    expect_output $'red\ngreen\nblue' "$script" "$clip" "$folder"
done
expect_refusal absent/model.onnx "$script" "$clip" absent
