"""Compares DETR with `transformers` on PyTorch: their outputs, and their CPU time in one run.

pip install torch transformers timm
python -m benchmarks.video.agreement VIDEO
"""

import sys
import time

import numpy as np
import torch
import transformers

from alignnet_io.media.frames import Video
from alignnet_vision.towers import checkpoints, detr

TOLERANCE, FRAMES = 1e-3, 5


def main(path: str) -> int:
    """Prints the largest differences and the median times. It fails past the tolerance."""
    [folder], video = checkpoints.locate([checkpoints.DETR]), Video(path)
    ours = detr.Detr(folder=folder)
    theirs = transformers.DetrForObjectDetection.from_pretrained(folder).eval()
    inputs = transformers.DetrImageProcessor(do_resize=False)
    gaps, seconds = [], []
    for _, pixels in video.read(range(0, len(video), -(-len(video) // FRAMES))):
        given = inputs(images=pixels, return_tensors="pt").pixel_values
        start, found, middle = time.process_time(), ours.predict(pixels), time.process_time()
        expected = theirs(given)
        seconds.append([middle - start, time.process_time() - middle])
        centres, sizes = expected.pred_boxes[0].split(2, dim=1)
        corners = torch.cat([centres - sizes / 2, centres + sizes / 2], 1)
        pairs = zip(found, (corners, expected.logits[0]), strict=True)
        gaps.append([np.abs(own.numpy() - other.numpy()).max() for own, other in pairs])
    print("Boxes differ by at most {:.0e}, and logits by {:.0e}.".format(*np.max(gaps, axis=0)))
    print("CPU-seconds a frame: {:.2f} here, {:.2f} in PyTorch.".format(*np.median(seconds, 0)))
    return int(np.max(gaps) > TOLERANCE)


if __name__ == "__main__":
    with torch.inference_mode():
        sys.exit(main(sys.argv[1]))
