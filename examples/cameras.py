#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints what one model finds on several cameras: cameras.py MODEL.onnx URI..."""

import signal
import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst

Gst.init(None)
signal.signal(signal.SIGINT, signal.SIG_DFL)
uris = sys.argv[2:] or sys.exit(__doc__)
line = "gpubatch name=b ! gpuinfer name=infer ! gpupostproc name=p post-messages=true"
line += "".join(f" gpusrc name=c{n} ! b.sink_{n} p.src_{n} ! fakesink" for n in range(len(uris)))
pipeline = Gst.parse_launch(line)
pipeline.get_by_name("infer").props.model = sys.argv[1]
for n, uri in enumerate(uris):
    pipeline.get_by_name(f"c{n}").props.uri = uri
pipeline.set_state(Gst.State.PLAYING)
ends = (Gst.MessageType.EOS, Gst.MessageType.ERROR)
while (message := pipeline.bus.timed_pop(Gst.CLOCK_TIME_NONE)).type not in ends:
    if message.has_name("gpupreproc-result") or message.has_name("gpupreproc-stream"):
        print(message.get_structure().to_string(), flush=True)
pipeline.set_state(Gst.State.NULL)
if message.type == Gst.MessageType.ERROR:
    sys.exit(message.parse_error()[0].message)
