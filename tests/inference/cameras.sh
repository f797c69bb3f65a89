#!/usr/bin/env bash
# Runs pipelines/detect-cameras.sh and examples/cameras.py.
set -euo pipefail
. "$(dirname "$0")/common.sh"
need_runtime
script=$here/../../pipelines/detect-cameras.sh example=$here/../../examples/cameras.py
make_model batched -1,3,24,32

# expect_colours COMMAND...: of cameras 0 and 1.
expect_colours() {
    local said
    said=$("$@" | sed -E 's/.*stream=[^0-9]*([0-9]).*label=(\(string\))?([a-z]+).*/\1\3/' |
        sort -s -k1.1,1.1 | xargs)
    [ "$said" = "0red 0green 0blue 1red 1green 1blue" ] || fail "$* said: $said"
}

expect_colours "$script" batched "$clip" "$clip"
expect_refusal absent.onnx "$script" absent.onnx "$clip"

# A camera that is unplugged does not keep the other from its results, nor the script from ending.
if gst-inspect-1.0 --exists v4l2src; then
    touch results
    set -m
    "$script" batched "$clip" "/dev/v4l/by-id/absent $model" >results 2>warnings &
    set +m
    until grep -q 'stream=0.*blue' results && grep -q 'stream=1, state=lost' results; do
        kill -0 $! || fail "detect-cameras.sh said: $(cat warnings)"
        sleep 0.1
    done
    kill -INT -- -$!
    wait $! || true
    grep -q 'absent.* is down' warnings || fail "detect-cameras.sh said: $(cat warnings)"
fi

minor=$(/usr/bin/python3 -c 'import gi; gi.require_version("Gst", "1.0")
from gi.repository import Gst; print(Gst.VERSION_MINOR)') || skip "Python has no Gst"
[[ $(gst-launch-1.0 --version) == *"GStreamer 1.$minor."* ]] || skip "Python has another GStreamer"
expect_colours "$example" batched/model.onnx "$clip" "$clip"
expect_refusal "batch-size=1; export" "$example" "$model/model.onnx" "$clip" "$clip"
