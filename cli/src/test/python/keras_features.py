"""Keras' side of KerasFeaturesTest: exports a model for each feature, and prints what Keras' own fit gives."""

import json
import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parents[4] / "python"))
import millrace_keras  # noqa: E402

FOLDER = Path(sys.argv[1])
RANDOM = np.random.default_rng(1)
ROWS = 35
LENGTHS = RANDOM.integers(1, 7, ROWS)
DATA = {
    "x": RANDOM.normal(size=(ROWS, 6)).astype("float32"),
    "words": (RANDOM.integers(1, 20, (ROWS, 6)) * (np.arange(6) < LENGTHS[:, None])).astype("float32"),
    "classes": RANDOM.integers(0, 3, ROWS).astype("float32"),
    "flags": RANDOM.integers(0, 2, (ROWS, 1)).astype("float32"),
    "tags": RANDOM.integers(0, 3, (ROWS, 6)).astype("float32"),
    "amounts": 2 * RANDOM.normal(size=(ROWS, 1)).astype("float32"),
    "w": RANDOM.uniform(0, 3, ROWS).astype("float32"),
}
DATA["hot"] = np.eye(3, dtype="float32")[DATA["classes"].astype(int)]
SPARSE = "sparse_categorical_crossentropy"


def stack(name, body, optimizer, loss, **options):
    model = keras.Sequential([keras.Input((6,), name=name), *body])
    model.compile(optimizer, loss, **options)
    return model


def fit(model, x, y, weighted=False):
    before = [{"shape": w.shape, "values": w.ravel().tolist()} for w in model.get_weights()]
    weights = DATA["w"] if weighted else None
    options = {"batch_size": 7, "epochs": 2, "shuffle": False, "verbose": 0, "sample_weight": weights}
    history = model.fit(DATA[x], DATA[y], validation_data=(DATA[x], DATA[y], weights), **options).history
    after = [w.ravel().tolist() for w in model.get_weights()]
    return {"x": x, "y": y, "weighted": weighted, "history": history, "before": before, "after": after}


def exported(name, model, x, y, weighted=False):
    millrace_keras.export(model, FOLDER / name)
    return fit(model, x, y, weighted)


def refusal(model):
    try:
        millrace_keras.export(model, FOLDER / "refused")
    except ValueError as error:
        return str(error)
    return ""


class OwnStep(keras.Sequential):
    def train_step(self, data):
        return super().train_step(data)


class Largest(keras.metrics.Metric):
    def __init__(self):
        super().__init__(name="largest")
        self.value = self.add_variable((), "zeros")

    def update_state(self, y_true, y_pred, sample_weight=None):
        self.value.assign(tf.maximum(self.value, tf.reduce_max(y_true)))

    def result(self):
        return self.value


def sgd(**options):
    return keras.optimizers.SGD(0.1, **options)


def bridged():
    metrics = [keras.metrics.AUC(name="auc"), keras.metrics.Precision(name="precision"), "mae"]
    sigmoid = stack("x", [layers.Dense(1, "sigmoid")], sgd(), "binary_crossentropy", metrics=metrics)
    weighted = stack("x", [layers.Dense(3, "softmax")], sgd(), SPARSE, weighted_metrics=["accuracy"])
    tagger = [layers.Embedding(20, 3, mask_zero=True), layers.GRU(4, return_sequences=True), layers.Dense(3, "softmax")]
    frozen = [layers.Dense(5, trainable=False), layers.BatchNormalization(trainable=False), layers.Dense(3, "softmax")]
    averaged = stack("x", [layers.Dense(3, "softmax")], sgd(use_ema=True, ema_momentum=0.8), SPARSE)
    halves = [layers.Dense(4, dtype="mixed_bfloat16"), layers.Dense(3, "softmax", dtype="float32")]
    cudnn = [layers.Embedding(20, 3), layers.LSTM(4, use_cudnn=True), layers.Dense(3, "softmax")]
    recurrent = stack("words", cudnn, sgd(), SPARSE)
    millrace_keras.export(recurrent, FOLDER / "cudnn")
    cudnn[1].use_cudnn = False
    return {
        "metrics": exported("metrics", sigmoid, "x", "flags"),
        "weighted": exported("weighted", weighted, "x", "classes", weighted=True),
        "masked": exported("masked", stack("words", tagger, sgd(), SPARSE, metrics=["accuracy"]), "words", "tags"),
        "frozen": exported("frozen", stack("x", frozen, sgd(), SPARSE), "x", "classes"),
        "averaged": exported("averaged", averaged, "x", "classes"),
        "bfloat16": exported("bfloat16", stack("x", halves, sgd(), SPARSE), "x", "classes"),
        "cudnn": fit(recurrent, "words", "classes"),
    }


def layered():
    pooled = [layers.Embedding(20, 3, mask_zero=True), layers.GlobalAveragePooling1D(), layers.Dense(3, "softmax")]
    one_hot = stack("x", [layers.Dense(3, "softmax")], sgd(), "categorical_crossentropy", metrics=["accuracy"])
    return {
        "mae": fit(stack("x", [layers.Dense(1)], sgd(), "mae", metrics=["mae"]), "x", "amounts", weighted=True),
        "huber": fit(stack("x", [layers.Dense(1)], sgd(), "huber", metrics=["mae"]), "x", "amounts"),
        "one-hot": fit(one_hot, "x", "hot"),
        "pooled": fit(stack("words", pooled, sgd(), SPARSE, metrics=["accuracy"]), "words", "classes"),
    }


def refusals():
    own = OwnStep([keras.Input((6,), name="x"), layers.Dense(1)])
    own.compile("sgd", "mse")
    scaled = stack("x", [layers.Dense(1, dtype="mixed_float16")], keras.optimizers.LossScaleOptimizer(sgd()), "mse")
    largest = stack("x", [layers.Dense(1)], "sgd", "mse", metrics=[Largest()])
    return {"train_step": refusal(own), "mixed_float16": refusal(scaled), "largest": refusal(largest)}


def export_text_model():
    words = layers.TextVectorization(vocabulary=["good", "bad", "film"], output_mode="multi_hot")
    model = keras.Sequential([keras.Input((), dtype="string", name="input"), words, layers.Dense(1)])
    model.compile(keras.optimizers.Adam(0.1), keras.losses.BinaryCrossentropy(from_logits=True))
    millrace_keras.export(model, FOLDER / "text")


keras.utils.set_random_seed(1)
export_text_model()
data = {name: {"shape": values.shape, "values": values.ravel().tolist()} for name, values in DATA.items()}
(FOLDER / "keras.json").write_text(json.dumps({"data": data, "runs": bridged() | layered(), "refusals": refusals()}))
