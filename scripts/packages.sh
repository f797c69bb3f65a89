# shellcheck shell=bash
# Installs what is missing of Debian or Ubuntu packages. Source it.

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

is_installed() {
    dpkg-query -W -f '${Status}\n' "$1" 2>/dev/null | grep -q 'ok installed'
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt-get here. If the build fails, install the likes of: $*" >&2
        return
    fi
    local package missing=()
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0

    echo "Installing ${missing[*]}" >&2
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

install_build_packages() {
    install_packages build-essential meson pkg-config \
        libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev \
        libjson-glib-dev libyaml-dev libdlpack-dev libvulkan-dev glslang-tools \
        libpango1.0-dev gobject-introspection libgirepository1.0-dev
    # These optional headers depend on libopencv-dev, whose files collide with the OpenCV that
    # Jetsons and their containers often have, and a collision leaves apt broken.
    if ! is_installed nvidia-l4t-core && ! is_installed opencv-dev; then
        install_packages libgstreamer-plugins-bad1.0-dev
    fi
}

install_stock_plugins() {
    install_packages gstreamer1.0-tools gstreamer1.0-plugins-{base,good,bad} gstreamer1.0-libav
}

# Software Vulkan stands in for a GPU, and an RTSP server for cameras. x264 makes clips.
install_test_packages() {
    install_packages mesa-vulkan-drivers vulkan-validationlayers libgstrtspserver-1.0-dev \
        gstreamer1.0-plugins-ugly fonts-dejavu-core libegl-dev libffi-dev \
        python3-gi python3-numpy python3-pil gir1.2-gst-plugins-base-1.0
}
