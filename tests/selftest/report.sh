#!/usr/bin/env bash
# Checks the self-test's report on routes that need no hardware: report.sh SELFTEST_PROGRAM
set -euo pipefail
selftest=$1

# expect STATUS PATTERN COMMAND...
expect() {
    local status=0 report
    report=$("${@:3}") || status=$?
    [[ $status = "$1" && $report =~ $2 ]] && return
    echo "FAIL: wanted status $1 and /$2/, and got $status and: $report" >&2
    exit 1
}

# The CPU beside itself proves nothing about a GPU.
expect 77 'GStreamer.*CPU +same +[0-9.]+ +system -> system.*Back end +cpu' "$selftest" CPU
expect 77 'CUDA tensor +skipped' env CUDA_VISIBLE_DEVICES=-1 "$selftest" 'CUDA tensor'
expect 2 '' "$selftest" --no-such-option
