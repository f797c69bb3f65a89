#!/usr/bin/env bash
# Runs the Vulkan suite of build/ under the validation layer, on a lavapipe that imports dma-bufs.
. "$(dirname "$0")/common.sh"
install_packages mesa-vulkan-drivers vulkan-validationlayers
mesa=$cache/mesa

# Unpacked beside the system's, which stays as it is.
unpack_backport() {
    local state=$mesa.apt mirror
    as_root apt-get update -qq
    # shellcheck disable=SC2016 # apt's own variable
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Release: bookworm' 'Origin: Debian' |
        sed -n 1p)
    rm -rf "$mesa" "$state"
    mkdir -p "$state/lists/partial"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bookworm-backports main" \
        >"$state/sources.list"
    local apt=(apt-get -qq "-oDir::Etc::SourceList=$state/sources.list" -oDir::Etc::SourceParts=-
        "-oDir::State::Lists=$state/lists" "-oDir::Cache=$state" -oAPT::Sandbox::User=root)
    "${apt[@]}" update
    (cd "$state" && "${apt[@]}" download mesa-vulkan-drivers/bookworm-backports)
    dpkg-deb -x "$state"/mesa-vulkan-drivers_*.deb "$mesa"
    rm -rf "$state"
    printf '{"file_format_version": "1.0.0", "ICD": {"api_version": "1.4.0", "library_path": "%s"}}\n' \
        "$(echo "$mesa"/usr/lib/*/libvulkan_lvp.so)" >"$mesa/lavapipe.json"
}

if dpkg --compare-versions "$(dpkg-query -W -f '${Version}' mesa-vulkan-drivers)" lt 25; then
    [ -f "$mesa/lavapipe.json" ] || unpack_backport
    export VK_DRIVER_FILES=$mesa/lavapipe.json
fi
meson test -C build --print-errorlogs --suite vulkan --setup vulkan_validation
