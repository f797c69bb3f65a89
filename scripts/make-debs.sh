#!/usr/bin/env bash
# Builds Debian packages of this tree into build/debs/. They have CUDA if nvcc is here.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/packages.sh

install_build_packages
install_packages debhelper fakeroot

is_installed libgstreamer-plugins-bad1.0-dev || export DEB_BUILD_PROFILES=pkg.gst-gpupreproc.nobad

# The packaging tools write into the tree and beside it, so they get a copy.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/source" build/debs
tar -c --anchored --exclude='./build*' --exclude='./.*' . | tar -x -C "$work/source"
(cd "$work/source" && dpkg-buildpackage --build=binary --no-sign)

rm -f build/debs/*.deb
find "$work" -maxdepth 1 -name '*.deb' ! -name '*-dbgsym_*' -exec cp -t build/debs {} +
echo "Install them with: sudo apt install ./build/debs/*.deb"
