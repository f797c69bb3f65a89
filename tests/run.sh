#!/usr/bin/env bash
# Installs what is missing, builds into build/ and runs all tests. Arguments go to `meson test`.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/packages.sh

install_test_packages
scripts/build.sh
GPUPREPROC_ONNXRUNTIME=$(scripts/fetch-onnxruntime.sh) ||
    echo "ONNX Runtime could not be fetched, so the tests of gpuinfer will be skipped." >&2
export GPUPREPROC_ONNXRUNTIME
meson test -C build --print-errorlogs "$@"
