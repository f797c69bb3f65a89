#!/usr/bin/env bash
# Runs the scripts for text, a fisheye and faces: shapes.sh FACE_MODEL_PROGRAM
set -euo pipefail
face_model=$(realpath "$1")
. "$(dirname "$0")/common.sh"
pipelines=$here/../../pipelines
need_elements pngenc pngdec multifilesink compositor

# 160x90: red on the left, and blue on the right.
gst-launch-1.0 -q compositor name=both sink_1::xpos=80 ! video/x-raw,format=RGB ! pngenc ! \
    filesink location=halves.png \
    videotestsrc num-buffers=1 pattern=red ! video/x-raw,format=RGB,width=80,height=90 ! both. \
    videotestsrc num-buffers=1 pattern=blue ! video/x-raw,format=RGB,width=80,height=90 ! both.

# expect_pixel PICTURE X Y "R G B"
expect_pixel() {
    local width got
    width=$(od -An --endian=big -tu4 -j16 -N4 "$1")
    gst-launch-1.0 -q filesrc location=/dev/fd/3 ! pngdec ! videoconvert ! video/x-raw,format=RGBx ! \
        filesink location=pixels 3<"$1"
    got=$(od -An -tu1 -j$((4 * (width * $3 + $2))) -N3 pixels | xargs)
    [ "$got" = "$4" ] || fail "$1 has $got at $2,$3, and not $4"
}
red="255 0 0" blue="0 0 255"

# A line that stands on its head, and is 192 wide at a height of 48.
"$pipelines/text.sh" halves.png "$model" 120,50,40,50,40,30,120,30
expect_pixel "$model/0000.png" 90 24 "$blue"
expect_pixel "$model/0000.png" 100 24 "$red"
expect_pixel "$model/0000.png" 195 24 "128 128 128"
expect_refusal corners "$pipelines/text.sh" halves.png text '1,2,3,4 ! fakesink'

# The lens is centred right of the border, which undistorting moves from 320 to 303.
cat >"$model.yaml" <<END
image_width: 160
image_height: 90
camera_matrix: [50, 0, 109.5, 0, 50, 44.5, 0, 0, 1]
distortion_model: equidistant
distortion_coefficients: [0, 0, 0, 0]
END
"$pipelines/fisheye.sh" halves.png "$model.yaml" fisheye
expect_pixel fisheye/0000.png 297 192 "$red"
expect_pixel fisheye/0000.png 310 192 "$blue"

need_runtime
"$face_model" "$model"
"$pipelines/faces.sh" halves.png "$model/model.onnx" faces
expect_pixel faces/0000.png 56 50 "$blue"
expect_pixel faces/0000.png 56 60 "$red"
