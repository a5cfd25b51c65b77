"""Streams training data into NumPy, PyTorch and JAX. A child process runs the pipeline.

loader = millrace.load("gs://bucket/train", batch_size=256)
for batch in loader:
    ...
"""

import importlib
from types import ModuleType

from millrace._batch import Batch
from millrace._chat import Chat
from millrace._errors import DataError, EngineError
from millrace._load import from_java, load
from millrace._loader import Loader
from millrace._mapped import MappedLoader
from millrace._schema import Column, Schema
from millrace._statistics import Statistics
from millrace._steps import Image, Packing, Tokenizer, Tokens

__all__ = [
    "Batch",
    "Chat",
    "Column",
    "DataError",
    "EngineError",
    "Image",
    "Loader",
    "MappedLoader",
    "Packing",
    "Schema",
    "Statistics",
    "Tokenizer",
    "Tokens",
    "from_java",
    "load",
]


def __getattr__(name: str) -> ModuleType:
    """Imports `millrace.transformers` when it is first used, since that package is optional and slow to load."""
    if name == "transformers":
        return importlib.import_module("millrace.transformers")
    raise AttributeError(f"module 'millrace' has no attribute {name!r}")
