# shellcheck shell=bash
# What the CI steps share. Source it. Each step also runs by itself.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
. scripts/packages.sh

# Toolchains and sysroots, which later runs may find again.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/gst-gpupreproc-ci
mkdir -p "$cache"

# conda_prefix NAME PACKAGE...: installs from conda-forge, and prints where.
conda_prefix() {
    local prefix=$cache/$1
    shift
    if [ "$(cat "$prefix/.packages" 2>/dev/null)" != "$*" ]; then
        command -v micromamba >/dev/null ||
            { echo "This step needs micromamba, for packages from conda-forge" >&2 && exit 1; }
        rm -rf "$prefix"
        micromamba create -y -q -p "$prefix" --override-channels -c conda-forge "$@" >&2
        echo "$*" >"$prefix/.packages"
    fi
    echo "$prefix"
}

# python_tools NAME PACKAGE...: installs from PyPI, and prints where the programs are.
python_tools() {
    local venv=$cache/$1
    shift
    if [ "$(cat "$venv/.packages" 2>/dev/null)" != "$*" ]; then
        install_packages python3-venv
        python3 -m venv --clear "$venv"
        "$venv/bin/pip" install -q "$@" >&2
        echo "$*" >"$venv/.packages"
    fi
    echo "$venv/bin"
}

# What the steps need beyond tests/run.sh.
# shellcheck disable=SC2034 # each step reads its own
{
    sanitizer_packages=(clang libclang-rt-dev)
    cross_packages=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
    lint_packages=(clang-format clang-tidy shellcheck python3-venv)
}

# A missing ONNX Runtime would only make its tests skip, so here it is an error.
prepare_tests() {
    install_build_packages
    install_stock_plugins
    install_test_packages
    GPUPREPROC_ONNXRUNTIME=$(scripts/fetch-onnxruntime.sh)
    export GPUPREPROC_ONNXRUNTIME
}

# build FOLDER OPTION...: a strict build with no benchmarks.
build() {
    local folder=$1
    shift
    [ -f "$folder/build.ninja" ] ||
        "$meson" setup "$folder" --werror -Dbenchmarks=disabled -Dintrospection=disabled "$@"
    ninja -C "$folder" "${targets[@]}"
}

# run_tests FOLDER OPTION...: other steps run meanwhile, so each test gets more time.
run_tests() {
    "$meson" test --print-errorlogs --timeout-multiplier=4 -C "$@"
}

meson=$(command -v meson || echo /usr/bin/meson)
targets=()
