#!/usr/bin/env bash
# Builds and tests against other GStreamer releases, from conda-forge.
#
#   .ci/versions.sh [1.20.3 | 1.22 | 1.24 | 1.28]...     (default: all)
. "$(dirname "$0")/common.sh"
prepare_tests

test_gstreamer() {
    local packages=("gstreamer=$1" "gst-plugins-base=$1" json-glib yaml zlib expat pango
        xorg-xorgproto)
    local prefix toolkit
    # conda-forge has these only for later releases. They bring analytics metas, and the demuxers
    # and decoders whose losses the plugin corrects.
    if dpkg --compare-versions "$1" ge 1.24; then
        packages+=(gst-plugins-{good,bad,ugly}"=$1" "gst-libav=$1")
    fi
    prefix=$(conda_prefix "gstreamer-$1" "${packages[@]}")
    toolkit=$(conda_prefix cuda-12.6 cuda-version=12.6 cuda-nvcc-tools cuda-nvcc-impl \
        cuda-cudart-dev)
    (
        cuda=disabled
        # JetPack 6 has the oldest GStreamer, with this Meson and this CUDA toolkit.
        if [ "$1" = 1.20.3 ]; then
            meson=$(python_tools meson meson==0.61.2)/meson
            PATH=$toolkit/bin:$PATH
            cuda=enabled
        fi
        export PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig:$prefix/share/pkgconfig
        export LDFLAGS=-Wl,-rpath,$prefix/lib
        if [ -d "$prefix/include/gstreamer-1.0/gst/cuda" ]; then
            read -ra flags < <(pkg-config --cflags gstreamer-video-1.0)
            cc -fsyntax-only -I. -isystem "$(echo "$toolkit"/targets/*/include)" "${flags[@]}" \
                lib/memory/cuda/gstcuda-abi.c
        fi
        build "build-$1" -Doptimization=0 -Ddebug=false -Dcuda="$cuda" -Dcuda-archs=87 \
            -Dvulkan=disabled -Doverlay=enabled
        # ONNX Runtime would bring in the system's C++ library, which is too old for these plugins.
        LD_PRELOAD=$prefix/lib/libstdc++.so.6 PATH=$prefix/bin:$PATH \
            run_tests "build-$1" --no-suite kernels
    )
}

[ $# -gt 0 ] || set -- 1.20.3 1.22 1.24 1.28
for version in "$@"; do
    echo "== $version"
    test_gstreamer "$version"
done
