#!/usr/bin/env bash
# reference.sh check|update PRINTER: compares docs/reference.md with the plugin, or rewrites it.
set -euo pipefail
page=$(dirname "$0")/../../docs/reference.md

if [ "$1" = update ]; then
    "$2" >"$page"
elif ! "$2" | diff "$page" -; then
    echo "docs/reference.md is out of date: run ninja -C build update-reference" >&2
    exit 1
fi
