#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs one model on several cameras or videos at once, and prints what it finds on each."""

import argparse
import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", action="store_true", help="draw the results, in a window each")
    parser.add_argument("model", help="an ONNX file with a dynamic batch")
    parser.add_argument("cameras", nargs="+", help="URIs, files or /dev/videoN")
    arguments = parser.parse_args()

    Gst.init(None)
    sink = "gpuoverlay ! videoconvert ! autovideosink" if arguments.show else "fakesink"
    line = "gpubatch name=batch ! gpuinfer name=infer ! gpupostproc name=results post-messages=true"
    for n in range(len(arguments.cameras)):
        line += f" gpusrc name=camera{n} ! batch.sink_{n} results.src_{n} ! queue ! {sink}"
    pipeline = Gst.parse_launch(line)
    pipeline.get_by_name("infer").props.model = arguments.model
    for n, uri in enumerate(arguments.cameras):
        pipeline.get_by_name(f"camera{n}").props.uri = uri

    pipeline.set_state(Gst.State.PLAYING)
    try:
        while True:
            # The timeout lets Python see Ctrl-C.
            message = pipeline.get_bus().timed_pop(Gst.SECOND // 10)
            if not message:
                continue
            if message.type == Gst.MessageType.EOS:
                break
            if message.type == Gst.MessageType.ERROR:
                sys.exit(f"Error: {message.parse_error()[0].message}")
            if message.type == Gst.MessageType.WARNING:
                print(f"Warning: {message.parse_warning()[0].message}", file=sys.stderr)
            if message.has_name("gpupreproc-result"):
                get = message.get_structure().get_value
                box = "{:.0f},{:.0f} {:.0f}x{:.0f}".format(*map(get, ("x", "y", "width", "height")))
                when = f"camera {get('stream')}  {get('pts') / Gst.SECOND:.2f} s"
                print(f"{when}  {box}  {get('score'):.0%}  {get('label')}", flush=True)
    except KeyboardInterrupt:
        pass
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    main()
