#!/usr/bin/env python3
"""Writes Fashion-MNIST as TFRecord shards (`image` as PNG, `label`), with Python TensorFlow.

    make_fashion_mnist.py DIR [TRAIN_COUNT TEST_COUNT]

The images come from Debian's dataset-fashion-mnist. data/fashion-mnist holds the first 4000 and 1000.
"""

import gzip
import os
import sys
from pathlib import Path

os.environ.setdefault("NO_GCE_CHECK", "true")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import numpy as np
import tensorflow as tf

SOURCE = Path("/usr/share/datasets/fashion-mnist")


def load(part):
    def read(name, header):
        return np.frombuffer(gzip.decompress((SOURCE / f"{part}-{name}-ubyte.gz").read_bytes())[header:], np.uint8)

    return read("images-idx3", 16).reshape(-1, 28, 28, 1), read("labels-idx1", 8)


def write(folder, name, part, count, shards):
    images, labels = (array[:count] for array in load(part))
    pngs = tf.io.encode_png(images, compression=9).numpy()
    for shard in range(shards):
        with tf.io.TFRecordWriter(str(folder / f"{name}-{shard:05d}-of-{shards:05d}.tfrecord")) as writer:
            for png, label in zip(pngs[shard::shards], labels[shard::shards]):
                example = tf.train.Example()
                example.features.feature["image"].bytes_list.value.append(png)
                example.features.feature["label"].int64_list.value.append(label)
                writer.write(example.SerializeToString(deterministic=True))


def main(folder, train="60000", test="10000"):
    Path(folder).mkdir(parents=True, exist_ok=True)
    write(Path(folder), "train", "train", int(train), 4)
    write(Path(folder), "test", "t10k", int(test), 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
