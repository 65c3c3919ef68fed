"""What is counted in the training photos, before anything is learned from them."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from alignnet_io.scenes import Question
from alignnet_io.scenes.ontology import normalize
from alignnet_vision.regions import Regions
from nsm_keras.data import text
from nsm_keras.photos import alphabet as alphabets
from nsm_keras.photos.attributes import with_even_weather
from nsm_keras.photos.calibration import BUCKETS, Calibration, buckets
from nsm_keras.tree.machine.leniency import Leniency, keys, table_places

_UNSEEN_PLURAL = 0.15  # In photos.
_LONGEST_LABEL = 2  # In words.


class Usage:
    """Which photos' questions and answers have each label, its plural, and its synonyms."""

    def __init__(self, asked: Sequence[Sequence[Question]]) -> None:
        """`asked` has each photo's questions."""
        alphabet, said = alphabets.built_in(), list(map(_phrases, asked))
        labels = tuple(dict.fromkeys(alphabet.names.words + alphabet.attributes.words))
        plurals = [word.decode() for word in text.plural(tf.constant(labels)).numpy()]
        concepts = alphabets.thesaurus().concepts
        synonyms = {x.words[0]: x.words[1:] for x in concepts if x.kind == "name"}
        forms: list[list[Sequence[str]]] = [
            [(word,) for word in labels],
            [(word,) for word in plurals],
            [synonyms.get(word, ()) for word in labels],
        ]
        self._uses = np.array(  # [photos, forms, labels]
            [[[not own.isdisjoint(x) for x in form] for form in forms] for own in said]
        )
        self._has_a_plural = np.array(labels) != plurals
        self._places = buckets("", labels), table_places("", keys(labels)).numpy()

    def tables(self, without: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """`Calibration.mentions` and `Leniency.plural_use`.

        While a photo is learned from, it is left out, as it would give its own answers away.
        """
        one, several, others = self._uses[np.arange(len(self._uses)) != without].sum(axis=0)
        total = one + several * self._has_a_plural + np.minimum(others, 2 + one)
        mentions, use = np.zeros(BUCKETS, np.float32), Leniency().plural_use.copy()
        np.maximum.at(mentions, self._places[0], np.log1p(total))
        use[self._places[1]] = np.log((several + _UNSEEN_PLURAL) / (one + 1))
        return mentions, use


def with_usual_embeddings(c: Calibration, photos: Sequence[Regions]) -> Calibration:
    """`c`, with the mean embeddings of these photos and of their objects."""
    proposals = [(x.proposals.embeddings * x.proposals.scale)[:, 0] for x in photos]
    images = tf.concat([x.image_embedding for x in photos], 0)
    return with_even_weather(c, images, alphabets.built_in())._replace(
        usual_proposal=np.concatenate(proposals).mean(axis=0),
        usual_region=np.concatenate([x.embeddings for x in photos]).mean(axis=0),
        usual_image=np.mean(images, axis=0),
    )


def _phrases(questions: Sequence[Question]) -> set[str]:
    """Every run of words that may be a label."""
    sentences = [normalize(f"{x.text} , {x.answer}").split() for x in questions]
    return {
        " ".join(words[start : start + length])
        for words in sentences
        for length in range(1, _LONGEST_LABEL + 1)
        for start in range(len(words) - length + 1)
    }
