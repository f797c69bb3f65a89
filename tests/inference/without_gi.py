"""Just enough of GStreamer and the library by ctypes, for a Python that has PyTorch but no gi.

Tensor gets its DLPack methods from the real lib/python/gi/overrides/GstGpuPreproc.py.
"""

import runpy
import sys
from contextlib import contextmanager
from ctypes import CDLL, c_char_p, c_int, c_uint64, c_void_p
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

OVERRIDES = Path(__file__).parents[2] / "lib/python/gi/overrides/GstGpuPreproc.py"
STATE_NULL, STATE_PLAYING = 1, 4
TIMEOUT_NS = 30 * 10**9

# Symbols of GStreamer's core and of GObject are found through these two.
app = CDLL("libgstapp-1.0.so.0")
library = CDLL("libgstgpupreproc-1.0.so.0")


def call(function, *arguments, returns=c_void_p):
    """Plain integers are passed as pointers."""
    function.restype = returns
    return function(*(c_void_p(a) if isinstance(a, int) else a for a in arguments))


class Tensor:
    def __init__(self, sample):
        self.address = call(library.gst_gpu_preproc_tensor_new_from_sample, sample, None)
        assert self.address

    def __del__(self):
        call(app.g_object_unref, self.address)

    def get_cuda_device(self):
        return call(library.gst_gpu_preproc_tensor_get_cuda_device, self.address, returns=c_int)

    def get_host_pointer(self):
        return call(library.gst_gpu_preproc_tensor_get_host_pointer, self.address, None)

    def get_cuda_pointer(self, stream):
        return call(library.gst_gpu_preproc_tensor_get_cuda_pointer, self.address, stream, None)

    def to_dlpack(self, stream):
        return call(library.gst_gpu_preproc_tensor_to_dlpack, self.address, stream, None)

    def to_dlpack_versioned(self, stream):
        export = library.gst_gpu_preproc_tensor_to_dlpack_versioned
        return call(export, self.address, stream, None)


def pull_tensors(sink):
    while sample := call(app.gst_app_sink_try_pull_sample, sink, c_uint64(TIMEOUT_NS)):
        tensors = [Tensor(sample)]
        call(app.gst_mini_object_unref, sample)
        yield tensors.pop()  # leaves the caller with the only reference


@contextmanager
def play(elements):
    """Gives an iterator over the tensors that the elements make."""
    line = f"{elements} ! appsink name=out sync=false max-buffers=1 enable-last-sample=false"
    pipeline = call(app.gst_parse_launch, c_char_p(line.encode()), None)
    sink = call(app.gst_bin_get_by_name, pipeline, c_char_p(b"out"))
    call(app.gst_element_set_state, pipeline, c_int(STATE_PLAYING))
    try:
        yield pull_tensors(sink)
    finally:
        call(app.gst_element_set_state, pipeline, c_int(STATE_NULL))
        call(app.gst_object_unref, sink)
        call(app.gst_object_unref, pipeline)


call(app.gst_init, None, None)
gi_module = SimpleNamespace(get_introspection_module=lambda name: mock.MagicMock(Tensor=Tensor))
with mock.patch.dict(sys.modules, {"gi": SimpleNamespace(), "gi.module": gi_module}):
    overrides = runpy.run_path(str(OVERRIDES))
