"""The library through gi: numpy views, DLPack and mapping back."""

import ctypes
import gc
import sys
import unittest

try:
    import gi
    import numpy as np

    gi.require_versions({"Gst": "1.0", "GstApp": "1.0"})
except (ImportError, ValueError) as missing:
    print(f"Skipped: {missing}")
    sys.exit(77)

gi.require_version("GstGpuPreproc", "1.0")
from gi.repository import GLib, Gst, GstApp, GstGpuPreproc  # noqa: F401

Gst.init(None)


def pull(elements):
    pipeline = Gst.parse_launch(
        "videotestsrc pattern=red num-buffers=1 ! video/x-raw,format=RGB,width=64,height=32 ! "
        f"{elements} ! appsink name=out"
    )
    pipeline.set_state(Gst.State.PLAYING)
    sample = pipeline.get_by_name("out").try_pull_sample(20 * Gst.SECOND)
    pipeline.set_state(Gst.State.NULL)
    return sample


class Bindings(unittest.TestCase):
    def test_numpy_view_is_in_place_and_outlives_the_rest(self):
        for dtype, red in ("float32", 1), ("float16", 1), ("uint8", 255), ("int8", 127):
            tensor = GstGpuPreproc.Tensor.new_from_sample(pull(f"gpupreproc dtype={dtype}"))
            array = np.asarray(tensor)
            self.assertEqual(array.ctypes.data, tensor.get_host_pointer())
            del tensor
            gc.collect()
            self.assertEqual((array.shape, array.dtype), ((1, 3, 32, 64), dtype))
            self.assertFalse(array.flags.writeable)
            self.assertTrue((array[0, 0] == red).all())

    @unittest.skipUnless(hasattr(np, "from_dlpack"), "needs numpy 1.23")
    def test_dlpack_holds_the_tensor_until_it_is_dropped(self):
        tensor = GstGpuPreproc.Tensor.new_from_sample(pull("gpupreproc layout=nhwc"))
        array = np.from_dlpack(tensor)
        self.assertEqual(array[0, 5, 5].tolist(), [1, 0, 0])
        unused = tensor.__dlpack__()
        self.assertEqual(tensor.__grefcount__, 3)
        del array
        np.from_dlpack(tensor)
        self.assertEqual(tensor.__grefcount__, 2)
        del unused
        np.from_dlpack(tensor)
        self.assertEqual(tensor.__grefcount__, 1)

    def test_a_refused_capsule_keeps_the_exception(self):
        tensor = GstGpuPreproc.Tensor.new_from_sample(pull("gpupreproc"))
        with self.assertRaises(TypeError):
            int(tensor.__dlpack__())

    def test_mapping(self):
        sample = pull("gpupreproc width=128 height=128 fit=letterbox")
        buffer = sample.get_buffer()
        self.assertEqual(GstGpuPreproc.point_to_frame(buffer, 0, 64, 48), (True, 32, 8))
        self.assertEqual(GstGpuPreproc.box_to_frame(buffer, 0, 0, 0, 64, 64), (True, 0, 0, 32, 16))

    def test_slots(self):
        sample = pull("gpupreproc width=128 height=128 fit=letterbox keep-frames=true")
        (slot,) = GstGpuPreproc.Tensor.new_from_sample(sample).slots
        self.assertEqual((slot.index, slot.stream, slot.region_id, slot.pts), (0, 0, 0, 0))
        self.assertEqual((slot.size, slot.source_rect), ((128, 128), (0, 0, 64, 32)))
        self.assertEqual(slot.matrix, ((0.5, 0, 0), (0, 0.5, -16), (0, 0, 1)))
        self.assertEqual(slot.frame.get_buffer().extract_dup(0, 3), b"\xff\0\0")
        self.assertEqual(slot.points_to_frame(np.float32([[64, 48]])), [(32, 8)])
        self.assertEqual(slot.points_to_frame([]), [])
        boxes = slot.boxes_to_frame([(0, 0, 64, 64), (0, 0, 9, 9)])
        self.assertEqual(boxes, [(0, 0, 32, 16), None])
        with self.assertRaisesRegex(ValueError, "Row 0"):
            slot.boxes_to_frame([(1, 2, 3, 4, 0.9)])
        self.assertIsNone(GstGpuPreproc.Tensor.new_from_sample(pull("gpupreproc")).slots[0].frame)

    def test_shape_has_every_axis(self):
        tensor = GstGpuPreproc.Tensor.new_from_sample(pull("gpupreproc clip-length=1"))
        self.assertEqual(tensor.get_shape(), [1, 1, 3, 32, 64])
        self.assertEqual(np.asarray(tensor).shape, (1, 1, 3, 32, 64))

    def test_dlpack_1(self):
        class Header(ctypes.Structure):
            _fields_ = (
                ("version", ctypes.c_uint32 * 2),
                ("manager", ctypes.c_void_p * 2),
                ("flags", ctypes.c_uint64),
                ("data", ctypes.c_void_p),
            )

        get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )
        tensor = GstGpuPreproc.Tensor.new_from_sample(pull("gpupreproc"))
        for copy, flags in (None, 1), (False, 1), (True, 2):
            capsule = tensor.__dlpack__(max_version=(1, 1), dl_device=(1, 0), copy=copy)
            header = Header.from_address(get_pointer(capsule, b"dltensor_versioned"))
            self.assertEqual((header.version[0], header.flags), (1, flags))
            self.assertEqual(header.data == tensor.get_host_pointer(), not copy)
            self.assertEqual(ctypes.c_float.from_address(header.data).value, 1)
        with self.assertRaises(BufferError):
            tensor.__dlpack__(dl_device=(2, 0))

    def test_errors_are_exceptions(self):
        with self.assertRaisesRegex(GLib.Error, "video/x-raw"):
            GstGpuPreproc.Tensor.new_from_sample(pull("gpuresize"))


class Processor(unittest.TestCase):
    image = np.random.default_rng(1).integers(0, 256, (30, 41, 3), np.uint8)

    def process(self, frame, regions=None, format=None, **properties):
        processor = GstGpuPreproc.Processor(dtype="uint8", layout="nhwc", **properties)
        return np.asarray(processor.process(frame, regions, format=format))

    def test_images_however_they_are_stored(self):
        views = self.image, self.image[3:20, 5:], self.image[::-1, ::2], self.image[..., ::-1]
        for view in (
            *views,
            np.asfortranarray(self.image),
            np.broadcast_to(self.image[0], (4, 41, 3)),
        ):
            np.testing.assert_array_equal(self.process(view, format="RGB")[0], view)
            np.testing.assert_array_equal(self.process(view, format="BGR")[0], view[..., ::-1])
        gray = self.image[..., 0]
        for view in gray, gray.astype(np.uint16) * 257:
            np.testing.assert_array_equal(self.process(view, channel_order="gray")[0, ..., 0], gray)

    def test_pillow_image_is_turned_by_its_exif(self):
        try:
            from PIL import Image
        except ImportError:
            self.skipTest("needs Pillow")
        picture = Image.fromarray(self.image)
        picture.getexif()[0x112] = 6
        np.testing.assert_array_equal(self.process(picture)[0], np.rot90(self.image, -1))

    def test_pillow_image_keeps_its_16_bits(self):
        try:
            from PIL import Image
        except ImportError:
            self.skipTest("needs Pillow")
        gray = self.image[..., 0]
        deep = gray.astype(np.int32) * 257
        for mode, dtype in ("I", "=i4"), ("I;16", "<u2"), ("I;16B", ">u2"):
            picture = Image.frombytes(mode, (41, 30), deep.astype(dtype).tobytes())
            np.testing.assert_array_equal(self.process(picture)[0, ..., 0], gray)
        for pixels in deep * 2, deep.astype(np.float32):
            with self.assertRaisesRegex(ValueError, "16-bit"):
                self.process(Image.fromarray(pixels))

    def test_regions_as_pytorch_gives_them(self):
        class Tensor(list):
            def __iter__(self):
                return (Tensor() for _ in range(len(self)))

            def tolist(self):
                return self[:]

        slots = self.process(self.image, [Tensor([10, 4, 8, 8])], "RGB", width=8, height=8)
        np.testing.assert_array_equal(slots[0], self.image[4:12, 10:18])

    def test_regions_put_together_from_scalars(self):
        x, y, side = np.array(10), np.array(4.0), np.array(8)  # as PyTorch's, with no len()
        regions = [(x, y, side, side), ((14, side), (side, side), x * 0), map(int, (x, y, 8, 8))]
        slots = self.process(self.image, regions, "RGB", width=8, height=8)
        np.testing.assert_array_equal(slots, [self.image[4:12, 10:18]] * 3)

    def test_regions_of_each_shape(self):
        patch = self.image[4:12, 10:18]
        corners = np.array([[18, 12], [10, 12], [10, 4], [18, 4]], np.float32)
        regions = [np.array([10, 4, 8, 8]), ((14, 8), (8, 8), 90), corners]
        slots = self.process(self.image, regions, "RGB", width=8, height=8)
        np.testing.assert_array_equal(slots, [np.rot90(patch, turns) for turns in range(3)])
        aligned = self.process(
            self.image, [[(10, 4), (17, 11)]], "RGB", width=8, height=8, align="0,0,7,7"
        )
        np.testing.assert_array_equal(aligned[0], patch)
        self.assertEqual(self.process(self.image, [], "RGB").shape, (0, 30, 41, 3))

    def test_sample_and_kept_frame(self):
        self.assertEqual(self.process(pull("identity"))[0, 3, 3].tolist(), [255, 0, 0])
        image = self.image.copy()
        tensor = GstGpuPreproc.Processor(keep_frames=True).process(image, format="RGB")
        image[:] = 0
        np.testing.assert_array_equal(self.process(tensor.slots[0].frame)[0], self.image)

    def test_what_is_ambiguous_is_refused(self):
        for words, frame, regions, format in (
            ("BGR", self.image, None, None),
            ("float64", self.image / 255, None, "RGB"),
            ("RGBA", self.image, None, "RGBA"),
            ("shape", self.image[None], None, "RGB"),
            (r"regions\[0\]", self.image, [(1, 2, 3, 4, 0.9)], "RGB"),
            (r"regions\[0\]", self.image, (1, 2, 3, 4), "RGB"),
        ):
            with self.assertRaisesRegex(ValueError, words):
                self.process(frame, regions, format)


unittest.main()
