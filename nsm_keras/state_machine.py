"""What every state machine can do: answer, show its steps, and be trained."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

import tensorflow as tf

from alignnet_io.export.checks import Input
from alignnet_io.export.limits import Limit
from alignnet_io.scenes import Ontology, Scene
from alignnet_io.scenes.limits import check_question
from alignnet_io.scenes.parses import Parse
from alignnet_io.scenes.readers import parse_scene
from nsm_keras.data import limits
from nsm_keras.data.batcher import Batcher
from nsm_keras.data.examples import Example
from nsm_keras.data.open_scenes import OpenScene
from nsm_keras.data.requests import (
    BOXES_SPEC,
    REQUEST_SPEC,
    TIME_SPEC,
    Tensors,
    as_bytes,
    lay_out_time,
    make_request,
)
from nsm_keras.keras2 import Model, keras
from nsm_keras.trace import UNKNOWN, Answer, Move, meant_by, read_trace

_WORTH_TRACING = 7  # Questions about one scene. Fewer are answered sooner op by op.
_CELLS_AT_ONCE = 100_000  # The objects times the moments of a batch of scenes with time.
# Nothing here branches on a tensor, and converting it would only slow the first step.
_no_autograph = tf.autograph.experimental.do_not_convert


class StateMachine(Model):
    """Answers questions about scene graphs. `compile` needs only an optimiser.

    A subclass gives `explain`, `moves`, `batches`, `tables` and `_score`.

    Attributes:
        machine: Its kind, as `--machine` names it.
        prediction_batch: How many questions it answers at once by default.
        reads_time: Whether it takes `TIME_SPEC`, and so a scene's history and a question's choices.
    """

    machine: str
    prediction_batch: ClassVar[int] = 256
    reads_time: ClassVar[bool] = False

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._mean_loss = keras.metrics.Mean("loss")
        self._accuracy = keras.metrics.Mean("accuracy")
        self._keep_metrics_to_itself()

    @property
    def request_spec(self) -> Mapping[str, tf.TensorSpec]:
        """The tensors of `make_request` that it reads."""
        return REQUEST_SPEC | BOXES_SPEC

    @property
    def limits(self) -> Sequence[Limit]:
        """The largest request that it takes."""
        return limits.OF_ANY_REQUEST

    @property
    def question_measures(self) -> Mapping[str, Callable]:
        """The sizes of a question that `limits` name, besides its characters."""
        return {}

    @property
    def is_pretrained(self) -> bool:
        """Whether it has an open vocabulary, and so an `adapted` copy that can be trained on."""
        return True

    def adapted(self, examples: Sequence[Example], ontology: Ontology | None = None) -> Self:
        """A copy that can learn the examples' words and answers, and knows what `ontology` says."""
        raise NotImplementedError

    @property
    def tables(self) -> Sequence[Any]:
        """The lookup tables, or the modules that own them, which a SavedModel must hold."""
        raise NotImplementedError

    def explain(self, request: Mapping[str, tf.Tensor]) -> tuple[Tensors, Any]:
        """What `respond` gives, and the tensors that `moves` takes."""
        raise NotImplementedError

    def moves(self, explanation: Any, scene: Scene) -> list[Move]:
        """The steps to the answer, from what `explain` gave for one question about `scene`."""
        raise NotImplementedError

    def batches(
        self, examples: Sequence[Example], programs: bool, rehearsal: Sequence[Parse] = ()
    ) -> Batcher:
        """The examples as `fit` takes them, with or without their programs.

        A machine that reads questions into parses goes on practising those of `rehearsal`.
        """
        raise NotImplementedError

    def _score(
        self, inputs: Tensors, targets: Tensors, training: bool
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """[batch] each example's loss, and whether it is answered right."""
        raise NotImplementedError

    def labels(self, questions: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The names and the attributes of the questions [batch], for a detector to look for.

        Each is [batch, any], padded with "", and in the thesaurus's usual words. Only a machine
        that `is_pretrained` has this.
        """
        raise NotImplementedError

    def labels_in(self, question: str, *, traced: bool = True) -> list[list[str]]:
        """`labels` for one question, each once. `traced` pays where many questions follow."""
        labels = self.labels
        if traced:
            labels = self._as_graph(self.labels, REQUEST_SPEC["question"])
        found = labels(tf.constant(as_bytes([question])))
        return [list(dict.fromkeys(x.decode() for x in row[0].numpy() if x)) for row in found]

    def request_inputs(self) -> dict[str, Input]:
        """What is demanded of each tensor of a request."""
        return limits.inputs(self.question_measures)

    def respond(self, request: Mapping[str, tf.Tensor]) -> Tensors:
        """Answers `request_spec`, in TensorFlow ops alone.

        Returns:
            "answer", "confidence" and "guess" [batch], as in `Answer`; "unknown_words" [batch],
            parted by spaces; and "attention" [batch, rows, objects], each object's weight in
            each step.
        """
        return self.explain(request)[0]

    def ask(
        self, scene: Scene | Mapping[str, Any], question: str, choices: Sequence[str] = ()
    ) -> Answer:
        """Answers one question, with the trace. A mapping is a scene as parsed from JSON.

        With `choices`, the answer's `guess` is one of them.
        """
        # Tracing takes seconds, and pays where many questions follow, as they do about a photo.
        return self._answer(_as_scene(scene), question, choices, isinstance(scene, OpenScene))

    def ask_each(
        self,
        scene: Scene | Mapping[str, Any],
        questions: Sequence[str],
        choices: Sequence[str] = (),
    ) -> Iterator[Answer]:
        """As `ask`, for each of the questions in turn, in the way that is quickest for so many."""
        scene = _as_scene(scene)
        traced = len(questions) >= _WORTH_TRACING * (1 if scene.history is None else 4)
        return (self._answer(scene, question, choices, traced) for question in questions)

    def predict_answers(
        self,
        scenes: Sequence[Scene],
        questions: Sequence[str],
        *,
        choices: Sequence[Sequence[str]] | None = None,
        batch_size: int | None = None,
    ) -> list[str]:
        """The best guess for each question about its scene, among its `choices` if it has any."""
        if len(scenes) != len(questions):
            raise ValueError(f"There are {len(scenes)} scenes but {len(questions)} questions.")
        choices = [()] * len(scenes) if choices is None else choices
        spec = self._spec_for(scenes, choices)
        respond = self._as_graph(self.respond, spec)
        cells = max(
            (x.history.moving.size for x in scenes if x.history and "moving" in spec), default=1
        )
        size = batch_size or max(1, min(self.prediction_batch, _CELLS_AT_ONCE // max(cells, 1)))
        guesses: list[str] = []
        for start in range(0, len(scenes), size):
            part = slice(start, start + size)
            request = self.request(scenes[part], questions[part])
            if "choices" in spec:
                request |= lay_out_time(scenes[part], choices[part])
            guesses += [x.decode() for x in respond(_as_tensors(request, spec))["guess"].numpy()]
        return guesses

    def request(self, scenes: Sequence[Scene], questions: Sequence[str]) -> dict[str, Any]:
        """`make_request` with boxes, once each photo's scene has scored its question's words."""
        pairs = zip(scenes, questions, strict=True)
        informed = [self._informed(scene, text, traced=True) for scene, text in pairs]
        distinct = {id(scene): scene for scene in informed}
        places = {key: place for place, key in enumerate(distinct)}
        laid_out = make_request(list(distinct.values()), [""] * len(distinct), boxes=True)
        rows = [places[id(scene)] for scene in informed]
        return {name: x[rows] for name, x in laid_out.items()} | {"question": as_bytes(questions)}

    @_no_autograph
    def train_step(self, data: tuple[Tensors, Tensors]) -> Tensors:
        variables = self._trained_variables()
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(variables)
            loss = _global_mean(self._measured(*data, training=True))
        gradients = tape.gradient(loss, variables, unconnected_gradients="zero")
        self.optimizer.apply_gradients(zip(gradients, variables, strict=True))
        return self.get_metrics_result()

    @_no_autograph
    def test_step(self, data: tuple[Tensors, Tensors]) -> Tensors:
        self._measured(*data, training=False)
        return self.get_metrics_result()

    def _measured(self, inputs: Tensors, targets: Tensors, training: bool) -> tf.Tensor:
        """Each example's loss, once the metrics have counted it."""
        losses, is_right = self._score(inputs, targets, training)
        self._mean_loss.update_state(losses)
        self._accuracy.update_state(is_right)
        return losses

    def _trained_variables(self) -> list[tf.Variable]:
        return self.trainable_variables

    def _informed(self, scene: Scene, question: str, traced: bool) -> Scene:
        """The scene, with whatever more it can say now that the question is known."""
        if not isinstance(scene, OpenScene) or not self.is_pretrained:
            return scene
        return scene.with_labels(*self.labels_in(question, traced=traced))

    def _unknown_labels(self, scene: Scene) -> Sequence[str]:
        return ()

    def _spec_for(
        self, scenes: Sequence[Scene], choices: Sequence[Sequence[str]]
    ) -> Mapping[str, tf.TensorSpec]:
        """`request_spec`, with `TIME_SPEC` if that is of use."""
        if any(
            isinstance(own, str) or not all(isinstance(x, str) and x.strip() for x in own)
            for own in choices
        ):
            raise ValueError('choices must be a list of answers, such as ["red", "blue"].')
        if any(choices) and not self.reads_time:
            raise ValueError(f"The machine {self.machine!r} takes no choices. Use 'tree'.")
        is_of_use = any(choices) or (self.reads_time and any(x.history for x in scenes))
        return {**self.request_spec, **(TIME_SPEC if is_of_use else {})}

    def _answer(self, scene: Scene, question: str, choices: Sequence[str], traced: bool) -> Answer:
        check_question(question)
        scene, spec = self._informed(scene, question, traced), self._spec_for([scene], [choices])
        arrays = _request_of(scene) | {"question": as_bytes([question])}
        if is_timed := "choices" in spec:
            arrays |= lay_out_time([scene], [choices])
        request = _as_tensors(arrays, spec)
        limits.require((*self.limits, *limits.OF_TIME * is_timed), self.request_inputs(), request)
        explain = self._as_graph(self.explain, spec) if traced else self.explain
        response, explanation = explain(request)
        text, guess, unknown = (
            response[name][0].numpy().decode() for name in ("answer", "guess", "unknown_words")
        )
        trace = read_trace(self.moves(explanation, scene), scene)
        return Answer(
            question=question,
            text=text,
            confidence=float(response["confidence"][0]),
            trace=trace,
            unknown_words=tuple(dict.fromkeys(unknown.split())),
            unknown_labels=tuple(self._unknown_labels(scene)),
            guess=guess,
            which=meant_by(trace, scene) if text == guess != UNKNOWN else (),
        )

    def _as_graph(self, method: Callable, spec: Any) -> Callable:
        """One of this model's methods, traced once for requests with time and once for others."""
        name = method.__name__ + "_with_time" * (isinstance(spec, Mapping) and "choices" in spec)
        return self.traced(name, lambda: tf.function(method, [spec], autograph=False))


def _as_tensors(arrays: Mapping[str, Any], spec: Mapping[str, tf.TensorSpec]) -> Tensors:
    return {name: tf.constant(arrays[name]) for name in spec}


def _as_scene(scene: Scene | Mapping[str, Any]) -> Scene:
    return scene if isinstance(scene, Scene) else parse_scene(scene)


def _request_of(scene: Scene) -> dict[str, Any]:
    if isinstance(scene, OpenScene):
        return scene.request
    return make_request([scene], [""], boxes=True)


def _global_mean(losses: tf.Tensor) -> tf.Tensor:
    """This replica's share of the mean over all replicas, however unevenly the batch is split."""
    count = tf.cast(tf.size(losses), tf.float32)
    count = tf.distribute.get_replica_context().all_reduce("SUM", count)
    return tf.math.divide_no_nan(tf.reduce_sum(losses), count)
