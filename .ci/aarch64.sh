#!/usr/bin/env bash
# Cross-builds the whole plugin for 64-bit Arm, and runs the kernel tests under qemu.
. "$(dirname "$0")/common.sh"
install_build_packages
install_packages "${cross_packages[@]}"
sysroot=$cache/aarch64

# Unpacked with an apt state of its own, so that the system gets no foreign architecture.
make_sysroot() {
    local state=$sysroot.apt package link
    rm -rf "$sysroot" "$state"
    mkdir -p "$state"/{lists,archives}/partial "$sysroot/usr/lib"
    touch "$state/status"
    local apt=(apt-get -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64
        "-oDir::State::Lists=$state/lists" "-oDir::State::status=$state/status"
        "-oDir::Cache=$state" -oDebug::NoLocking=true -oAPT::Sandbox::User=root)
    "${apt[@]}" update
    "${apt[@]}" install -y --download-only --no-install-recommends \
        libgstreamer-plugins-base1.0-dev libjson-glib-dev libyaml-dev libdlpack-dev libvulkan-dev
    for package in "$state"/archives/*.deb; do dpkg-deb -x "$package" "$sysroot"; done
    find "$sysroot" -type l -lname '/*' -print0 | while IFS= read -rd '' link; do
        ln -sfn "$sysroot$(readlink "$link")" "$link"
    done
    rm -rf "$state"
    touch "$sysroot/.complete"
}
[ -f "$sysroot/.complete" ] || make_sysroot

cat >"$sysroot.ini" <<CROSS
[binaries]
c = ['aarch64-linux-gnu-gcc', '--sysroot=$sysroot']
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
exe_wrapper = ['qemu-aarch64', '-L', '$sysroot']

[properties]
sys_root = '$sysroot'
pkg_config_libdir = ['$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig', '$sysroot/usr/share/pkgconfig']

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
CROSS

targets=(gst/libgstgpupreproc.so tests/check/kernels/test-{kernels,tables,values,known-results})
build build-aarch64 --cross-file "$sysroot.ini" -Doptimization=2 -Ddebug=false -Dcuda-archs=110 \
    -Dvulkan=enabled
GPP_TEST_EVERY=5 run_tests build-aarch64 --no-rebuild \
    kernels-cpu warps-cpu steps-cpu tables values known-results
