# SPDX-License-Identifier: LGPL-2.1-or-later
"""Lets numpy.asarray() and from_dlpack() view a GstGpuPreproc.Tensor without a copy."""

from __future__ import annotations

import ctypes
import sys
import threading
from typing import Any

from gi.module import get_introspection_module

_Tensor = get_introspection_module("GstGpuPreproc").Tensor
__all__: list[str] = []

_TYPE_CODES = {"float32": "<f4", "float16": "<f2", "uint8": "|u1", "int8": "|i1"}
_DL_CPU, _DL_CUDA = 1, 2
_UNUSED = b"dltensor"  # a consumer renames the capsule when it takes over

_new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))
_capsule_is_valid = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)


class _ManagedTensor(ctypes.Structure):
    _fields_ = (
        ("dl_tensor", ctypes.c_byte * 48),
        ("manager_ctx", ctypes.c_void_p),
        ("deleter", ctypes.PYFUNCTYPE(None, ctypes.c_void_p)),
    )


class _Export:
    """A capsule destructor in Python would lose the exception of a consumer that refuses it."""

    def __init__(self, address: int) -> None:
        self.address = address
        self.capsule = _new_capsule(address, _UNUSED, None)
        self.own_references = sys.getrefcount(self.capsule)

    def settle(self) -> bool:
        """Frees the tensor if nobody can take it any more. False while somebody still may."""
        if sys.getrefcount(self.capsule) > self.own_references:
            return False
        if _capsule_is_valid(self.capsule, _UNUSED):
            _ManagedTensor.from_address(self.address).deleter(self.address)
        return True


_exports: list[_Export] = []
_exports_lock = threading.Lock()


def _array_interface(tensor: Any) -> dict[str, object]:
    return {
        "version": 3,
        "shape": tuple(tensor.get_shape()),
        "typestr": _TYPE_CODES[tensor.get_dtype()],
        "data": (tensor.get_host_pointer(), True),
    }


def _dlpack_device(tensor: Any) -> tuple[int, int]:
    device = tensor.get_cuda_device()
    return (_DL_CPU, 0) if device < 0 else (_DL_CUDA, device)


def _dlpack(tensor: Any, *, stream: int | None = None) -> object:
    # DLPack's numbers for streams are CUDA's own, but for -1: "no need to wait".
    address = tensor.to_dlpack(None if stream in (None, -1) else stream)
    with _exports_lock:
        _exports[:] = [export for export in _exports if not export.settle()]
        _exports.append(_Export(address))
        return _exports[-1].capsule


_Tensor.__array_interface__ = property(_array_interface)
_Tensor.__dlpack_device__ = _dlpack_device
_Tensor.__dlpack__ = _dlpack
