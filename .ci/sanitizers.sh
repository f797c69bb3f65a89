#!/usr/bin/env bash
# The tests under AddressSanitizer, UndefinedBehaviorSanitizer and GStreamer's leak tracer, a short
# run of each fuzzer, and the kernels' threads under ThreadSanitizer.
. "$(dirname "$0")/common.sh"
prepare_tests
install_packages "${sanitizer_packages[@]}"
export CC=clang CXX=clang++
common=(-Doptimization=1 -Db_lundef=false -Dvulkan=disabled)

build build-sanitize "${common[@]}" -Db_sanitize=address,undefined -Dfuzzers=enabled -Dcuda-archs=75
# GStreamer's own programs, its plugin scanner among them, cannot load a sanitized plugin. So every
# plugin is loaded into the tests themselves, and they get only those that they need.
plugins=$PWD/build-sanitize/stock-plugins
mkdir -p "$plugins"
for name in coreelements app 'video*scale' video{testsrc,filter,crop,rate,parsersbad} playback \
    typefindfunctions debug imagefreeze multifile jpeg png compositor; do
    # shellcheck disable=SC2086 # a pattern
    ln -sf "$(pkg-config --variable=pluginsdir gstreamer-1.0)"/libgst$name.so "$plugins"
done
# Tests link kernels of their own beside the library's, which is fine while the two agree in size.
# ONNX Runtime throws exceptions, for which AddressSanitizer must find the C++ library at the start.
GST_REGISTRY=$plugins.bin GST_REGISTRY_FORK=no GST_PLUGIN_SYSTEM_PATH=$plugins \
    ASAN_OPTIONS=detect_odr_violation=1 \
    UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 LSAN_OPTIONS=suppressions=$PWD/.ci/leaks.supp \
    LD_PRELOAD=libstdc++.so.6 run_tests build-sanitize --suite={cpu,settings,library,overlay,fuzz}

run_tests build --suite cpu --no-suite kernels --setup leak_tracer

targets=(tests/check/kernels/test-{kernels,workers,release-queue})
build build-threads "${common[@]}" -Db_sanitize=thread -Dcuda=disabled
export TSAN_OPTIONS=halt_on_error=1:die_after_fork=0
build-threads/tests/check/kernels/test-kernels --backend cpu --cases 200
build-threads/tests/check/kernels/test-workers
build-threads/tests/check/kernels/test-release-queue
