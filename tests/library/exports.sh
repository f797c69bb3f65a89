#!/usr/bin/env bash
# The library's public symbols are those that its header declares, and the plugin has only its entry
# points: exports.sh HEADER LIBRARY PLUGIN
set -euo pipefail

exported() {
    nm -D --defined-only "$1" | awk '$2 ~ /[TDBR]/ && $3 !~ /^_|@@GPUPREPROC_PRIVATE_/ {print $3}' | sort
}

declared=$({ grep -oE '\bgst_gpu_preproc_[a-z_]+\(' "$1" | tr -d '('; } | sort -u)
diff <(echo "$declared") <(exported "$2")
diff <(printf 'gst_plugin_gpupreproc_%s\n' get_desc register) <(exported "$3")
readelf -d "$2" | grep -F 'soname: [libgstgpupreproc-1.0.so.0]'

# Drivers, and libraries that link them, are opened at run time.
if readelf -d "$2" "$3" | grep -E 'NEEDED.*(cuda|vulkan|EGL|nvbuf)'; then exit 1; fi
