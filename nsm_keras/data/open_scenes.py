"""A scene that can say more about its objects when a question has words that it lacks."""

import abc
import functools
from collections.abc import Sequence

import numpy as np

from alignnet_io.scenes import Scene
from nsm_keras.data.requests import make_request


class OpenScene(Scene, abc.ABC):
    """A machine with an open vocabulary hands it each question's words before it answers."""

    @abc.abstractmethod
    def with_labels(self, names: Sequence[str], attributes: Sequence[str]) -> Scene:
        """The same objects, with a probability for each of these labels that was missing."""

    @functools.cached_property
    def request(self) -> dict[str, np.ndarray]:
        """What `make_request` gives for an empty question, kept for the many that follow."""
        return make_request([self], [""], boxes=True)
