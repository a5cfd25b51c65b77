"""Fits a logistic regression with JAX, on Parquet files that have a list `features` and a `label` of 0 or 1.

python jax_parquet.py TABLE
"""

import sys
from functools import partial

import jax
import jax.numpy as jnp

import millrace

load = partial(millrace.load, sys.argv[1], batch_size=256, columns=["features", "label"], validation_split=0.1)
# A short last batch would make JAX compile the step again.
training, validation = load(drop_last=True), load(split="validation", shuffle=False)


def logits(weights: jax.Array, features: jax.Array) -> jax.Array:
    return features @ weights[1:] + weights[0]


def loss(weights: jax.Array, features: jax.Array, labels: jax.Array) -> jax.Array:
    scores = logits(weights, features)
    return jnp.mean(jax.nn.softplus(scores) - labels * scores)


gradient = jax.jit(jax.grad(loss))
weights = jnp.zeros(1 + next(iter(validation))["features"].shape[1])
for epoch in range(3):
    for batch in training:
        weights -= 0.5 * gradient(weights, batch["features"], batch["label"])
    right = jnp.concatenate([(logits(weights, batch["features"]) > 0) == batch["label"] for batch in validation])
    print(f"epoch {epoch + 1}: accuracy {right.mean():.3f}")
