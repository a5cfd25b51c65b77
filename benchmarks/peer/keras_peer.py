#!/usr/bin/env python3
"""Keras' side of the training benchmarks.

    keras_peer.py fit DIR          train the mlp on the shards in DIR, on the plain tf.data pipeline
    keras_peer.py convolution      print the examples a second of a convolution step
    keras_peer.py score DIR MODEL  print a SavedModel's accuracy on the test shards in DIR
"""

import os
import statistics
import sys
import time

os.environ.setdefault("NO_GCE_CHECK", "true")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")

import numpy as np
import tensorflow as tf

AUTO = tf.data.AUTOTUNE
layers = tf.keras.layers


def rows(pattern):
    spec = {"image": tf.io.FixedLenFeature([], tf.string), "label": tf.io.FixedLenFeature([], tf.int64)}

    def parse(record):
        row = tf.io.parse_single_example(record, spec)
        return tf.cast(tf.ensure_shape(tf.io.decode_png(row["image"], 1), [28, 28, 1]), tf.float32) / 255, row["label"]

    return tf.data.Dataset.list_files(pattern).interleave(tf.data.TFRecordDataset, num_parallel_calls=AUTO).map(parse, AUTO)


def fit(folder):
    model = tf.keras.Sequential([layers.Flatten(), layers.Dense(128, "relu"), layers.Dense(10, "softmax")])
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(rows(f"{folder}/train-*").shuffle(10_000).batch(128).prefetch(AUTO), epochs=5, verbose=0)


def convolution():
    model = tf.keras.Sequential([layers.Conv2D(32, 3, activation="relu"), layers.GlobalAveragePooling2D(), layers.Dense(10)])
    model.compile("adam", tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    batch = np.random.default_rng(0).random((32, 224, 224, 3), np.float32), np.zeros(32, np.int64)
    batches = tf.data.Dataset.from_tensors(batch).repeat(16)

    def rate():
        start = time.perf_counter()
        model.fit(batches, verbose=0)
        return 16 * 32 / (time.perf_counter() - start)

    rate()
    print(statistics.median(rate() for _ in range(3)))


def score(folder, model):
    bundle = tf.saved_model.load(model)
    images, labels = next(iter(rows(f"{folder}/test-*").batch(10_000)))
    print(np.mean(np.argmax(bundle.signatures["serving_default"](image=images)["output"], 1) == labels))


{"fit": fit, "convolution": convolution, "score": score}[sys.argv[1]](*sys.argv[2:])
