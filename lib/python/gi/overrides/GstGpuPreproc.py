# SPDX-License-Identifier: LGPL-2.1-or-later
"""Lets numpy.asarray() and from_dlpack() view a GstGpuPreproc.Tensor without a copy."""

from __future__ import annotations

import ctypes
from typing import Any

from gi.module import get_introspection_module

_Tensor = get_introspection_module("GstGpuPreproc").Tensor
__all__: list[str] = []

_TYPE_CODES = {"float32": "<f4", "float16": "<f2", "uint8": "|u1", "int8": "|i1"}
_DL_CPU, _DL_CUDA = 1, 2
_UNUSED = b"dltensor"  # a consumer renames the capsule when it takes over

_Callback = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)
_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, _Callback)(
    ("PyCapsule_New", ctypes.pythonapi)
)
_capsule_is_valid = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _ManagedTensor(ctypes.Structure):
    _fields_ = (
        ("dl_tensor", ctypes.c_byte * 48),
        ("manager_ctx", ctypes.c_void_p),
        ("deleter", _Callback),
    )


@_Callback
def _delete_if_unused(capsule: int) -> None:
    if _capsule_is_valid(capsule, _UNUSED):
        address = _capsule_pointer(capsule, _UNUSED)
        _ManagedTensor.from_address(address).deleter(address)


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
    return _new_capsule(address, _UNUSED, _delete_if_unused)


_Tensor.__array_interface__ = property(_array_interface)
_Tensor.__dlpack_device__ = _dlpack_device
_Tensor.__dlpack__ = _dlpack
