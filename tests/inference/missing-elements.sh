#!/usr/bin/env bash
# The scripts say what to install when they see no plugin but ours: missing-elements.sh PLUGIN_FOLDER
set -euo pipefail
plugins=$(realpath "$1")
. "$(dirname "$0")/common.sh"
export GST_PLUGIN_PATH=$plugins GST_PLUGIN_SYSTEM_PATH='' GST_REGISTRY=$scratch/registry.bin

expect_refusal "tensor_filter is missing. Install NNStreamer" \
    "$here/../../pipelines/nnstreamer.sh" "$clip" "$model"
expect_refusal "onnxinference is missing. Install gst-plugins-bad 1.28" \
    "$here/../../pipelines/onnxinference.sh" "$clip" "$model"
