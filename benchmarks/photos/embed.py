"""Makes the shipped embeddings of the built-in labels anew, after a change to the word files.

python -m benchmarks.photos.embed
"""

from alignnet_vision.detector import load_detector
from nsm_keras.photos.alphabet import EMBEDDINGS, Alphabet

if __name__ == "__main__":
    Alphabet.embed(load_detector()).save(EMBEDDINGS)
