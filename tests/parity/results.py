#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints what a model finds in an RGBx frame on standard input, as JSON.

results.py MODEL THRESHOLD WIDTH HEIGHT. It is apart because python3-gi is the system Python's.
"""

import json
import sys

import gi

gi.require_versions({"Gst": "1.0", "GstVideo": "1.0"})
from gi.repository import Gst, GstVideo


def points_of(frame, region_id):
    region = GstVideo.buffer_get_video_region_of_interest_meta_id(frame, region_id)
    param = region.get_param("landmarks") or region.get_param("quad")
    numbers = param.get_array("points")[1] if param else None
    return [numbers.get_nth(i) for i in range(numbers.n_values)] if numbers else []


def main():
    model, threshold, width, height = sys.argv[1:]
    Gst.init(None)
    pipeline = Gst.parse_launch(
        "appsrc name=source format=time ! gpupreproc ! gpuinfer name=infer ! "
        "gpupostproc name=postproc post-messages=true ! appsink name=sink"
    )
    source, infer, postproc, sink = map(
        pipeline.get_by_name, ("source", "infer", "postproc", "sink")
    )
    caps = f"video/x-raw,format=RGBx,width={width},height={height}"
    source.props.caps = Gst.Caps.from_string(caps)
    infer.props.model = model
    postproc.props.threshold = float(threshold)
    pipeline.set_state(Gst.State.PLAYING)
    source.emit("push-buffer", Gst.Buffer.new_wrapped(sys.stdin.buffer.read()))
    source.emit("end-of-stream")

    results = []
    while (
        message := pipeline.get_bus().timed_pop(Gst.CLOCK_TIME_NONE)
    ).type != Gst.MessageType.ASYNC_DONE:
        if message.type == Gst.MessageType.ERROR:
            sys.exit(message.parse_error()[0].message)
        if message.has_name("gpupreproc-result"):
            fields = "label-id", "score", "x", "y", "width", "height"
            results.append([*map(message.get_structure().get_value, fields)])
    frame = sink.emit("pull-sample").get_buffer()
    print(json.dumps([[*result, points_of(frame, i)] for i, result in enumerate(results)]))
    pipeline.set_state(Gst.State.NULL)


main()
