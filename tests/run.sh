#!/usr/bin/env bash
# Installs what is missing, builds into build/ and runs all tests. Arguments go to `meson test`.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/packages.sh

# Software Vulkan, so that those tests run without a GPU.
install_packages mesa-vulkan-drivers vulkan-validationlayers
scripts/build.sh
meson test -C build --print-errorlogs "$@"
