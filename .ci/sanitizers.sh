#!/usr/bin/env bash
# The tests under AddressSanitizer, UndefinedBehaviorSanitizer and GStreamer's leak tracer, a short
# run of each fuzzer, and the kernels' threads under ThreadSanitizer.
. "$(dirname "$0")/common.sh"
install_build_packages
install_packages clang libclang-rt-dev
export CC=clang CXX=clang++
common=(-Doptimization=1 -Db_lundef=false)

build build-sanitize "${common[@]}" -Db_sanitize=address,undefined -Dfuzzers=enabled \
    -Dcuda-archs=87 -Dvulkan=disabled
# GStreamer's own programs, its plugin scanner among them, cannot load a sanitized plugin. With more
# plugins than these, GLib outgrows its first table of quarks, which counts as a leak.
plugins=$PWD/build-sanitize/stock-plugins
mkdir -p "$plugins"
ln -sf "$(pkg-config --variable=pluginsdir gstreamer-1.0)"/libgst{coreelements,app,videotestsrc,video*scale}.so "$plugins"
GST_REGISTRY_FORK=no GST_PLUGIN_SYSTEM_PATH=$plugins \
    UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 \
    meson test -C build-sanitize --no-rebuild --print-errorlogs --suite={cpu,settings,library,fuzz}

meson test -C build --print-errorlogs --suite cpu --setup leak_tracer

targets=(tests/check/kernels/test-{kernels,workers})
build build-threads "${common[@]}" -Db_sanitize=thread -Dcuda=disabled -Dvulkan=disabled
export TSAN_OPTIONS=halt_on_error=1
build-threads/tests/check/kernels/test-kernels --backend cpu --cases 200
build-threads/tests/check/kernels/test-workers
