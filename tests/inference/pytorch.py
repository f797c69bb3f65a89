"""PyTorch reads our tensors in place through DLPack: pytorch.py host|cuda"""

import sys
import unittest

try:
    import torch
except ImportError as missing:
    print(f"Skipped: {missing}")
    sys.exit(77)
if sys.argv[1] == "cuda" and not torch.cuda.is_available():
    print("Skipped: PyTorch has no CUDA device")
    sys.exit(77)

from without_gi import play

ON_GPU = "backend=cuda device=0 ! other/tensors(memory:CUDATensor)"
STALL_CYCLES = 20_000_000


def moving_picture(frames, settings):
    return play(
        f"videotestsrc num-buffers={frames} pattern=colors horizontal-speed=37 ! "
        "video/x-raw,format=NV12,width=1280,height=720 ! "
        f"gpupreproc recipe=clip width=448 height=336 {settings}"
    )


def on_cpu(frames, settings=""):
    with moving_picture(frames, f"{settings} backend=cpu") as tensors:
        return [torch.from_dlpack(tensor).clone() for tensor in tensors]


class Host(unittest.TestCase):
    def test_in_place(self):
        with play("videotestsrc pattern=red ! video/x-raw,format=RGB ! gpupreproc") as tensors:
            tensor = next(tensors)
        view = torch.from_dlpack(tensor)
        self.assertEqual(view.data_ptr(), tensor.get_host_pointer())
        del tensor
        self.assertEqual(view.shape, (1, 3, 240, 320))
        self.assertEqual(view.mean((0, 2, 3)).tolist(), [1, 0, 0])


class Cuda(unittest.TestCase):
    def test_in_place_and_outlives_the_pipeline(self):
        side, other = torch.cuda.Stream(), torch.cuda.Stream()
        for settings in "", "dtype=float16 layout=nhwc", "dtype=int8 quant-scale=0.02 zero-point=0":
            with self.subTest(settings), torch.cuda.stream(side):
                with moving_picture(1, f"{settings} {ON_GPU}") as tensors:
                    tensor = next(tensors)
                    view = torch.from_dlpack(tensor)
                self.assertEqual(view.device, torch.device("cuda", 0))
                self.assertEqual(view.data_ptr(), tensor.get_cuda_pointer(other.cuda_stream))
                del tensor
                torch.testing.assert_close(view.cpu(), on_cpu(1, settings)[0], rtol=0, atol=0)

    def check_stream_of_frames(self, stall_cycles):
        """The host never waits for the reader, and lets go of each tensor at once."""
        expected = torch.cat(on_cpu(24))
        copies = torch.zeros_like(expected, device="cuda")
        torch.cuda.synchronize()
        pointers = []
        with torch.cuda.stream(torch.cuda.Stream()), moving_picture(24, ON_GPU) as tensors:
            for view in map(torch.from_dlpack, tensors):
                torch.cuda._sleep(stall_cycles)
                copies[len(pointers)].copy_(view[0])
                pointers.append(view.data_ptr())
                del view
        torch.cuda.synchronize()
        self.assertFalse(torch.equal(expected[0], expected[1]))
        self.assertLess(len(set(pointers)), len(pointers), "no memory was used twice")
        torch.testing.assert_close(copies.cpu(), expected, rtol=0, atol=0)

    def test_prompt_reader_on_a_side_stream(self):
        self.check_stream_of_frames(0)

    def test_memory_is_not_overwritten_under_a_slow_reader(self):
        self.check_stream_of_frames(STALL_CYCLES)


unittest.main(argv=[sys.argv[0], sys.argv[1].title()], verbosity=2)
