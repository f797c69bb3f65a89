#!/usr/bin/env bash
# Runs the demo program and the scripts in pipelines/ as a user would: pipelines.sh DEMO_PROGRAM
set -euo pipefail
demo=$(realpath "$1")
pipelines=$(cd "$(dirname "$0")/../../pipelines" && pwd)

for element in jpegenc jpegdec avimux avidemux pngenc multifilesink; do
    gst-inspect-1.0 --exists $element || { echo "Skipped: $element is missing" && exit 77; }
done

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# shellcheck disable=SC2016 # a name that means something to shells, printf and launch lines
awkward='é %s "a ! b" $(false)'

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

make_clip() {
    gst-launch-1.0 -q videotestsrc num-buffers=3 ! "video/x-raw,format=I420,width=$2,height=$3" ! \
        jpegenc ! avimux ! filesink location=/dev/fd/3 3>"$1"
}

expect_bytes() {
    [ "$(stat -c %s "$1")" = "$2" ] || fail "$1 has $(stat -c %s "$1") bytes, not $2"
}

expect_picture() {
    local size
    size=$(od -An --endian=big -tu4 -j16 -N8 "$1" | xargs)
    [ "$size" = "$2 $3" ] || fail "$1 is $size, not $2 $3"
}

expect_refusal() {
    local word=$1 said
    shift
    if said=$("$@" 2>&1); then fail "$* succeeded"; fi
    [[ $said == *"$word"* ]] || fail "$* said: $said"
}

make_clip "$awkward.avi" 640 360
make_clip small.avi 160 120

report=$("$demo" . "$awkward.avi" recipe=clip width=112 backend=cpu)
[[ $report == *1x3x112x112*cpu/*"Frames:     3"*fps* ]] || fail "the demo said: $report"
expect_bytes tensor.bin $((3 * 112 * 112 * 4))
expect_picture tensor.png 112 112
expect_refusal absent.mp4 "$demo" . absent.mp4
expect_refusal fit=sideways "$demo" . small.avi fit=sideways
expect_refusal std=0 "$demo" . small.avi std=0

"$pipelines/to-tensors.sh" "$awkward.avi" "$awkward.bin"
expect_bytes "$awkward.bin" $((3 * 3 * 640 * 640 * 4))

"$pipelines/cameras.sh" "$awkward" "$awkward.avi" small.avi
expect_picture "$awkward/0002.png" 640 320

"$pipelines/tiles.sh" "$awkward.avi" tiles
expect_picture tiles/0002.png $((6 * 640)) 640

"$pipelines/second-stage.sh" small.avi regions 10,10,50,80 -5,20,30,30
expect_picture regions/0002.png 256 256
expect_refusal X,Y,W,H "$pipelines/second-stage.sh" small.avi regions '1,2,3,4 ! fakesink'
