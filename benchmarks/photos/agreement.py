"""Compares the Keras layers with `transformers` on PyTorch: their outputs, and their CPU time.

pip install torch "transformers<5" sentencepiece==0.2.1
python -m benchmarks.photos.agreement PHOTO...
"""

import collections
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

import nsm_keras as nsm
from alignnet_io.media.photos import read_photo
from alignnet_vision.detector import load_detector
from alignnet_vision.towers import checkpoints

TOLERANCE = 1e-3
TEXTS = ["a photo of a cat", "A man's red T-shirt, size 12", "crème brûlée"]


def main(paths: list[str]) -> int:
    """Prints the largest differences and the median times. It fails past the tolerance."""
    detector = load_detector()
    owl_folder, siglip_folder = detector.folders
    owl = transformers.OwlViTForObjectDetection.from_pretrained(owl_folder)
    siglip = transformers.SiglipModel.from_pretrained(siglip_folder)
    owl_inputs, siglip_inputs = (
        transformers.AutoProcessor.from_pretrained(model.repository, revision=model.revision)
        for model in (checkpoints.OWLVIT, checkpoints.SIGLIP)
    )
    gaps: dict[str, float] = collections.defaultdict(float)
    times = collections.defaultdict(list)

    def compare(name: str, ours: Any, theirs: torch.Tensor, is_unit: bool = False) -> None:
        theirs = torch.nn.functional.normalize(theirs, dim=-1) if is_unit else theirs
        gaps[name] = max(gaps[name], np.abs(np.asarray(ours) - theirs.numpy()).max())

    def timed(name: str, run: Callable, *arguments: Any) -> Any:
        start, result = time.process_time(), run(*arguments)
        times[name].append(time.process_time() - start)
        return result

    def in_pytorch(image: Image.Image) -> tuple:
        """The same two passes, without the scene graph."""
        found = owl(**owl_inputs(text=[TEXTS], images=image, return_tensors="pt"))
        whole = siglip.vision_model(**siglip_inputs(images=image, return_tensors="pt"))
        return found, whole.pooler_output

    _, owl_texts, siglip_texts = detector.embed(TEXTS)
    ids = siglip_inputs(text=TEXTS, padding="max_length", return_tensors="pt").input_ids
    compare("SigLIP's texts", siglip_texts, siglip.text_model(ids).pooler_output, is_unit=True)
    for path in paths:
        image = Image.fromarray(read_photo(path))
        regions = timed("nsm.detect", nsm.detect, image).regions
        found, whole = timed("PyTorch", in_pytorch, image)
        centres, sizes = found.pred_boxes[0].split(2, dim=1)
        corners = torch.cat([centres - sizes / 2, centres + sizes / 2], 1)
        compare("OWL-ViT's boxes", regions.proposals.boxes, corners)
        compare("OWL-ViT's embeddings", regions.proposals.embeddings, found.class_embeds[0], True)
        compare("OWL-ViT's texts", owl_texts, found.text_embeds[0], is_unit=True)
        compare("SigLIP's photos", regions.image_embedding, whole, is_unit=True)
    for name, gap in gaps.items():
        print(f"{name:<22}differ by at most {gap:.0e}")
    for name, seconds in times.items():
        print(f"{name:<22}{statistics.median(seconds):.2f} CPU-seconds a photo")
    return int(max(gaps.values()) > TOLERANCE)


if __name__ == "__main__":
    with torch.no_grad():
        sys.exit(main(sys.argv[1:]))
