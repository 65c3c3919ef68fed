"""What the builder is told: the size and noise of one kind of episode."""

import dataclasses

from tfds_builders.generated import GeneratedConfig


@dataclasses.dataclass(kw_only=True, eq=False)
class EpisodeConfig(GeneratedConfig):
    """One kind of episode.

    Attributes:
        noise: Half the width of the uniform noise on a sighting. The scene's label has none.
        scenes: The scenes of an episode.
        observations: The observations of each scene.
        visible: The objects of an observation.
        sizes: The numbers of episodes for training, validation and test.
    """

    noise: float = 0.0
    scenes: int = 2
    observations: int = 100
    visible: int = 2
    sizes: tuple[int, int, int] = (6_000, 250, 1_000)
