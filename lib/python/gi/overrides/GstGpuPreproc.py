# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes the library feel like Python: numpy images and views, DLPack, and attributes."""

from __future__ import annotations

import array
import ctypes
import math
import sys
import threading
from collections.abc import Callable, Iterable, Sized
from typing import Any

from gi.module import get_introspection_module

_module = get_introspection_module("GstGpuPreproc")
_Tensor, _Slot, _Output = _module.Tensor, _module.Slot, _module.Output
_Processor = _module.Processor
__all__: list[str] = []

_TYPE_CODES = {
    f"{kind}{8 * size}": f"<{kind[0]}{size}"
    for kind in ("float", "int", "uint")
    for size in (1, 2, 4, 8)
}
_DL_CPU, _DL_CUDA = 1, 2
_HOST = (_DL_CPU, 0)

_new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))
_capsule_is_valid = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)


_Deleter = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)


class _ManagedTensor(ctypes.Structure):
    NAME = b"dltensor"  # a consumer renames the capsule when it takes over
    _fields_ = (
        ("dl_tensor", ctypes.c_byte * 48),
        ("manager_ctx", ctypes.c_void_p),
        ("deleter", _Deleter),
    )


class _ManagedTensorVersioned(ctypes.Structure):
    NAME = b"dltensor_versioned"
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager_ctx", ctypes.c_void_p),
        ("deleter", _Deleter),
    )


class _Export:
    """A capsule destructor in Python would lose the exception of a consumer that refuses it."""

    def __init__(self, managed: _ManagedTensor | _ManagedTensorVersioned) -> None:
        self.managed = managed
        self.capsule = _new_capsule(ctypes.addressof(managed), managed.NAME, None)
        self.own_references = sys.getrefcount(self.capsule)

    def settle(self) -> bool:
        """Frees the tensor if nobody can take it any more. False while somebody still may."""
        if sys.getrefcount(self.capsule) > self.own_references:
            return False
        if _capsule_is_valid(self.capsule, self.managed.NAME):
            self.managed.deleter(ctypes.addressof(self.managed))
        return True


_exports: list[_Export] = []
_exports_lock = threading.Lock()


def _array_interface(tensor: Any) -> dict[str, object]:
    if tensor.get_dtype() not in _TYPE_CODES:
        raise TypeError(f"numpy has no {tensor.get_dtype()}; use torch.from_dlpack()")
    return {
        "version": 3,
        "shape": tuple(tensor.get_shape()),
        "typestr": _TYPE_CODES[tensor.get_dtype()],
        "data": (tensor.get_host_pointer(), True),
    }


def _dlpack_device(tensor: Any) -> tuple[int, int]:
    device = tensor.get_cuda_device()
    return _HOST if device < 0 else (_DL_CUDA, device)


def _dlpack(
    tensor: Any,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> object:
    own_device = _dlpack_device(tensor)
    device = own_device if dl_device is None else tuple(dl_device)
    if copy or device != own_device:
        if device != _HOST:
            raise BufferError(f"The tensor is on {own_device}, and is copied only to the host")
        if copy is False:
            raise BufferError("The tensor is on a GPU, and reaches the host only as a copy")
        tensor = tensor.copy_to_host()

    # DLPack's numbers for streams are CUDA's own, but for -1: "no need to wait".
    stream = None if stream == -1 else stream
    export = _Export(
        _ManagedTensorVersioned.from_address(tensor.to_dlpack_versioned(stream))
        if max_version and max_version[0] >= 1
        else _ManagedTensor.from_address(tensor.to_dlpack(stream))
    )
    with _exports_lock:
        _exports[:] = [earlier for earlier in _exports if not earlier.settle()]
        _exports.append(export)
        return export.capsule


def _slots(tensor: Any) -> list[Any]:
    return [tensor.get_slot(nth) for nth in range(tensor.get_n_slots())]


def _matrix(slot: Any) -> tuple[tuple[float, ...], ...]:
    numbers = slot.get_matrix()
    return tuple(tuple(numbers[row : row + 3]) for row in (0, 3, 6))


_Rows = Iterable[Iterable[float]]
_MappedRows = list[tuple[float, ...] | None]


def _mapping_rows(map_in_place: Any, width: int) -> Callable[[Any, _Rows], _MappedRows]:
    """Wraps a C function that maps an array, so that it takes and gives rows. None is no result."""

    def map_rows(slot: Any, rows: _Rows) -> _MappedRows:
        numbers = array.array("d")
        for count, row in enumerate(rows, 1):
            numbers.extend(map(float, row))
            if len(numbers) != count * width:
                raise ValueError(f"Row {count - 1} does not have {width} numbers")
        if numbers:
            map_in_place(slot, numbers.buffer_info()[0], len(numbers) // width)
        return [
            None if math.isnan(numbers[i]) else tuple(numbers[i : i + width])
            for i in range(0, len(numbers), width)
        ]

    return map_rows


_FORMATS_BY_PIXEL = {("uint8", 1): "GRAY8", ("uint16", 1): "GRAY16_LE"}
_FORMATS_BY_PILLOW_MODE = {"RGB": "RGB", "RGBA": "RGBA", "L": "GRAY8"}
_PIXELS_BY_FORMAT = {
    **{name: pixel for pixel, name in _FORMATS_BY_PIXEL.items()},
    **dict.fromkeys(("RGB", "BGR"), ("uint8", 3)),
    **dict.fromkeys(("RGBA", "BGRA", "ARGB", "ABGR", "RGBx", "BGRx"), ("uint8", 4)),
    **dict.fromkeys(("YUY2", "UYVY"), ("uint8", 2)),
}


def _as_lists(value: Any) -> Any:
    """PyTorch's scalars claim to have a length, and an iterator can be read only once."""
    if hasattr(value, "tolist"):
        return value.tolist()
    is_nested = isinstance(value, Iterable) and not isinstance(value, str)
    return [_as_lists(item) for item in value] if is_nested else value


def _region_list(regions: Iterable[Any]) -> Any:
    """Takes (x, y, w, h), OpenCV's ((cx, cy), (w, h), degrees), or rows of (x, y)."""
    made = _module.RegionList()
    for number, region in enumerate(map(_as_lists, regions)):
        items = region if isinstance(region, Iterable) else ()
        sizes = [len(item) if isinstance(item, Sized) else None for item in items]
        if sizes == [None] * 4:
            made.add_box(*map(float, region))
        elif sizes == [2, 2, None]:
            made.add_rotated_box(*map(float, (*region[0], *region[1], region[2])))
        elif sizes and set(sizes) == {2}:
            made.add_points([float(value) for point in region for value in point])
        else:
            raise ValueError(
                f"regions[{number}] is not (x, y, w, h), ((cx, cy), (w, h), degrees) "
                "or rows of (x, y)"
            )
    return made


def _pillow_pixels_and_format(image: Any) -> tuple[Any, str]:
    import numpy
    from PIL import ImageOps

    image = ImageOps.exif_transpose(image)
    if image.mode[0] not in "IF":
        image = image if image.mode in _FORMATS_BY_PILLOW_MODE else image.convert("RGB")
        return image, _FORMATS_BY_PILLOW_MODE[image.mode]
    # 16-bit grey opens as I, I;16 or I;16B, all of which convert("RGB") would clip at 255.
    pixels = numpy.asarray(image)
    if image.mode == "F" or pixels.min(initial=0) < 0 or pixels.max(initial=0) > 65535:
        raise ValueError(f"This image of mode {image.mode} is not 16-bit grey; scale it to that")
    return pixels.astype(numpy.uint16), "GRAY16_LE"


def _pixels_and_format(image: Any, name: str | None) -> tuple[Any, str]:
    import numpy

    if hasattr(image, "getexif"):
        image, name = _pillow_pixels_and_format(image)
    pixels = numpy.asarray(image)
    if pixels.ndim not in (2, 3):
        raise ValueError(f"An image has the shape (H, W) or (H, W, C), and not {pixels.shape}")
    pixels = numpy.atleast_3d(pixels)
    pixel = str(pixels.dtype), pixels.shape[2]
    name = name or _FORMATS_BY_PIXEL.get(pixel)
    if not name and pixel in (("uint8", 3), ("uint8", 4)):
        raise ValueError('Give the order of the channels: format="RGB", or "BGR" from OpenCV')
    if not name or _PIXELS_BY_FORMAT.get(name) != pixel:
        raise ValueError(f"Pixels of {pixel[1]} {pixel[0]} are not {name or 'those of an image'}")
    if pixels.size and not (pixels[0].flags.c_contiguous and pixels.strides[0] >= pixels[0].nbytes):
        pixels = numpy.array(pixels, order="C")
    return pixels, name


_process_sample = _Processor.process


def _process(
    processor: Any, frame: Any, regions: Iterable[Any] | None = None, *, format: str | None = None
) -> Any:
    """Makes a tensor of a Gst.Sample, a Pillow image, or a numpy image of that format."""
    if regions is not None and not isinstance(regions, _module.RegionList):
        regions = _region_list(regions)
    if hasattr(frame, "get_caps"):
        return _process_sample(processor, frame, regions)
    pixels, name = _pixels_and_format(frame, format)
    height, width = pixels.shape[:2]
    return processor.process_pixels(
        pixels.ctypes.data, name, width, height, pixels.strides[0], regions
    )


_Processor.process = _process

_Tensor.__array_interface__ = property(_array_interface)
_Tensor.__dlpack_device__ = _dlpack_device
_Tensor.__dlpack__ = _dlpack
_Tensor.slots = property(_slots)

_Output.__array_interface__ = property(_array_interface)
for _name in "name", "slot":
    setattr(_Output, _name, property(getattr(_Output, f"get_{_name}")))

for _name in "index", "stream", "region_id", "pts", "size", "source_rect", "frame":
    setattr(_Slot, _name, property(getattr(_Slot, f"get_{_name}")))
_Slot.matrix = property(_matrix)
_Slot.points_to_frame = _mapping_rows(_Slot.points_to_frame, 2)
_Slot.boxes_to_frame = _mapping_rows(_Slot.boxes_to_frame, 4)
