#!/usr/bin/env bash
# Makes sure that gpuinfer has an ONNX Runtime, and prints where it is.
#
#   scripts/fetch-onnxruntime.sh [--gpu]
#
# If there is none, the libraries of Microsoft's wheel go to a folder in which gpuinfer looks.
# --gpu puts the build with CUDA and TensorRT there, which needs NVIDIA's libraries on the machine.
set -euo pipefail
. "$(dirname "$0")/packages.sh"
folder=${XDG_DATA_HOME:-$HOME/.local/share}/gst-gpupreproc/onnxruntime

case $* in
'') package=onnxruntime wanted='libonnxruntime.so*' ;;
--gpu) package=onnxruntime-gpu wanted=libonnxruntime_providers_cuda.so ;;
*) sed -n '2,7s/^# \{0,1\}//p' "$0" >&2 && exit 2 ;;
esac

installed=${GPUPREPROC_ONNXRUNTIME:-$(/sbin/ldconfig -p |
    awk '$1 ~ /^libonnxruntime\.so(\.1)?$/ && !found++ {print $NF}')}
if [ -n "$installed" ]; then
    [ "$package" = onnxruntime-gpu ] || { echo "$installed" && exit; }
    echo "gpuinfer prefers $installed. Set GPUPREPROC_ONNXRUNTIME to $folder." >&2
fi

if ! compgen -G "$folder/$wanted" >/dev/null; then
    python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip
    mkdir -p "${folder%/*}"
    work=$(mktemp -d "$folder.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    echo "Fetching $package" >&2
    # Earlier wheels have only the Python module.
    python3 -m pip download --no-deps --only-binary=:all: --retries=1 --disable-pip-version-check \
        --dest "$work" "$package>=1.20" >&2
    python3 -m zipfile -e "$work"/*.whl "$work"
    mkdir "$work/kept"
    mv "$work"/onnxruntime/{capi/libonnxruntime*,LICENSE,ThirdPartyNotices.txt} "$work/kept"
    rm -rf "$folder"
    mv "$work/kept" "$folder"
fi
echo "$folder"
