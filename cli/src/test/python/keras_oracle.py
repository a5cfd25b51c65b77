"""Keras' side of KerasTest: `before DIR` trains and exports models, and `after DIR` loads what Millrace trained."""

import json
import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers, optimizers
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parents[4] / "python"))
import millrace_keras

DIR = Path(sys.argv[2])
RANDOM = np.random.default_rng(1)
Y = RANDOM.integers(0, 3, 35)
NUMBERS = RANDOM.normal(size=(35, 6)).astype("float32")
# No word comes twice in a batch: on TensorFlow, Keras squares and clips its gradients before it adds them up.
WORDS = np.concatenate([RANDOM.permutation(50)[:42] for _ in range(5)]).reshape(35, 6)


def stack(*body):
    return keras.Sequential([keras.Input((6,), name="x"), *body, layers.Dense(3, "softmax")])


def recurrent():
    words, numbers = keras.Input((6,), dtype="int32", name="words"), keras.Input((6,), name="x")
    joined = layers.Concatenate()([layers.LSTM(4)(layers.Embedding(50, 3)(words)), layers.LayerNormalization()(numbers)])
    model = keras.Model({"words": words, "x": numbers}, layers.Dense(3, "softmax", kernel_regularizer="l2")(joined))
    model.compile(optimizers.RMSprop(0.01), "sparse_categorical_crossentropy")
    return model


def flat(model):
    return [weight.ravel().tolist() for weight in model.get_weights()]


def twenty_steps(model, x, optimizer=None, **options):
    if optimizer:
        model.compile(optimizer, "sparse_categorical_crossentropy")
    before = [{"shape": weight.shape, "values": weight.ravel().tolist()} for weight in model.get_weights()]
    model.fit(x, Y, batch_size=7, epochs=4, shuffle=False, verbose=0, **options)
    return {"before": before, "after": flat(model)}


def before():
    own = recurrent()
    millrace_keras.export(own, DIR / "recurrent")
    pictures = keras.Sequential([keras.Input((14, 14, 1)), layers.Conv2D(8, 3), layers.BatchNormalization(momentum=0.8),
                                 layers.Dropout(0.1), layers.Flatten(), layers.Dense(10)])
    pictures.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    millrace_keras.export(pictures, DIR / "pictures")
    schedules = optimizers.schedules
    return {
        "x": NUMBERS.ravel().tolist(), "words": WORDS.ravel().tolist(), "y": Y.tolist(),
        "recurrent": twenty_steps(own, {"words": WORDS, "x": NUMBERS}),
        "dense": twenty_steps(stack(layers.Dense(5, "relu")), NUMBERS, optimizers.Adam()),
        "normalised": twenty_steps(stack(layers.Dense(5, "tanh"), layers.BatchNormalization(), layers.Activation("relu")), NUMBERS,
                                   optimizers.SGD(schedules.ExponentialDecay(0.1, 5, 0.5), 0.9, global_clipnorm=0.5),
                                   class_weight={0: 3.0, 1: 1.0, 2: 0.5}),
        "embedded": twenty_steps(stack(layers.Embedding(50, 4), layers.GlobalAveragePooling1D()), WORDS,
                                 optimizers.AdamW(schedules.CosineDecay(0.0, 15, warmup_target=0.01, warmup_steps=3), 0.1, clipvalue=0.02)),
    }


def after():
    model = recurrent()
    millrace_keras.load_weights(model, DIR / "trained")
    trained = tf.saved_model.load(str(DIR / "trained"))
    served = trained.signatures["serving_default"](words=tf.constant(WORDS, tf.int32), x=tf.constant(NUMBERS))["output"]
    logs = {part: EventAccumulator(str(DIR / "logs" / part)).Reload() for part in ("train", "validation")}
    losses = {part: [[event.step, event.value] for event in log.Scalars("epoch_loss")] for part, log in logs.items()}
    return {"losses": losses, "weights": flat(model), "served": served.numpy().ravel().tolist()}


(DIR / f"{sys.argv[1]}.json").write_text(json.dumps({"before": before, "after": after}[sys.argv[1]]()))
