"""Exports a Keras 3 model so that Millrace can train it, and loads the trained weights back.

    model.compile("adam", "sparse_categorical_crossentropy")
    millrace_keras.export(model, "my_model")
    # millrace train DATA --model my_model --out run
    millrace_keras.load_weights(model, "run/saved_model")

It needs the TensorFlow backend. The model has one output, and any layers, loss and optimizer.
"""

import keras
import numpy as np
import tensorflow as tf


def export(model, folder, inputs=None, label_shape=None):
    """Writes a compiled model, with its present weights and optimizer, as a SavedModel.

    inputs: a dict from feature name to tf.TensorSpec, with None for the batch. By default they are
      the model's own inputs, by their names. A subclassed model needs it; with several entries, that
      model is called with the dict.
    label_shape: the shape of one label. By default () for a sparse loss, and else the output's.
    """
    if getattr(model, "optimizer", None) is None:
        raise ValueError("compile the model, with an optimizer and a loss, before exporting it")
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

    _, output = forward([tf.zeros([size or 1 for size in spec.shape], spec.dtype) for spec in specs], False)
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
    averaged = [v for v in model.non_trainable_variables if "float" in v.dtype]
    state = model.variables + model.optimizer.variables

    def flatten(tensors):
        return tf.concat([tf.reshape(tf.cast(t, tf.float32), [-1]) for t in tensors], 0)

    def unflatten(vector, variables):
        parts = tf.split(vector, [int(np.prod(v.shape)) for v in variables])
        return [tf.cast(tf.reshape(part, v.shape), v.dtype) for part, v in zip(parts, variables)]

    def vector_spec(variables, more=0):
        return tf.TensorSpec([sum(int(np.prod(v.shape)) for v in variables) + more], tf.float32, "millrace_vector")

    def accuracy(y, predicted):
        if hits is None:
            return tf.constant(0.0)
        return tf.reduce_mean(tf.cast(hits(y, tf.sigmoid(predicted) if from_logits else predicted), tf.float32))

    def gradients(y, weight, seed, *values):
        for index, variable in enumerate(seeds):
            variable.assign(tf.cast(tf.stack([seed + index, 0]), variable.dtype))
        with tf.GradientTape() as tape:
            x, predicted = forward(values, True)
            weights = tf.reshape(weight, [-1] + [1] * max(0, len(predicted.shape) - 2))
            loss = model.compute_loss(x, y, predicted, weights, training=True)
            scaled = model.optimizer.scale_loss(loss)
        found = tape.gradient(scaled, trained, unconnected_gradients="zero")
        vector = flatten([*map(tf.convert_to_tensor, found + averaged), loss, accuracy(y, predicted)])
        return {"vector": tf.ensure_shape(vector, vector_spec(trained + averaged, 2).shape)}

    def apply(vector):
        parts = unflatten(vector[:-2], trained + averaged)
        model.optimizer.apply(parts[:len(trained)], trained)
        return assign(averaged, parts[len(trained):])

    def evaluate(y, *values):
        x, predicted = forward(values, False)
        rows = tf.cast(tf.shape(y)[0], tf.float32)
        sums = {"loss": model.compute_loss(x, y, predicted, training=False) * rows}
        return sums | ({"accuracy": accuracy(y, predicted) * rows} if hits else {})

    def assign(variables, values):
        for variable, value in zip(variables, values):
            variable.assign(value)
        return {"done": tf.constant(0.0)}

    def set_state(texts):
        return assign(state, [tf.reshape(tf.io.parse_tensor(texts[i], v.value.dtype), v.shape) for i, v in enumerate(state)])

    functions = {
        "serving_default": (lambda *values: {"output": forward(values, False)[1]}, specs),
        "millrace_gradients_v1": (gradients, [label, tf.TensorSpec([None], tf.float32, "millrace_weight"),
                                              tf.TensorSpec([], tf.int64, "millrace_seed"), *specs]),
        "millrace_apply": (apply, [vector_spec(trained + averaged, 2)]),
        "millrace_evaluate": (evaluate, [label, *specs]),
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


def load_weights(model, folder):
    """Gives `model` the weights in a folder that Millrace exported after training it."""
    trained = tf.saved_model.load(str(folder))
    weights = trained.signatures["millrace_weights"]()
    model.set_weights([weights[name].numpy() for name in sorted(weights)])
