#!/usr/bin/env bash
# Installs the committed tree in each way that users do, and runs the main job outside it.
# It changes the system and cleans up after itself, so tests/run.sh leaves it out.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/packages.sh
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
install_build_packages
install_stock_plugins
install_test_packages
cd "$work"

# What is built is tested elsewhere; these builds only have to be quick.
quick=(-Dcuda=disabled -Dvulkan=disabled -Dtests=disabled -Dbenchmarks=disabled -Doptimization=0)

bare() {
    env -i PATH=/usr/bin:/bin HOME="$work" "$@"
}

cat >app.c <<'APP'
#include <gst/gpupreproc/gpupreproc.h>
#include <gst/gpupreproc/pixel.h>
int main(void) { return !gst_gpu_preproc_tensor_get_type() || gpp_widen_byte(255) != GPP_WHITE; }
APP

run_main_job() {
    local element
    bare "$@" gst-inspect-1.0 gpupreproc | grep Filename
    for element in gpu{src,batch,infer,postproc,overlay}; do
        bare "$@" gst-inspect-1.0 --exists --atleast-version=0.0 "$element"
    done
    bare "$@" gst-launch-1.0 -q videotestsrc num-buffers=2 ! gpupreproc recipe=clip ! \
        filesink location=tensors
    [ "$(stat -c %s tensors)" = $((2 * 3 * 224 * 224 * 4)) ]
    rm tensors
}

use_installation() {
    run_main_job
    read -ra flags < <(bare pkg-config --cflags --libs gstreamer-gpupreproc-1.0)
    cc app.c -o app "${flags[@]}"
    bare ./app
    bare python3 -B "$checkout/tests/library/bindings.py"
}

echo "== As a Meson subproject, from a git URL"
mkdir -p super/subprojects
cp app.c super/
cat >super/meson.build <<'MESON'
project('super', 'c')
executable('app', 'app.c', dependencies: dependency('gstreamer-gpupreproc-1.0'))
MESON
cat >super/subprojects/gst-gpupreproc.wrap <<WRAP
[wrap-git]
url = file://$checkout
revision = $(git -C "$checkout" rev-parse HEAD)

[provide]
dependency_names = gstreamer-gpupreproc-1.0
WRAP
meson setup super/build super --force-fallback-for=gst-gpupreproc \
    -Dgst-gpupreproc:{cuda,vulkan,tests,benchmarks,introspection}=disabled
ninja -C super/build
super/build/app
run_main_job GST_PLUGIN_PATH="$work/super/build/subprojects/gst-gpupreproc/gst"

echo "== meson install, from a meson dist tarball"
meson setup dist super/subprojects/gst-gpupreproc "${quick[@]}"
meson dist -C dist --no-tests
mkdir release
tar -xf dist/meson-dist/*.tar.xz -C release --strip-components=1
meson setup release/build release "${quick[@]}"
ninja -C release/build
trap 'as_root ninja -C "$work/release/build" uninstall; rm -rf "$work"' EXIT
as_root meson install -C release/build
use_installation
as_root ninja -C release/build uninstall

echo "== Debian packages"
packages=(gstreamer1.0-gpupreproc libgstgpupreproc-1.0-{0,dev} gir1.2-gstgpupreproc-1.0)
trap 'as_root dpkg --purge "${packages[@]}"; rm -rf "$work"' EXIT
MESON_ARGS="-Dcuda=disabled -Doptimization=0" release/scripts/make-debs.sh
as_root dpkg --install release/build/debs/*.deb
use_installation
