#!/usr/bin/env bash
# Turns a video, an image or a camera into tensors, and saves the first with a picture of it.
#
#   pipelines/demo.sh [VIDEO | IMAGE | /dev/videoN] [PROPERTY=VALUE...]
#
# Installs what is missing and builds first. With no input it makes a clip.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

case ${1:-} in -h | --help) sed -n '2,6s/^# \{0,1\}//p' "$0" && exit ;; esac

"$root/scripts/build.sh" gst/libgstgpupreproc.so pipelines/gpupreproc-demo >&2
export GST_PLUGIN_PATH=$root/build/gst${GST_PLUGIN_PATH:+:$GST_PLUGIN_PATH}
output=$root/build/demo
mkdir -p "$output"

if [ $# -eq 0 ] || { [ ! -e "$1" ] && [[ $1 =~ ^[a-z-]+= ]]; }; then
    # JPEG is full-range BT.601, and jpegenc converts no YUV to that.
    gst-launch-1.0 -q videotestsrc num-buffers=120 horizontal-speed=4 ! \
        video/x-raw,format=RGB,width=1280,height=720 ! videoconvert ! \
        video/x-raw,format=I420,colorimetry=1:4:0:0 ! jpegenc ! avimux ! \
        filesink location=/dev/fd/3 3>"$output/clip.avi"
    set -- "$output/clip.avi" "$@"
fi
exec "$root/build/pipelines/gpupreproc-demo" "$output" "$@"
