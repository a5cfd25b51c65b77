"""Python TensorFlow's side of InteropTest: reads what Millrace wrote into DIR, and writes its answers."""

import json
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import Image, ImageOps

DIR = Path(sys.argv[1])
D = tf.data.Dataset
SPEC = {"f": tf.io.FixedLenFeature([2], tf.float32), "n": tf.io.FixedLenFeature([], tf.int64),
        "s": tf.io.FixedLenFeature([], tf.string)}


def plain(value):
    if isinstance(value, (tuple, list, D)):
        return [plain(part) for part in value]
    return value.to_list() if isinstance(value, tf.RaggedTensor) else value.numpy().tolist()


def operators():
    r = D.range(11)
    runs = r.map(lambda x: tf.fill([x * 3 % 5], x))
    return {name: plain(dataset) for name, dataset in {
        "zip": D.zip(r, D.range(3, 8)),
        "concatenate": r.concatenate(D.range(9, 0, -4)),
        "enumerate": r.skip(8).enumerate(5),
        "shard": r.repeat(2).shard(3, 1).take(6),
        "interleave": r.interleave(lambda x: D.range(x % 4), 3, 2),
        "unbatch": r.batch(4, drop_remainder=True).unbatch(),
        "rebatch": r.batch(4).rebatch(3),
        "paddedBatch": runs.padded_batch(4),
        "paddedTo": runs.padded_batch(4, 5, tf.constant(-1, tf.int64), drop_remainder=True),
        "raggedBatch": runs.ragged_batch(4),
        "bucket": runs.bucket_by_sequence_length(tf.size, [2, 4], [2, 3, 2]),
        "window": r.window(3, 2),
        "windowStrided": r.window(3, 1, 4),
        "windowDropped": r.window(2, 4, 3, drop_remainder=True),
        "groupByWindow": r.group_by_window(lambda x: -x % 3, lambda _, window: window.batch(3), 3),
        "scan": r.scan(np.int64(1), lambda state, x: (state + x, state + x)),
        "reduce": [r.reduce(np.int64(1), lambda state, x: 2 * state + x)],
        "takeWhile": r.take_while(lambda x: x % 5 != 4),
        "unique": r.map(lambda x: x * x % 7).unique(),
        "chooseStop": D.choose_from_datasets([r, D.range(2)], D.range(2).repeat(5)),
        "chooseOn": D.choose_from_datasets([r, D.range(2)], D.range(2).repeat(5), stop_on_empty_dataset=False),
        "sampleFrom": D.sample_from_datasets([D.range(3), r], [1.0, 0.0]),
        "cardinality": [r.window(3, 2).cardinality(), r.batch(4).repeat(3).shard(2, 1).cardinality()],
    }.items()}


def records():
    """Reads Millrace's records, and writes each again with TensorFlow's own encoder and writer."""
    rows = {}
    for kind in ("NONE", "GZIP", "ZLIB"):
        option = kind.replace("NONE", "")
        theirs = tf.data.TFRecordDataset(str(DIR / f"ours-{kind}"), option)
        rows[kind] = [[*plain(row["f"]), plain(row["n"]), row["s"].numpy().decode()]
                      for row in theirs.map(lambda record: tf.io.parse_single_example(record, SPEC))]
        with tf.io.TFRecordWriter(str(DIR / f"theirs-{kind}"), option) as writer:
            for record in theirs.as_numpy_iterator():
                writer.write(tf.train.Example.FromString(record).SerializeToString())
    return rows


def images():
    """Writes images of many kinds, each beside a PNG of the pixels that it should decode to."""
    noise = np.random.default_rng(0).integers(0, 256, (23, 37, 3), np.uint8)
    picture = Image.fromarray(noise)
    folder = DIR / "images"
    folder.mkdir()
    picture.save(folder / "lossless.webp", lossless=True)
    picture.save(folder / "plain.bmp")
    picture.save(folder / "palette.gif")
    picture.convert("P").save(folder / "palette.png", transparency=3)
    picture.save(folder / "progressive.jpg", progressive=True)
    picture.convert("CMYK").save(folder / "cmyk.jpg")
    picture.convert("L").save(folder / "grey.jpg")
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x112] = orientation
        picture.save(folder / f"turned{orientation}.jpg", exif=exif)
    for path in sorted(folder.iterdir()):
        if path.name == "cmyk.jpg":
            pixels = tf.io.decode_jpeg(path.read_bytes(), 3, dct_method="INTEGER_ACCURATE").numpy()
        else:
            pixels = np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB"))
        Image.fromarray(pixels).save(f"{path}.expected", "PNG")
    return {f"{height} {width} {antialias}": plain(tf.reshape(tf.image.resize(noise, [height, width], antialias=antialias), [-1]))
            for height, width in ((7, 9), (50, 11)) for antialias in (False, True)}


def saved_models():
    bundle = tf.saved_model.load(str(DIR / "fashion/saved_model"))
    spec = {"image": tf.io.FixedLenFeature([], tf.string), "label": tf.io.FixedLenFeature([], tf.int64)}
    test = tf.data.TFRecordDataset(sys.argv[2]).map(lambda record: tf.io.parse_single_example(record, spec))
    pixels, labels = next(iter(test.map(lambda row: (tf.io.decode_png(row["image"]), row["label"])).batch(10_000)))
    scores, = bundle.signatures["serving_default"](image=tf.cast(pixels, tf.float32) / 255).values()
    table = tf.saved_model.load(str(DIR / "table/saved_model"))
    raw = {"colour name": ["red", "blü", "never seen"], "size": [100_900.0] * 3, "age": [30.0, 30.0, np.nan]}
    classes = table.signatures["serving_default"](**{name: tf.constant(v) for name, v in raw.items()})["output"]
    return {"accuracy": float(np.mean(np.argmax(scores, 1) == labels)), "classes": np.argmax(classes, 1).tolist()}


def keras_steps():
    """Trains Keras from Millrace's initial weights, on the same batches."""
    given = json.loads((DIR / "steps.json").read_text())
    layers = tf.keras.layers
    model = tf.keras.Sequential([tf.keras.Input((8, 8, 2)), layers.Conv2D(3, 3, padding="same", activation="relu"),
                                 layers.MaxPooling2D(2), layers.Conv2D(4, 3, activation="tanh"),
                                 layers.GlobalAveragePooling2D(), layers.Dense(3, activation="softmax")])
    model.compile("adam", "sparse_categorical_crossentropy")
    model.set_weights([np.reshape(new, old.shape) for new, old in zip(given["weights"], model.get_weights())])
    model.fit(np.reshape(given["x"], (-1, 8, 8, 2)), np.array(given["y"]), batch_size=7, epochs=4, shuffle=False, verbose=0)
    return [weight.ravel().tolist() for weight in model.get_weights()]


answers = {part.__name__: part() for part in (operators, records, images, saved_models, keras_steps)}
(DIR / "answers.json").write_text(json.dumps(answers))
