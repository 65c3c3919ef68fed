"""Makes the shipped embeddings of the built-in labels anew, after a change to the word files.

python -m benchmarks.photos.embed
"""

from nsm_keras.photos.alphabet import EMBEDDINGS, Alphabet
from nsm_keras.photos.detector import load_detector

if __name__ == "__main__":
    Alphabet.embed(load_detector().embed).save(EMBEDDINGS)
