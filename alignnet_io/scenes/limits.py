"""The largest scenes, questions and ontologies that are read. `json_files` has those of JSON."""

from collections.abc import Sequence

from alignnet_io.scenes.elements import Label, Labels, Object, Relation

HELD_BYTES = 2 * 2**30  # Of a file that is held in memory: scenes, choices or annotations.
TABLE_BYTES, TABLE_LINES = 512 * 2**20, 5_000_000  # Of a table of questions.
LINE_CHARACTERS = 2**17  # Of one line of such a table.
ONTOLOGY_BYTES = 4 * 2**20
OBJECTS = 100_000
RELATIONS = 1_000_000
# A model pads each name, set of attributes and relation to the scene's longest of its kind.
PADDED_LABELS = 5_000_000
LABEL_CHARACTERS = 1_000  # Also of an id or an answer.
QUESTION_CHARACTERS = 2_000
CHOICES = 100  # Of one question.
PROGRAM_STEPS = 200


def require(count: int, limit: int, what: str) -> None:
    """Raises a ValueError if there are more than `limit` of `what`."""
    if count > limit:
        raise ValueError(f"it has {count:,} {what}, and the limit is {limit:,}")


def check_padded_labels(objects: Sequence[Object], relations: Sequence[Relation]) -> None:
    """Raises a ValueError if a scene's labels of any kind would be too many once padded."""
    kinds: dict[str, Sequence[Label | Labels]] = {
        "names": [item.name for item in objects],
        "attributes": [item.attributes for item in objects],
        "relations": [edge.name for edge in relations],
    }
    for kind, labels in kinds.items():
        widest = max((len(label) for label in labels if not isinstance(label, str)), default=1)
        require(len(labels) * widest, PADDED_LABELS, f"{kind} when padded to {widest:,} each")


def check_question(question: str) -> None:
    """Raises a ValueError if a question is too long."""
    if len(question) > QUESTION_CHARACTERS:
        raise ValueError(
            f"The question has {len(question):,} characters, and the limit is "
            f"{QUESTION_CHARACTERS:,}."
        )
