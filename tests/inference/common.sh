# shellcheck shell=bash
# Source it to stand in a scratch folder with a model that names colours, and a clip of them.
# TINY_MODEL is the path of the program of tiny-model.c.
# shellcheck disable=SC2034 # the caller's
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

skip() {
    echo "Skipped: $*"
    exit 77
}

need_elements() {
    local element
    for element in "$@"; do
        gst-inspect-1.0 --exists --atleast-version=0.0 "$element" || skip "$element is missing"
    done
}

need_runtime() {
    local said
    said=$(gst-launch-1.0 fakesrc num-buffers=0 ! gpuinfer "model=/dev/fd/3" ! fakesink 2>&1 \
        3<"$model/model.onnx") || [[ $said != *"No ONNX Runtime"* ]] || skip "$said"
}

# expect_output TEXT COMMAND...
expect_output() {
    local said
    said=$("${@:2}") || fail "${*:2} failed"
    [ "$said" = "$1" ] || fail "${*:2} said: $said"
}

# expect_refusal WORDS COMMAND...
expect_refusal() {
    local said status=0
    said=$("${@:2}" 2>&1) || status=$?
    [[ $status == 1 && $said == *"$1"* ]] || fail "${*:2} ended with $status, and said: $said"
}

# make_model FOLDER SHAPE
make_model() {
    "$TINY_MODEL" "$1" float32 "$2"
}

make_clip() {
    local colour sources=()
    for colour in red green blue; do
        sources+=(videotestsrc num-buffers=1 "pattern=$colour" !
            "video/x-raw,format=RGB,width=160,height=90,framerate=10/1" ! all.)
    done
    gst-launch-1.0 -q concat name=all ! jpegenc quality=100 ! avimux ! filesink location=/dev/fd/3 \
        "${sources[@]}" 3>"$1"
}

need_elements jpegenc jpegdec avimux avidemux
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
# shellcheck disable=SC2016 # a name that means something to shells, URIs and launch lines
model='é %s #? "a ! b", $(false)'
clip=$model.avi
make_clip "$clip"
make_model "$model" 1,3,24,32
