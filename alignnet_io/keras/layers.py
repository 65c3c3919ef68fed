"""The base classes of both libraries' Keras layers and models.

They settle, once for all layers, the precision of the arithmetic, what happens inside a Keras 3
model, and how a model reports its scores. Importing them fails if the process has chosen Keras 3.
"""

import collections
import contextlib
import contextvars
import functools
import inspect
import traceback
from collections.abc import Callable, Hashable, Iterator
from typing import Any, ClassVar, Self

import tensorflow as tf
import tf_keras as keras
from tensorflow.python.eager import record

if not tf.keras.layers.Layer.__module__.startswith("tf_keras"):
    raise ImportError(
        "tf_alignnet and nsm_keras need Keras 2, as TF-GNN does, but this process has chosen "
        "Keras 3 for tf.keras. Import them before the first use of tf.keras, or start Python with "
        "the environment variable TF_USE_LEGACY_KERAS=1."
    )

Function = Callable[..., Any]

_FLOAT32 = keras.mixed_precision.Policy("float32")
_KERAS_3 = "keras.src."
# The functions of Keras 3 that run a user's `call` and `train_step`.
_KERAS_3_CALLERS = ("__call__", "one_step_on_data")
_USE_KERAS_2 = (
    "Build the model around it with Keras 2: replace `import keras` with `import tf_keras as keras`"
)

_inside_a_layer = contextvars.ContextVar("inside_a_layer", default=False)


class Layer(keras.layers.Layer):
    """A layer that computes in float32, with all the layers that it creates, under any policy.

    A subclass that is safe in 16 bits sets `mixed_precision`. It and the layers that its
    constructor creates then follow a mixed policy, whether that is global or given as `dtype`.
    Its inputs are not cast, so that raw features reach it unrounded.
    """

    mixed_precision: ClassVar[bool] = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "__init__" in vars(cls):
            cls.__init__ = _under_its_policy(cls.__init__)  # type: ignore[method-assign]

    def __init__(self, *args: Any, dtype: Any = None, **kwargs: Any) -> None:
        policy = _policy_of(type(self), dtype)
        if policy.compute_dtype != policy.variable_dtype:
            kwargs["autocast"] = False
        super().__init__(*args, dtype=policy, **kwargs)
        self._traces = _Traces()

    # No layer here branches on a tensor in Python, and converting it, with TF-GNN below it, would
    # add many seconds to the first step.
    @tf.autograph.experimental.do_not_convert
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with contextlib.ExitStack() as stack:
            if not _inside_a_layer.get():
                self._refuse_keras_3([args, kwargs])
                stack.callback(_inside_a_layer.reset, _inside_a_layer.set(True))
            if not self.built:
                stack.enter_context(_global_policy(self.dtype_policy))  # For layers of `build`.
            return super().__call__(*args, **kwargs)

    def traced(self, key: Hashable, trace: Callable[[], Function]) -> Function:
        """The graph that `trace` makes of a use of this layer. It is made once for each `key`."""
        functions = self._traces.functions
        if key not in functions:
            functions[key] = trace()
        return functions[key]

    def _wants_gradients(self) -> bool:
        """Whether a model around this layer should be training weights of it."""
        return bool(self.trainable and (not self.built or self.trainable_weights))

    def _refuse_keras_3(self, inputs: Any) -> None:
        """Keras 3 does not see a Keras 2 layer's weights, and would train around them."""
        name = type(self).__name__
        if any(type(value).__module__.startswith(_KERAS_3) for value in tf.nest.flatten(inputs)):
            raise TypeError(
                f"{name} is a Keras 2 layer, as TF-GNN requires, and was given a Keras 3 tensor. "
                f"{_USE_KERAS_2}."
            )
        if record.could_possibly_record() and _called_by_keras_3() and self._wants_gradients():
            raise TypeError(
                f"{name} is a Keras 2 layer, as TF-GNN requires, so a Keras 3 model would train "
                f"none of its weights. {_USE_KERAS_2}. To use it frozen in Keras 3, set its "
                "`trainable` to False."
            )


class Model(Layer, keras.Model):
    """A `Layer` that is a model. It can be evaluated as soon as it is loaded."""

    _own_metrics: tuple[str, ...] = ()
    # A metric already covers every replica. On a cluster, Keras would sum it over the workers.
    distribute_reduction_method = "first"

    @property
    def metrics(self) -> list[keras.metrics.Metric]:
        return [*super().metrics, *(getattr(self, name) for name in self._own_metrics)]

    def evaluate(self, *args: Any, **kwargs: Any) -> Any:
        """Keras's `evaluate`. Before `compile`, it reports the model's usual loss and metrics."""
        with self._ready_to_score():
            return super().evaluate(*args, **kwargs)

    def test_on_batch(self, *args: Any, **kwargs: Any) -> Any:
        """Keras's `test_on_batch`, which like `evaluate` needs no `compile`."""
        with self._ready_to_score():
            return super().test_on_batch(*args, **kwargs)

    def named_weights(self) -> dict[str, tf.Variable]:
        """Each weight under the name that the store keeps: its shortest path of attributes."""
        weights, seen = {}, {id(self)}
        queue = collections.deque(_parts(self).items())
        while queue:
            path, part = queue.popleft()
            if id(part) in seen:
                continue
            seen.add(id(part))
            if isinstance(part, tf.Variable):
                weights[path] = part
            else:
                queue.extend((f"{path}/{name}", inner) for name, inner in _parts(part).items())
        return weights

    def get_build_config(self) -> None:
        """Nothing: the config alone creates the weights."""

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        """The model with the precision that it was stored with, whatever the global policy."""
        return cls(**{"dtype": "float32"} | config)

    def _keep_metrics_to_itself(self) -> None:
        """Hides the metrics set so far from any model around this one.

        That model would never update them, yet log them over its own `loss` and `accuracy`.
        """
        self._own_metrics = tuple(
            name for name, value in vars(self).items() if isinstance(value, keras.metrics.Metric)
        )
        for metric in self._metrics:
            # A `.keras` file may hold their running sums under that other model. None is needed.
            metric.load_own_variables = lambda store: None
        self._metrics.clear()

    def _precision_config(self) -> dict[str, str]:
        """What `get_config` must hold of the policy. Nothing stands for float32."""
        return {} if self.compute_dtype == "float32" else {"dtype": self.dtype_policy.name}

    def _usual_scores(self) -> dict[str, Any]:
        """The `loss` and `metrics` to compile with, for a model that has none built in."""
        return {}

    @contextlib.contextmanager
    def _ready_to_score(self) -> Iterator[None]:
        """Counts as compiled for a while only, so that `fit` still asks for an optimiser."""
        compiled: bool = self._is_compiled
        if self.compiled_loss is None:
            with self.distribute_strategy.scope():
                self.compile(**self._usual_scores())
        self._is_compiled: bool = True
        try:
            yield
        finally:
            self._is_compiled = compiled


class _Traces:
    """Holds `tf.function`s where Keras does not track, and so does not try to save, them."""

    def __init__(self) -> None:
        self.functions: dict[Hashable, Function] = {}


def _parts(whole: Any) -> dict[str, Any]:
    """What `whole` holds, by attribute. Of a model, that leaves out its optimiser and metrics."""
    if not isinstance(whole, Model):
        return tf.train.TrackableView.children(whole)
    return {
        name: part
        for name, part in sorted(vars(whole).items())
        if isinstance(part, keras.layers.Layer) and not isinstance(part, keras.metrics.Metric)
    }


def _policy_of(kind: type[Layer], dtype: Any) -> keras.mixed_precision.Policy:
    if not kind.mixed_precision:
        return _FLOAT32
    policy = keras.layers.Layer(dtype=dtype, name="policy").dtype_policy
    return policy if policy.variable_dtype == "float32" else _FLOAT32


def _under_its_policy(constructor: Callable[..., None]) -> Callable[..., None]:
    """Keras gives a new layer the global policy, not that of the layer which creates it."""

    @functools.wraps(constructor)
    def construct(self: Layer, *args: Any, **kwargs: Any) -> None:
        with _global_policy(_policy_of(type(self), kwargs.get("dtype"))):
            constructor(self, *args, **kwargs)

    return construct


@contextlib.contextmanager
def _global_policy(policy: keras.mixed_precision.Policy) -> Iterator[None]:
    outer = keras.mixed_precision.global_policy()
    with contextlib.ExitStack() as stack:
        if outer.name != policy.name:
            keras.mixed_precision.set_global_policy(policy)
            stack.callback(keras.mixed_precision.set_global_policy, outer)
        yield


def _called_by_keras_3() -> bool:
    return any(
        frame.f_code.co_name in _KERAS_3_CALLERS
        and frame.f_globals.get("__name__", "").startswith(_KERAS_3)
        for frame, _ in traceback.walk_stack(inspect.currentframe())
    )
