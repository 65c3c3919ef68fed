"""Compares the Keras layers with `transformers` on PyTorch.

pip install torch "transformers<5" sentencepiece==0.2.1
python -m benchmarks.photos.agreement PHOTO...
"""

import collections
import sys
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from alignnet_io.media.photos import read_photo
from alignnet_vision.detector import load_detector
from alignnet_vision.resizing import resize
from alignnet_vision.towers import checkpoints
from nsm_keras.photos.detector import SceneDetector

TOLERANCE = 1e-3
TEXTS = ["a photo of a cat", "A man's red T-shirt, size 12", "crème brûlée"]


def main(paths: list[str]) -> int:
    """Prints the largest differences. It fails past the tolerance."""
    detector = load_detector()
    owl_folder, siglip_folder, _ = detector.folders
    owl = transformers.OwlViTForObjectDetection.from_pretrained(owl_folder)
    siglip = transformers.SiglipModel.from_pretrained(siglip_folder)
    owl_inputs, siglip_inputs = (
        transformers.AutoProcessor.from_pretrained(model.repository, revision=model.revision)
        for model in (checkpoints.OWLVIT, checkpoints.SIGLIP)
    )
    gaps: dict[str, float] = collections.defaultdict(float)

    def compare(name: str, ours: Any, theirs: torch.Tensor, is_unit: bool = False) -> None:
        theirs = torch.nn.functional.normalize(theirs, dim=-1) if is_unit else theirs
        gaps[name] = max(gaps[name], np.abs(np.asarray(ours) - theirs.numpy()).max())

    def in_pytorch(image: Image.Image) -> tuple:
        """The passes of OWL-ViT and SigLIP. benchmarks/video/agreement.py compares DETR."""
        found = owl(**owl_inputs(text=[TEXTS], images=image, return_tensors="pt"))
        whole = siglip.vision_model(**siglip_inputs(images=image, return_tensors="pt"))
        return found, whole.pooler_output

    _, owl_texts, siglip_texts = detector.embed(TEXTS)
    ids = siglip_inputs(text=TEXTS, padding="max_length", return_tensors="pt").input_ids
    compare("SigLIP's texts", siglip_texts, siglip.text_model(ids).pooler_output, is_unit=True)
    for path in paths:
        image = Image.fromarray(read_photo(path))
        regions = SceneDetector(detector).regions(np.asarray(image))
        found, whole = in_pytorch(image)
        tower = detector.image_towers[0]
        proposals = tower(resize(np.asarray(image), tower.side))
        centres, sizes = found.pred_boxes[0].split(2, dim=1)
        corners = torch.cat([centres - sizes / 2, centres + sizes / 2], 1)
        compare("OWL-ViT's boxes", proposals.boxes, corners)
        compare("OWL-ViT's embeddings", proposals.embeddings, found.class_embeds[0], True)
        compare("OWL-ViT's texts", owl_texts, found.text_embeds[0], is_unit=True)
        compare("SigLIP's photos", regions.image_embedding, whole, is_unit=True)
    for name, gap in gaps.items():
        print(f"{name:<22}differ by at most {gap:.0e}")
    return int(max(gaps.values()) > TOLERANCE)


if __name__ == "__main__":
    with torch.no_grad():
        sys.exit(main(sys.argv[1:]))
