#!/usr/bin/env bash
# Formats and static checks, on all code. clang-tidy reads how build/ was configured.
. "$(dirname "$0")/common.sh"
install_packages "${lint_packages[@]}"
tools=$(python_tools lint ruff==0.17.8 mypy==2.5.0)

git ls-files -z '*.c' '*.h' '*.cpp' '*.cu' '*.cuh' '*.comp' '*.glsl' |
    xargs -0 clang-format --dry-run --Werror
git grep -lzE '^(#!/usr/bin/env bash|# shellcheck shell=)' | xargs -0 shellcheck
"$tools/ruff" check .
"$tools/ruff" format --check .
git ls-files -z '*.py' ':!tests' | xargs -0 -n1 "$tools/mypy"

# tidy BUILD_FOLDER: the files that it compiles and no earlier folder did. The analyzer's usual
# depth takes too long.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
checked=$work/checked
touch "$checked"
tidy() {
    local files
    # Clang refuses this option of GCC's.
    sed 's/ -mstringop-strategy=[a-z]*//' "$1/compile_commands.json" >"$work/compile_commands.json"
    files=$(sed -n 's|^ *"file": "\.\./\(.*\)",\{0,1\}$|\1|p' "$1/compile_commands.json" |
        sort -u | comm -23 - <(sort "$checked"))
    echo "$files" | tee -a "$checked" |
        xargs -r -n4 -P"$(nproc)" clang-tidy --quiet -p "$work" \
            --extra-arg=-Wno-unknown-warning-option --extra-arg=-fno-caret-diagnostics \
            --extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=8000} "${@:2}"
}
tidy build
[ ! -d build-sanitize ] || tidy build-sanitize
[ ! -d build-1.28 ] || tidy build-1.28
[ ! -d build-aarch64 ] || tidy build-aarch64 --extra-arg=--target=aarch64-linux-gnu
