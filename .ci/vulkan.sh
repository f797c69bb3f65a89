#!/usr/bin/env bash
# Runs the Vulkan suite of build/ under the validation layer, on a lavapipe that imports dma-bufs,
# and compiles the code for the Vulkan library that GStreamer has had since 1.24.
. "$(dirname "$0")/common.sh"
prepare_tests

# unpack FOLDER RELEASE PACKAGE...: from another Debian release, beside the system's, which stay.
unpack() {
    local folder=$1 release=$2 state=$1.apt mirror deb
    shift 2
    [ ! -f "$folder/.unpacked" ] || return 0
    as_root apt-get update -qq
    # shellcheck disable=SC2016 # apt's own variable
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Release: bookworm' 'Origin: Debian' |
        sed -n 1p)
    rm -rf "$folder" "$state"
    mkdir -p "$state/lists/partial"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main" \
        >"$state/sources.list"
    local apt=(apt-get -qq "-oDir::Etc::SourceList=$state/sources.list" -oDir::Etc::SourceParts=-
        "-oDir::State::Lists=$state/lists" "-oDir::Cache=$state" -oAPT::Sandbox::User=root)
    "${apt[@]}" update
    (cd "$state" && "${apt[@]}" download "${@/%//$release}")
    for deb in "$state"/*.deb; do
        dpkg-deb -x "$deb" "$folder"
    done
    rm -rf "$state"
    touch "$folder/.unpacked"
}

# conda-forge builds GStreamer without Vulkan, so only Debian's next release has these headers.
if ! pkg-config --atleast-version=1.24 gstreamer-1.0; then
    headers=$cache/gstreamer-headers
    unpack "$headers" trixie libgstreamer1.0-dev libgstreamer-plugins-{base,bad}1.0-dev libvulkan-dev
    read -ra glib < <(pkg-config --cflags glib-2.0)
    cc -fsyntax-only -Wall -Werror -D_GNU_SOURCE -I. -Ibuild "${glib[@]}" \
        -isystem "$headers/usr/include/gstreamer-1.0" -isystem "$headers/usr/include" \
        lib/memory/vulkan/*.c
fi

if dpkg --compare-versions "$(dpkg-query -W -f '${Version}' mesa-vulkan-drivers)" lt 25; then
    mesa=$cache/mesa
    unpack "$mesa" bookworm-backports mesa-vulkan-drivers
    printf '{"file_format_version": "1.0.0", "ICD": {"api_version": "1.4.0", "library_path": "%s"}}\n' \
        "$(echo "$mesa"/usr/lib/*/libvulkan_lvp.so)" >"$mesa/lavapipe.json"
    export VK_DRIVER_FILES=$mesa/lavapipe.json
fi
# Compiling shaders is most of the time here, so the longest lists of cases get thinner.
GPP_TEST_CASES=10 GPP_TEST_EVERY=17 run_tests build --suite vulkan --setup vulkan_validation
