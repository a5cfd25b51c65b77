#!/usr/bin/env python3
"""Workloads shaped like real data, and their tf.data side in the fastest form found.

    shaped_peer.py make DIR         write the data (after tfdata_peer.py make DIR)
    shaped_peer.py run DIR NAME     print examples a second

clicks, clicks-gzip, clicks-csv   a click log: 13 numbers, 26 strings, a tenth missing
tokens                            16 to 511 token ids, padded to the longest of 64
augment                           random resized crop, flip and normalization of photographs
clicks-train                      Keras' fit on clicks-csv: hashed embeddings of 16, then Dense(128)
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tfdata_peer import AUTO, example, hand_tuned, int64, interleaved, np, rate, tf

SHARDS, ROWS = 8, 25_000
DENSE, WORDS = [f"i{n}" for n in range(13)], [f"c{n}" for n in range(26)]
LABEL = {"label": tf.io.FixedLenFeature([], tf.int64)}


def feature(cell: int | str) -> Any:
    if isinstance(cell, str):
        return tf.train.Feature(bytes_list=tf.train.BytesList(value=[cell.encode()]))
    return tf.train.Feature(float_list=tf.train.FloatList(value=[cell]))


def write_clicks(root: Path, shard: int, rng: Any) -> None:
    dense, words = rng.poisson(30, (ROWS, 13)), rng.zipf(1.3, (ROWS, 26)) * 2654435761 % 2**32
    gaps = rng.random((ROWS, 39)) < 0.1
    with (
        tf.io.TFRecordWriter(f"{root}/clicks/{shard}.tfrecord") as plain,
        tf.io.TFRecordWriter(f"{root}/clicks-gzip/{shard}.tfrecord", "GZIP") as packed,
        open(f"{root}/clicks-csv/{shard}.csv", "w") as table,
    ):
        print("label", *DENSE, *WORDS, sep=",", file=table)
        for i in range(ROWS):
            values: list[int | str] = [*map(int, dense[i]), *(f"x{word:08x}" for word in words[i])]
            cells = {name: cell for name, cell, gap in zip(DENSE + WORDS, values, gaps[i], strict=True) if not gap}
            record = example(label=int64(i % 2), **{name: feature(cell) for name, cell in cells.items()})
            plain.write(record)
            packed.write(record)
            print(i % 2, *(cells.get(name, "") for name in DENSE + WORDS), sep=",", file=table)


def write_tokens(root: Path, shard: int, rng: Any) -> None:
    with tf.io.TFRecordWriter(f"{root}/tokens/{shard}.tfrecord") as out:
        for i in range(ROWS):
            ids = tf.train.Int64List(value=(rng.zipf(1.2, rng.integers(16, 512)) % 50_000).tolist())
            out.write(example(label=int64(i % 2), ids=tf.train.Feature(int64_list=ids)))


def make(root: Path) -> None:
    rng = np.random.default_rng(1)
    for name in ("clicks", "clicks-gzip", "clicks-csv", "tokens"):
        (root / name).mkdir(parents=True, exist_ok=True)
    for shard in range(SHARDS):
        write_clicks(root, shard, rng)
        write_tokens(root, shard, rng)


def reader(compression: str = "") -> Callable[[Any], Any]:
    return lambda file: tf.data.TFRecordDataset(file, compression, buffer_size=1 << 20)


def clicks(folder: Path, compression: str) -> Any:
    numbers = {name: tf.io.FixedLenFeature([], tf.float32, 0.0) for name in DENSE}
    words = {name: tf.io.FixedLenFeature([], tf.string, "") for name in WORDS}
    spec = LABEL | numbers | words
    return hand_tuned(folder / "*", reader(compression), lambda batch: tf.io.parse_example(batch, spec), 10_000, 1024)


def clicks_csv(root: Path) -> Any:
    return hand_tuned(
        root / "clicks-csv/*",
        lambda file: tf.data.TextLineDataset(file).skip(1),
        lambda lines: tuple(tf.io.decode_csv(lines, [0] + [0.0] * 13 + [""] * 26)),
        10_000,
        1024,
    )


def tokens(root: Path) -> Any:
    spec = LABEL | {"ids": tf.io.FixedLenSequenceFeature([], tf.int64, allow_missing=True)}
    batches = interleaved(root / "tokens/*", reader()).shuffle(10_000).batch(64)
    return batches.map(lambda batch: tf.io.parse_example(batch, spec), AUTO)


def crop_flip_normalize(record: Any) -> tuple[Any, Any]:
    parsed = tf.io.parse_single_example(record, LABEL | {"image": tf.io.FixedLenFeature([], tf.string)})
    at, size, _ = tf.image.sample_distorted_bounding_box(
        tf.image.extract_jpeg_shape(parsed["image"]),
        tf.zeros([0, 0, 4]),
        min_object_covered=0,
        area_range=[0.08, 1],
        aspect_ratio_range=[0.75, 1.33],
        use_image_if_no_bounding_boxes=True,
    )
    crop = tf.image.decode_and_crop_jpeg(parsed["image"], tf.stack([at[0], at[1], size[0], size[1]]), channels=3)
    image = tf.image.resize(tf.image.random_flip_left_right(crop), [224, 224])
    return (image - [123.7, 116.3, 103.5]) / [58.4, 57.1, 57.4], parsed["label"]


def augment(root: Path) -> Any:
    records = interleaved(root / "images/*.tfrecord", tf.data.TFRecordDataset).shuffle(1000)
    return records.map(crop_flip_normalize, AUTO, False).batch(32)


PIPELINES: dict[str, Callable[[Path], Any]] = {
    "clicks": lambda root: clicks(root / "clicks", ""),
    "clicks-gzip": lambda root: clicks(root / "clicks-gzip", "GZIP"),
    "clicks-csv": clicks_csv,
    "tokens": tokens,
    "augment": augment,
}


def keras_rate(root: Path) -> float:
    """Returns the rate of the second epoch of Keras' fit."""
    keras, buckets = tf.keras, 2048

    def encode(label: Any, *cells: Any) -> Any:
        ids = [tf.strings.to_hash_bucket_fast(c, buckets) + n * buckets for n, c in enumerate(cells[13:])]
        return (tf.stack(cells[:13], 1) / 30, tf.stack(ids, 1)), label

    numbers, ids = keras.Input((13,)), keras.Input((26,), dtype="int64")
    words = keras.layers.Flatten()(keras.layers.Embedding(26 * buckets, 16)(ids))
    hidden = keras.layers.Dense(128, "relu")(keras.layers.Concatenate()([numbers, words]))
    model = keras.Model((numbers, ids), keras.layers.Dense(2, "softmax")(hidden))
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    batches = clicks_csv(root).map(encode).prefetch(AUTO)
    model.fit(batches, verbose=0)
    start = time.perf_counter()
    model.fit(batches, verbose=0)
    return SHARDS * ROWS / (time.perf_counter() - start)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["make", folder]:
            make(Path(folder))
        case ["run", folder, "clicks-train"]:
            print(round(keras_rate(Path(folder))))
        case ["run", folder, workload] if workload in PIPELINES:
            print(round(rate(PIPELINES[workload](Path(folder)), 3)))
        case _:
            sys.exit(__doc__)
