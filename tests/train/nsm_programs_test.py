import pytest

import nsm_keras as nsm
from train.nsm import training
from train.nsm.programs import compile_program


def compiled(*steps):
    """Each step is (operation, argument, inputs), and yields the set of its own number."""
    operations, arguments, inputs = zip(*steps, strict=True)
    return compile_program(operations, arguments, inputs, [(i,) for i in range(len(steps))])


def test_filters_merge_and_the_later_branch_runs_first():
    program = compiled(  # Is the red cat on the table the same color as the dog?
        ("scene", "", []),
        ("filter", "table", [0]),
        ("sources", "on", [1]),
        ("filter", "cat", [2]),
        ("filter", "red", [3]),
        ("scene", "", []),
        ("filter", "dog", [5]),
        ("equal", "color", [4, 6]),
    )
    steps = [
        nsm.StepTarget("all", (), (6,), ("dog",)),
        nsm.StepTarget("all", (), (1,), ("table",)),
        nsm.StepTarget("relate", (1,), (4,), ("cat", "red"), "on"),
    ]
    assert program == nsm.Program(steps, second=0, property="color")


def test_a_relation_keeps_its_direction():
    program = compiled(("scene", "", []), ("targets", "on", [0]), ("query", "name", [1]))
    assert program.steps[1] == nsm.StepTarget("relate", (0,), (1,), property="on", inverse=False)


def test_verifying_is_left_to_the_readout():
    program = compiled(
        ("scene", "", []), ("verify", "red", [0]), ("verify", "big", [0]), ("and", "", [1, 2])
    )
    assert program == nsm.Program([nsm.StepTarget("all", (), (0,))], options=("red", "big"))


def test_a_set_with_two_readers_is_not_filtered_in_place():
    program = compiled(
        ("scene", "", []), ("filter", "cat", [0]), ("filter", "dog", [0]), ("more", "", [1, 2])
    )
    assert [step[:2] for step in program.steps] == [("all", ()), ("keep", (0,)), ("keep", (0,))]
    assert (program.steps[-1].filters, program.second) == (("cat",), 1)


@pytest.mark.parametrize("operation", ["other", "filter_not"])
def test_what_the_machine_cannot_do_gives_no_targets(operation):
    assert compiled(("scene", "", []), (operation, "x", [0]), ("exist", "", [1])) is None


def test_the_curriculum_starts_short_and_resumes_where_it_stopped():
    examples = [nsm.Example(nsm.Scene(), "cat " * length, "yes") for length in range(16)]
    batches = nsm.Batches(examples, nsm.Vocabulary.from_examples(examples))
    following = training.curriculum(batches, [(0.2, 0.25), (0.2, 0.5)], 40, 1, seed=0)

    def lengths(done):
        return [inputs["words"].shape[1] - 1 for inputs, _ in following(done).take(40 - done)]

    whole = lengths(0)
    assert [max(whole[:8]), max(whole[8:16]), max(whole[16:])] == [3, 7, 15]
    assert lengths(11) == whole[11:]


def test_the_second_round_starts_again_from_zero_and_peaks_lower():
    rate = training.TwoRounds(peak=1.0, first=100, steps=300)
    steps = [0, 5, 100, 110, 205, 300]
    assert [float(rate(step)) for step in steps] == pytest.approx([0, 1, 0, 0.6, 0.3, 0], abs=1e-6)
