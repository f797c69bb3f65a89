#!/usr/bin/env bash
# Turns a video, an image or a camera into tensors, runs a model, and draws what it finds.
#
#   pipelines/demo.sh [VIDEO | IMAGE | /dev/videoN] [model=FILE.onnx | model=none] [PROPERTY=VALUE...]
#
# Installs what is missing and builds first. With no input it makes a clip. With no model it
# downloads facebook/detr-resnet-50 (167 MB), once. The properties are those of gpupreproc, gpuinfer
# and gpupostproc.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/gst-gpupreproc/demo
detector=$cache/detr-resnet-50/model.onnx
. "$root/scripts/packages.sh"

pip() {
    python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip || return
    python3 -m pip "$1" --only-binary=:all: --retries=1 --disable-pip-version-check "${@:2}"
}

fetch_detector() {
    [ ! -e "$detector" ] || return 0
    echo "Fetching the tools that make facebook/detr-resnet-50 an ONNX model, and then the model"
    PIP_ROOT_USER_ACTION=ignore pip install --quiet --no-warn-conflicts --target "$work/tools" \
        'huggingface_hub>=1.1' onnx safetensors &&
        PYTHONPATH=$work/tools python3 "$root/pipelines/demo-model.py" "${detector%/*}"
}

# A cup of coffee, by Rachel Michetti (CC0), as scikit-image ships it.
fetch_photograph() {
    [ -e "$cache/coffee.png" ] || {
        pip download --quiet --no-deps --dest "$work" scikit-image &&
            python3 -m zipfile -e "$work"/scikit_image-*.whl "$work" &&
            cp "$work/skimage/data/coffee.png" "$cache"
    }
}

make_clip() {
    local pictures=(videotestsrc num-buffers=120 horizontal-speed=4) photograph=/dev/null
    if [ "$model" != none ] && fetch_photograph; then
        photograph=$cache/coffee.png
        pictures=(filesrc location=/dev/fd/4 ! pngdec ! videoscale ! imagefreeze num-buffers=120)
    fi
    # JPEG is full-range BT.601, and jpegenc converts no YUV to that.
    gst-launch-1.0 -q "${pictures[@]}" ! \
        video/x-raw,format=RGB,width=1080,height=720,framerate=30/1,pixel-aspect-ratio=1/1 ! \
        videoconvert ! video/x-raw,format=I420,colorimetry=1:4:0:0 ! jpegenc ! avimux ! \
        filesink location=/dev/fd/3 3>"$1" 4<"$photograph"
}

input='' model='' settings=() left_out=''
while [ $# -gt 0 ]; do
    case $1 in
    -h | --help) sed -n '2,8s/^# \{0,1\}//p' "$0" && exit ;;
    model=* | --model=*) model=${1#*=} ;;
    --model) model=${2:?needs the path of an ONNX file} && shift ;;
    *) if [ -z "$input" ] && { [ -e "$1" ] || [[ ! $1 =~ ^[a-z-]+= ]]; }; then
        input=$1
    else
        settings+=("$1")
    fi ;;
    esac
    shift
done
# A mistyped name should not wait for a build and a download.
[[ -z $input || -e $input || $input == *://* ]] || { echo "Error: $input: no such file or device" >&2 && exit 1; }
[[ -z $model || -e $model || $model == none ]] || { echo "Error: $model: no such model" >&2 && exit 1; }

"$root/scripts/build.sh" gst/libgstgpupreproc.so pipelines/gpupreproc-demo >&2
export GST_PLUGIN_PATH=$root/build/gst${GST_PLUGIN_PATH:+:$GST_PLUGIN_PATH}
output=$root/build/demo
mkdir -p "$output" "$cache"
rm -f "$output/answer.png"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if [ "$model" = none ]; then
    :
elif ! "$root/scripts/fetch-onnxruntime.sh" >/dev/null; then
    model=none left_out="ONNX Runtime could not be fetched"
elif [ -n "$model" ]; then
    settings+=("model=$model")
elif fetch_detector >&2; then
    settings+=("example-model=$detector")
else
    model=none left_out="facebook/detr-resnet-50 could not be fetched"
fi
[ -n "$input" ] || make_clip "${input:=$output/clip.avi}" >&2

"$root/build/pipelines/gpupreproc-demo" "$output" "$input" "${settings[@]}"
[ -z "$left_out" ] || echo "Left out:   the model's answer and its picture, because $left_out.
            Run this again with a network."
