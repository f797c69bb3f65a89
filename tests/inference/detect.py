"""examples/detect.py, with a detector of red pixels in place of DETR."""

import json
import runpy
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

try:
    import gi
    import numpy as np
    from PIL import Image

    gi.require_version("GstVideo", "1.0")
except (ImportError, ValueError) as missing:
    print(f"Skipped: {missing}")
    sys.exit(77)

sys.modules.update(dict.fromkeys(("torch", "transformers", "huggingface_hub"), mock.Mock()))
draw_boxes = runpy.run_path(Path(__file__).parents[2] / "examples" / "detect.py")["draw_boxes"]

# A 201x120 frame is halved, and lies in the middle of a square.
LETTERBOX = {
    "input_size": [3, 100, 100],
    "interpolation": "bilinear",
    "crop_pct": 1.0,
    "crop_mode": "border",
    "mean": [0, 0, 0],
    "std": [1, 1, 1],
}
RED_BOX = (60, 20, 160, 80)


def find_red(tensor):
    rows, columns = np.nonzero(np.asarray(tensor)[0, 0] > 0.5)
    yield "red", columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1


class Detect(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.photo = str(Path(folder.name, 'é %s "a ! b".png'))
        self.config = Path(folder.name, "config.json")
        self.config.write_text(json.dumps({"pretrained_cfg": LETTERBOX}))

    def test_box_lands_on_the_original_frame(self):
        image = Image.new("RGB", (201, 120), "blue")
        image.paste("red", RED_BOX)
        image.save(self.photo)

        drawn = np.asarray(draw_boxes(self.photo, str(self.config), find_red))
        rows, columns = np.nonzero((drawn != np.asarray(image)).any(axis=2))
        changed = columns.min(), rows.min(), columns.max(), rows.max()
        np.testing.assert_allclose(changed, RED_BOX, atol=1)
        self.assertEqual(drawn[50, 61].tolist(), [0, 255, 0])

    def test_missing_file(self):
        with self.assertRaisesRegex(SystemExit, "not found"):
            draw_boxes(self.photo, str(self.config), find_red)


unittest.main()
