#!/usr/bin/env bash
# Builds the plugin, tries every memory route of this machine, cameras included, and prints a report
# to paste into a bug. Arguments choose the routes whose names contain them.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/build.sh selftest >&2
exec build/tests/selftest/gpupreproc-selftest --cameras "$@"
