#!/usr/bin/env bash
# Runs examples/cameras.py.
set -euo pipefail
. "$(dirname "$0")/common.sh"
/usr/bin/python3 -c 'import gi; gi.require_version("Gst", "1.0")' || skip "Python has no Gst"
need_runtime

make_model batched -1,3,24,32
said=$("$here/../../examples/cameras.py" batched/model.onnx "$clip" "$clip" | sort)
for camera in 0 1; do
    [[ $said == *"camera $camera  0.00 s  0,0 160x90  96%  red
camera $camera  0.10 s  0,0 160x90  96%  green
camera $camera  0.20 s  0,0 160x90  96%  blue"* ]] || fail "cameras.py said: $said"
done
expect_refusal batch-size=1 "$here/../../examples/cameras.py" "$model/model.onnx" "$clip" "$clip"
