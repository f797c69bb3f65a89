#!/usr/bin/env bash
# Installs what is missing and builds into build/. Arguments are the targets to build; none is all.
# MESON_ARGS adds options to the first configuration. nvcc is used if it is there.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/packages.sh

install_build_packages
install_stock_plugins

if [ ! -f build/build.ninja ]; then
    read -ra options <<<"${MESON_ARGS:-}"
    meson setup build "${options[@]}"
fi
ninja -C build "$@"
