"""Makes a `TreeStateMachine` from a thesaurus, parsed questions and a sentence encoder."""

import collections
import itertools
from collections.abc import Iterator, Sequence

from alignnet_io.files.paths import PathLike
from alignnet_io.scenes.parses import Parse
from alignnet_io.scenes.thesaurus import Thesaurus
from nsm_keras.keras2 import keras
from nsm_keras.tree.model import TreeStateMachine
from nsm_keras.tree.pretraining import distillation, growing, stages

# The reader's steps and peak learning rate: from scratch, and from a trained model.
_FROM_SCRATCH, _FROM_A_MODEL = (7000, 3e-3), (2000, 2e-3)
_MATCHER_SHARE = 0.15  # The matcher's steps, for each of the reader's.
_VOCABULARY_QUESTIONS = 50_000  # The reader's own words are counted in at most this many.
_VECTOR_WIDTH = 128
# A word gets an embedding of its own if it is in this share of the questions, or often no label.
_OWN_EMBEDDING_SHARE, _FUNCTION_WORD_COUNT = 1 / 250, 3


def pretrain(
    thesaurus: Thesaurus,
    parses: Iterator[Parse],
    *,
    start: TreeStateMachine | None = None,
    steps: int | None = None,
    seed: int = 0,
    encoder: PathLike | None = None,
) -> TreeStateMachine:
    """Distils the word vectors, then trains the matcher and the reader. It sees no scene.

    Args:
        thesaurus: What the matcher learns from, and later looks words up in.
        parses: Endless questions for the reader.
        start: A model to go on from, which keeps its word vectors.
        steps: The reader's. By default 7,000, or 2,000 with `start`.
        seed: Of the weights and of the order of the data.
        encoder: A folder with all-MiniLM-L6-v2's files. By default they are downloaded.
    """
    usual_steps, rate = _FROM_SCRATCH if start is None else _FROM_A_MODEL
    steps = steps or usual_steps
    first = list(itertools.islice(parses, min(_VOCABULARY_QUESTIONS, steps * stages.READER_BATCH)))
    keras.utils.set_random_seed(seed)
    if start is None:
        model = _new(thesaurus, *_vocabulary(first), encoder)
    else:
        model = growing.grown(start, thesaurus, *_vocabulary(first))
    stages.train_matcher(model, 1 + int(_MATCHER_SHARE * steps), seed)
    stages.train_reader(model, itertools.chain(first, parses), steps, rate, seed)
    return model


def _new(
    thesaurus: Thesaurus, own: list[str], fillers: list[str], encoder: PathLike | None
) -> TreeStateMachine:
    """An untrained model, with a vector for each word of the encoder and of the thesaurus."""
    listed = [word for _, entry in thesaurus.senses for word in entry.split()]
    listed += [entry.replace(" ", "") for _, entry in thesaurus.senses if entry.count(" ") == 1]
    pieces, weights = distillation.read_encoder(encoder)
    words, vectors = distillation.distil(pieces, weights, own + listed, _VECTOR_WIDTH)
    model = TreeStateMachine(
        thesaurus=thesaurus,
        words=words,
        reader_words=own,
        fillers=fillers,
        vector_width=vectors.shape[1],
    )
    model.vectors.vectors.assign(vectors)
    return model


def _vocabulary(parses: Sequence[Parse]) -> tuple[list[str], list[str]]:
    """The words that get an embedding, commonest first; and those that may go without a role."""
    counts: collections.Counter[str] = collections.Counter()
    unlabelled: collections.Counter[str] = collections.Counter()
    skipped: collections.Counter[str] = collections.Counter()
    for parse in parses:
        counts.update(parse.words)
        operations = {place: item.operation for item in parse.instructions for place in item.words}
        events = {place for item in parse.instructions if item.argument for place in item.words}
        for place, word in enumerate(parse.words if operations else ()):
            is_label = operations.get(place) in ("name", "attribute") and place not in events
            unlabelled[word] += not is_label
            skipped[word] += place not in operations
    frequent = len(parses) * _OWN_EMBEDDING_SHARE
    words = [
        word
        for word, count in counts.most_common()
        if count >= frequent or unlabelled[word] >= _FUNCTION_WORD_COUNT
    ]
    return words, sorted(word for word in skipped if skipped[word] >= _FUNCTION_WORD_COUNT)
