#!/usr/bin/env bash
# Checks what the set-up scripts ask apt for, with functions in place of dpkg and apt.
set -euo pipefail
. "$(dirname "$0")/../../scripts/packages.sh"

# requested_beside PACKAGE: prints apt's commands on a machine that has only that package.
# shellcheck disable=SC2317 # install_build_packages calls these functions.
requested_beside() (
    present=$1
    dpkg-query() { [ "${*: -1}" = "$present" ] && echo 'install ok installed'; }
    apt-get() { :; }
    as_root() { echo "$*"; }
    install_build_packages 2>&1
)

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

[[ $(requested_beside bash) == *plugins-bad1.0-dev* ]] || fail "A PC gets no optional headers"
for package in nvidia-l4t-core opencv-dev; do
    requested=$(requested_beside $package)
    [[ $requested == *plugins-base1.0-dev* ]] || fail "Nothing is installed beside $package"
    [[ $requested != *plugins-bad1.0-dev* ]] || fail "libopencv-dev is pulled in beside $package"
done
