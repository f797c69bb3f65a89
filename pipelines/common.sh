# shellcheck shell=bash
# What the pipeline scripts share. Source it.
#
# Files reach gst-launch-1.0 as open descriptors, so that no character of a name is read as part
# of the launch line.

fail() {
    echo "$*" >&2
    exit 1
}

# Prints the comment at the top of the calling script.
usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" >&2
    exit 2
}

has_element() {
    gst-inspect-1.0 "$1" >/dev/null 2>&1
}

# require_element ELEMENT HOW_TO_GET_IT
require_element() {
    has_element "$1" || fail "The GStreamer element $1 is missing. $2"
}

# Sets the array `decode` to the elements that give a file's video.
open_video() {
    local descriptor
    [ -r "$1" ] || fail "Cannot read $1"
    exec {descriptor}<"$1"
    # shellcheck disable=SC2034 # the caller's
    decode=(filesrc "location=/dev/fd/$descriptor" ! decodebin)
}

# open_source URI|FILE|FOLDER|/dev/videoN: sets `uri` to gpusrc's property for it. A camera may be
# absent, so it goes by name, with a percent code for whatever means something in a launch line.
open_source() {
    local descriptor letter i LC_ALL=C
    uri=uri=
    if [[ $1 =~ ^([A-Za-z][A-Za-z0-9+.-]*://|/dev/video|/dev/v4l/) ]]; then
        for ((i = 0; i < ${#1}; i++)); do
            letter=${1:i:1}
            [[ $letter == [][A-Za-z0-9:/?#@\&=\;._~%+,\$*-] ]] || printf -v letter %%%02X "'$letter"
            uri+=$letter
        done
    else
        [ -r "$1" ] || fail "Cannot read $1"
        exec {descriptor}<"$1"
        uri+=/dev/fd/$descriptor
    fi
}

# Sets the array `show` to the elements that write each tensor as FOLDER/0000.png and so on.
open_pictures() {
    local descriptor
    mkdir -p -- "$1"
    exec {descriptor}<"$1"
    # shellcheck disable=SC2034 # the caller's
    show=(gputensorview ! pngenc compression-level=1 ! multifilesink "location=/dev/fd/$descriptor/%04d.png")
}

# open_model FOLDER NEEDED_FILE...: sets `model` to a name for the folder.
open_model() {
    local descriptor file
    for file in "${@:2}"; do
        [ -r "$1/$file" ] || fail "Cannot read $1/$file. examples/export-model.py makes it."
    done
    exec {descriptor}<"$1"
    # shellcheck disable=SC2034 # the caller's
    model=/dev/fd/$descriptor
}

if ! has_element gpupreproc; then
    GST_PLUGIN_PATH=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/build/gst${GST_PLUGIN_PATH:+:$GST_PLUGIN_PATH}
    export GST_PLUGIN_PATH
    require_element gpupreproc "Build it with scripts/build.sh."
fi
