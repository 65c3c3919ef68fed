"""Blurs a certain scene graph into one like a detector's, with a probability for every label."""

import random

from alignnet_io.scenes import Object, Relation, Scene, likeliest
from tfds_builders.grammar.everyday import everyday

from .meaning import senses

_RIVALS = 2  # Sibling labels that share the probability with the true one.
# The Dirichlet concentrations of the true label and of each rival. The true label has 0.75 on
# average, and is the likeliest about 19 times in 20.
_TRUE_WEIGHT, _RIVAL_WEIGHT = 4.2, 0.7
_GHOST_CHANCE, _GHOST_MOST = 0.3, 0.4  # Of an object to have a false edge; its most probability.


def detect(scene: Scene) -> Scene:
    """The same objects, with rivals for each name, attribute and relation, and some false edges."""
    rng = random.Random(scene.id)

    def blurred(kind: str, label: str) -> dict[str, float]:
        world = everyday()
        siblings = world.siblings(min(senses(kind, label)))
        rivals = rng.sample(siblings, min(_RIVALS, len(siblings)))
        weights = {world.labels_of(c)[0]: rng.gammavariate(_RIVAL_WEIGHT, 1) for c in rivals}
        weights[label] = rng.gammavariate(_TRUE_WEIGHT, 1)
        return {word: round(weight / sum(weights.values()), 3) for word, weight in weights.items()}

    objects = []
    for item in scene.objects:
        attributes: dict[str, float] = {}
        for attribute in item.typed_attributes:
            for word, chance in blurred("attribute", attribute.name).items():
                attributes[word] = max(chance, attributes.get(word, 0.0))
        objects.append(Object(blurred("name", likeliest(item.name)), attributes, item.id, item.box))
    edges = [Relation(s, blurred("relation", likeliest(name)), t) for s, name, t in scene.relations]
    for source in range(len(objects) if scene.relations else 0):
        if rng.random() < _GHOST_CHANCE:
            ghost = {
                likeliest(rng.choice(scene.relations).name): round(_GHOST_MOST * rng.random(), 3)
            }
            edges.append(Relation(source, ghost, rng.randrange(len(objects))))
    return Scene(tuple(objects), tuple(edges), scene.id)
