"""The flags by which `ask` and `evaluate nsm` choose a state machine."""

from absl import flags as absl_flags

SHIPPED = ("tree", "published")


def define_model_flags(flags: absl_flags.FlagValues) -> None:
    """Adds --model and --machine."""
    text = "The run folder of `alignnet train nsm`. Default: the shipped weights of --machine."
    absl_flags.DEFINE_string("model", None, text, flag_values=flags)
    text = (
        "Which shipped model answers: the learned parser with its written executor, or the "
        "paper's machine, learned end to end. Default: tree."
    )
    absl_flags.DEFINE_enum("machine", None, SHIPPED, text, flag_values=flags)
