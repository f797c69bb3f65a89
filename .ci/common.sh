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

install_lint_packages() {
    install_packages clang-format clang-tidy shellcheck python3-venv
}

# build FOLDER OPTION...: a strict build with no benchmarks.
build() {
    local folder=$1
    shift
    [ -f "$folder/build.ninja" ] ||
        "$meson" setup "$folder" --werror -Dbenchmarks=disabled -Dintrospection=disabled "$@"
    ninja -C "$folder" "${targets[@]}"
}
meson=$(command -v meson || echo /usr/bin/meson)
targets=()
