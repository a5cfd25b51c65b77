"""Exports a Keras 3 model so that Millrace can train it, and loads the trained weights back.

    model.compile("adam", "sparse_categorical_crossentropy")
    millrace_keras.export(model, "my_model")
    # millrace train DATA --model my_model --out run
    millrace_keras.load_weights(model, "run/saved_model")

It needs the TensorFlow backend. The model has one output, and any layers, loss, metrics and optimizer.
"""

import functools
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf


def _without_cudnn(function: Callable[..., None]) -> Callable[..., None]:
    """Beside a GPU, Keras would build recurrent layers from cuDNN's ops, which run nowhere else."""

    @functools.wraps(function)
    def wrapped(model: Any, *arguments: Any, **options: Any) -> None:
        recurrent = [(layer, layer.use_cudnn) for layer in model._flatten_layers() if hasattr(layer, "use_cudnn")]
        try:
            for layer, _ in recurrent:
                layer.use_cudnn = False
            function(model, *arguments, **options)
        finally:
            for layer, setting in recurrent:
                layer.use_cudnn = setting

    return wrapped


def _checking_indices(function: Callable[..., None]) -> Callable[..., None]:
    """On a GPU, an embedding gives zeros for an index out of range, and does not fail."""

    def checked(call: Any, size: int) -> Callable[[Any], Any]:
        def call_within_range(inputs: Any) -> Any:
            ids = tf.cast(inputs, tf.int64)
            fits = tf.reduce_all((ids >= -size) & (ids < size))
            check = tf.Assert(fits, ["an index up to", tf.reduce_max(ids), f"is not in [0, {size})"])
            with tf.control_dependencies([check]):
                return call(tf.identity(inputs))

        return call_within_range

    @functools.wraps(function)
    def wrapped(model: Any, *arguments: Any, **options: Any) -> None:
        embeddings = [(layer, layer.call) for layer in model._flatten_layers() if type(layer) is keras.layers.Embedding]
        try:
            for layer, call in embeddings:
                layer.call = checked(call, layer.input_dim)
            function(model, *arguments, **options)
        finally:
            for layer, call in embeddings:
                layer.call = call

    return wrapped


@_without_cudnn
@_checking_indices
def export(model, folder, inputs=None, label_shape=None):
    """Writes a compiled model, with its present weights and optimizer, as a SavedModel.

    inputs: a dict from feature name to tf.TensorSpec, with None for the batch. By default they are
      the model's own inputs, by their names. A subclassed model needs it; with several entries, that
      model is called with the dict.
    label_shape: the shape of one label. By default () for a sparse loss, and else the output's.
    """
    if getattr(model, "optimizer", None) is None:
        raise ValueError("compile the model, with an optimizer and a loss, before exporting it")
    _refuse_what_would_differ(model)
    structure = None
    if inputs is None:
        if not getattr(model, "inputs", None):
            raise ValueError("the model does not know its inputs; pass inputs={name: tf.TensorSpec(...)}")
        inputs = {x.name: tf.TensorSpec((None, *x.shape[1:]), x.dtype) for x in model.inputs}
    if len(inputs) > 1 and getattr(model, "inputs", None):
        structure = model.input
        if set(inputs) != {x.name for x in model.inputs}:
            raise ValueError(f"inputs must name the model's own: {[x.name for x in model.inputs]}")
        inputs = {x.name: inputs[x.name] for x in keras.tree.flatten(structure)}
    names = list(inputs)
    specs = [tf.TensorSpec(spec.shape, spec.dtype, name) for name, spec in inputs.items()]

    def forward(values, training):
        if structure is not None:
            x = keras.tree.pack_sequence_as(structure, list(values))
        else:
            x = values[0] if len(values) == 1 else dict(zip(names, values))
        return x, model(x, training=training)

    example, output = forward([tf.zeros([size or 1 for size in spec.shape], spec.dtype) for spec in specs], False)
    if not tf.is_tensor(output):
        raise ValueError("the model must have one output, since Millrace trains on one label")
    loss_name = getattr(model.loss, "name", None) or getattr(model.loss, "__name__", str(model.loss))
    if label_shape is None:
        label_shape = output.shape[1:-1] if "sparse" in loss_name else output.shape[1:]
    label = tf.TensorSpec((None, *label_shape), tf.float32, "millrace_label")
    hits = next((metric for word, metric in [("sparse_categorical", keras.metrics.sparse_categorical_accuracy),
                                             ("categorical", keras.metrics.categorical_accuracy),
                                             ("binary", keras.metrics.binary_accuracy)] if word in loss_name), None)
    from_logits = getattr(model.loss, "from_logits", False) and "binary" in loss_name

    if not model.optimizer.built:
        model.optimizer.build(model.trainable_variables)
    trained = model.trainable_variables
    seeds = [v for v in model.non_trainable_variables if v.name == "seed_generator_state"]
    frozen = {id(v) for layer in model._flatten_layers() for v in layer._trainable_variables}
    frozen |= {id(v) for layer in model._flatten_layers() if not layer.trainable for v in layer._non_trainable_variables}
    averaged = [v for v in model.non_trainable_variables if "float" in v.dtype and id(v) not in frozen]
    state = model.variables + model.optimizer.variables
    metrics = _Metrics(model, hits, from_logits)
    metrics.build(example, [size or 1 for size in label_shape], output)

    def flatten(tensors):
        return tf.concat([tf.reshape(tf.cast(t, tf.float32), [-1]) for t in tensors], 0)

    def unflatten(vector, variables):
        parts = tf.split(vector, [int(np.prod(v.shape)) for v in variables])
        return [tf.cast(tf.reshape(part, v.shape), v.dtype) for part, v in zip(parts, variables)]

    def vector_spec(variables, more=0):
        return tf.TensorSpec([sum(int(np.prod(v.shape)) for v in variables) + more], tf.float32, "millrace_vector")

    def per_step(weight, predicted):
        return tf.reshape(weight, [-1] + [1] * max(0, len(predicted.shape) - 2))

    def size_of(y, predicted):
        mask = getattr(predicted, "_keras_mask", None)
        return tf.cast(tf.shape(y)[0] if mask is None else tf.math.count_nonzero(mask), tf.float32)

    def gradients(y, weight, seed, *values):
        for index, variable in enumerate(seeds):
            variable.assign(tf.cast(tf.stack([seed + index, 0]), variable.dtype))
        before = [tf.identity(v.value) for v in averaged]
        with tf.GradientTape() as tape:
            x, predicted = forward(values, True)
            loss = model.compute_loss(x, y, predicted, per_step(weight, predicted), training=True)
        found = tape.gradient(loss, trained, unconnected_gradients="zero")
        changes = [v.value - old for v, old in zip(averaged, before)]
        assign(averaged, before)
        sums = metrics.sums(x, y, predicted, per_step(weight, predicted))
        vector = flatten([*map(tf.convert_to_tensor, found + changes), loss, metrics.accuracy()])
        return {"vector": tf.ensure_shape(vector, vector_spec(trained + averaged, 2).shape), "metric_sums": sums,
                "size": size_of(y, predicted)}

    def apply(vector):
        parts = unflatten(vector[:-2], trained + averaged)
        model.optimizer.apply(parts[:len(trained)], trained)
        return assign(averaged, [v.value + change for v, change in zip(averaged, parts[len(trained):])])

    def evaluate(y, weight, *values):
        x, predicted = forward(values, False)
        rows = tf.cast(tf.shape(y)[0], tf.float32)
        loss = model.compute_loss(x, y, predicted, per_step(weight, predicted), training=False)
        sums = {"loss": tf.cast(loss, tf.float32) * rows, "size": size_of(y, predicted),
                "metric_sums": metrics.sums(x, y, predicted, per_step(weight, predicted))}
        return sums | ({"accuracy": metrics.accuracy() * rows} if hits else {})

    def finish():
        model.optimizer.finalize_variable_values(trained)
        return assign([], [])

    def assign(variables, values):
        for variable, value in zip(variables, values):
            variable.assign(value)
        return {"done": tf.constant(0.0)}

    def set_state(texts):
        return assign(state, [tf.reshape(tf.io.parse_tensor(texts[i], v.value.dtype), v.shape) for i, v in enumerate(state)])

    weight = tf.TensorSpec([None], tf.float32, "millrace_weight")
    outputs = "amounts" if hits is None else (
        ("binary_" if "binary" in loss_name else "") + ("logits" if getattr(model.loss, "from_logits", False) else "probabilities"))
    functions = {
        "serving_default": (lambda *values: {"output": _at_least_float32(forward(values, False)[1])}, specs),
        "millrace_gradients_v2": (gradients, [label, weight, tf.TensorSpec([], tf.int64, "millrace_seed"), *specs]),
        "millrace_apply": (apply, [vector_spec(trained + averaged, 2)]),
        "millrace_evaluate": (evaluate, [label, weight, *specs]),
        "millrace_metrics": (metrics.results, [tf.TensorSpec([metrics.length()], tf.float64, "millrace_vector")]),
        "millrace_finish": (finish, []),
        "millrace_facts": (lambda: {"outputs": tf.constant(outputs)}, []),
        "millrace_weights": (lambda: {f"{i:06}": tf.cast(v, tf.float32) for i, v in enumerate(model.weights)}, []),
        "millrace_set_weights": (lambda vector: assign(model.weights, unflatten(vector, model.weights)),
                                 [vector_spec(model.weights)]),
        "millrace_state": (lambda: {"state": tf.stack([tf.io.serialize_tensor(v.value) for v in state])}, []),
        "millrace_set_state": (set_state, [tf.TensorSpec([len(state)], tf.string, "millrace_state")]),
    }
    signatures = {name: tf.function(function).get_concrete_function(*arguments)
                  for name, (function, arguments) in functions.items()}
    module = tf.Module()
    module.kept = [v.value for v in state] + [v for f in signatures.values() for v in f.variables]
    module.tables = [layer.lookup_table for layer in model._flatten_layers() if hasattr(layer, "lookup_table")]
    tf.saved_model.save(module, str(folder), signatures=signatures)


def _at_least_float32(output: Any) -> Any:
    return tf.cast(output, tf.float32) if output.dtype in (tf.float16, tf.bfloat16) else output


def _refuse_what_would_differ(model: Any) -> None:
    """Fails if Millrace would train the model otherwise than Keras' fit does."""
    for name in ("train_step", "test_step"):
        if getattr(getattr(model, name), "__func__", None) is not getattr(keras.Model, name):
            raise ValueError(f"the model has its own {name}, which Millrace would not call; "
                             "override compute_loss or compute_metrics in its place")
    if isinstance(model.optimizer, keras.optimizers.LossScaleOptimizer):
        raise ValueError("mixed_float16 precision needs a LossScaleOptimizer, whose skipped steps Millrace takes for "
                         "a failure; use mixed_bfloat16 or float32")


class _Metrics:
    """A model's compiled metrics, and an accuracy if its loss is for classes.

    Millrace adds up the metrics' variables over batches, replicas and workers, and asks for the results at the end.
    """

    def __init__(self, model: Any, hits: Any, from_logits: bool) -> None:
        self.model = model
        self.own = None if hits is None else keras.metrics.MeanMetricWrapper(
            lambda y, predicted: hits(y, tf.sigmoid(predicted) if from_logits else predicted))
        self.compiled: list[Any] = []
        self.variables: list[Any] = []

    def build(self, x: Any, label_shape: list[int], output: Any) -> None:
        """Makes the variables, and refuses a metric whose variables are not sums."""
        y = tf.zeros([1, *label_shape])
        self.model.compute_metrics(x, y, output)
        self.compiled = [m for m in self.model.metrics if m is not self.model._loss_tracker]
        self.variables = [v for m in self.compiled + ([self.own] if self.own else []) for v in m.variables]
        for metric in (inner for m in self.compiled for inner in getattr(m, "metrics", [m])):
            metric.reset_state()
            states = [[v.numpy() for v in metric.variables]]
            for _ in range(2):
                self.model.compute_metrics(x, y + 1, output)
                states.append([v.numpy() for v in metric.variables])
            if any(np.any(empty) or not np.allclose(twice, 2 * once, equal_nan=True) for empty, once, twice in zip(*states)):
                raise ValueError(f"the metric '{metric.name}' does not keep sums, so Millrace cannot add it up over "
                                 "batches and workers; compile the model without it")
        self.model.reset_metrics()

    def length(self) -> int:
        return sum(int(np.prod(v.shape)) for v in self.variables)

    def sums(self, x: Any, y: Any, predicted: Any, weights: Any) -> Any:
        """Returns the variables of one batch, as one vector."""
        for variable in self.variables:
            variable.assign(tf.zeros(variable.shape, variable.dtype))
        self.model.compute_metrics(x, y, predicted, weights)
        if self.own:
            self.own.update_state(y, predicted)
        flat = [tf.reshape(tf.cast(v.value, tf.float64), [-1]) for v in self.variables]
        return tf.concat([tf.zeros([0], tf.float64), *flat], 0)

    def accuracy(self) -> Any:
        return self.own.result() if self.own else tf.constant(0.0)

    def results(self, vector: Any) -> dict[str, Any]:
        start = 0
        for variable in self.variables:
            size = int(np.prod(variable.shape))
            variable.assign(tf.cast(tf.reshape(vector[start:start + size], variable.shape), variable.dtype))
            start += size
        named = ({"accuracy": self.own.result()} if self.own else {}) | self.model.get_metrics_result()
        results = {"loss": tf.constant(0.0)}
        for name, value in named.items():
            parts = tf.unstack(tf.reshape(value, [-1]))
            results |= {name if len(parts) == 1 else f"{name}_{i}": part for i, part in enumerate(parts)}
        return results


def load_weights(model, folder):
    """Gives `model` the weights in a folder that Millrace exported after training it."""
    trained = tf.saved_model.load(str(folder))
    weights = trained.signatures["millrace_weights"]()
    model.set_weights([weights[name].numpy() for name in sorted(weights)])
