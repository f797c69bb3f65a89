#!/usr/bin/env bash
# Shows a fisheye or wide-angle camera's video as a detector takes it: undistorted and letterboxed.
#
#   pipelines/fisheye.sh VIDEO CALIBRATION OUTPUT_FOLDER
#
# CALIBRATION is the YAML file that ROS's camera_calibration or OpenCV wrote.
set -euo pipefail
. "$(dirname "$0")/common.sh"
[ $# = 3 ] || usage

open_video "$1"
[ -r "$2" ] || fail "Cannot read $2"
open_pictures "$3"
gst-launch-1.0 -q "${decode[@]}" ! \
    gpupreproc recipe=ultralytics size-multiple=32 calibration=/dev/fd/3 ! "${show[@]}" 3<"$2"
