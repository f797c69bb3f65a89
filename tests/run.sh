#!/usr/bin/env bash
# Installs what is missing, builds into build/ and runs all tests. Arguments go to `meson test`.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/packages.sh

# Software Vulkan runs those tests without a GPU; Python is for the bindings; x264 makes clips;
# the RTSP server plays cameras.
install_packages mesa-vulkan-drivers vulkan-validationlayers python3-gi python3-numpy python3-pil \
    gir1.2-gst-plugins-base-1.0 gstreamer1.0-plugins-ugly libgstrtspserver-1.0-dev
scripts/build.sh
GPUPREPROC_ONNXRUNTIME=$(scripts/fetch-onnxruntime.sh) ||
    echo "ONNX Runtime could not be fetched, so the tests of gpuinfer will be skipped." >&2
export GPUPREPROC_ONNXRUNTIME
meson test -C build --print-errorlogs "$@"
