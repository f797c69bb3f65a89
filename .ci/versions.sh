#!/usr/bin/env bash
# Builds and tests against other releases, from conda-forge.
#
#   .ci/versions.sh [1.20.3 | 1.22 | 1.24 | 1.28 | cuda-12.6]...     (default: all)
. "$(dirname "$0")/common.sh"
install_build_packages

test_gstreamer() {
    local packages=("gstreamer=$1" "gst-plugins-base=$1" json-glib yaml zlib expat) prefix
    # Analytics metas are in the bad plugins' libraries.
    dpkg --compare-versions "$1" lt 1.24 || packages+=("gst-plugins-bad=$1")
    prefix=$(conda_prefix "gstreamer-$1" "${packages[@]}")
    (
        # The oldest GStreamer goes with the oldest Meson.
        [ "$1" != 1.20.3 ] || meson=$(python_tools meson meson==0.61.2)/meson
        export PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig:$prefix/share/pkgconfig
        export LDFLAGS=-Wl,-rpath,$prefix/lib
        build "build-$1" -Doptimization=1 -Ddebug=false -Dcuda-archs=87 -Dvulkan=disabled
        PATH=$prefix/bin:$PATH "$meson" test -C "build-$1" --no-rebuild --print-errorlogs
    )
}

# JetPack 6's toolkit and GPU.
compile_cuda() {
    local prefix
    prefix=$(conda_prefix "cuda-$1" "cuda-version=$1" cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-dev)
    targets=(kernels/libgppkernels.a)
    PATH=$prefix/bin:$PATH build "build-cuda-$1" -Doptimization=0 -Dcuda=enabled -Dcuda-archs=87 \
        -Dvulkan=disabled -Dtests=disabled
    targets=()
}

[ $# -gt 0 ] || set -- 1.20.3 1.22 1.24 1.28 cuda-12.6
for version in "$@"; do
    echo "== $version"
    if [[ $version == cuda-* ]]; then compile_cuda "${version#cuda-}"; else test_gstreamer "$version"; fi
done
