"""Compiles the manual's fragments of C against the headers: c-fragments.py COMPILER_COMMAND..."""

import subprocess
import sys

import pages

# What the fragments take as given.
PROLOGUE = """#include <gst/gpupreproc/gpupreproc.h>
GstSample *sample;
GstGpuPreprocTensor *tensor;
GError *error;
gpointer stream;
gsize n_boxes;
double *boxes_found_in(int slot, gsize *count);
"""

functions = [
    f'void fragment{number}(void) {{\n#line {block.line} "{block.page}"\n{block.code}}}\n'
    for number, block in enumerate(pages.blocks("c"))
]
assert functions
gstreamer = subprocess.check_output(["pkg-config", "--cflags", "gstreamer-1.0"], text=True).split()
command = [*sys.argv[1:], *gstreamer, "-Werror", "-fsyntax-only", "-xc", "-"]
subprocess.run(command, input=PROLOGUE + "".join(functions), text=True, check=True)
