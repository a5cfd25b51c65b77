"""Hugging Face's `Trainer`, for Millrace's loaders.

trainer = millrace.transformers.Trainer(model, args, train_dataset=millrace.load("corpus", 256, ...))
"""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import transformers
from accelerate.utils import recursively_apply
from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR, get_last_checkpoint

from millrace._batch import Batch
from millrace._loader import Loader
from millrace._mapped import MappedLoader
from millrace._mapped_torch import MappedTorchLoader
from millrace._torch import TensorView

__all__ = ["Trainer"]

_STATE_FILE = "millrace_loader.json"
_IGNORED_LABEL = -100


def _loader_of(data: Any) -> Loader | MappedLoader | None:
    if isinstance(data, TensorView):
        return data.mapped if isinstance(data, MappedTorchLoader) else data.loader
    return data if isinstance(data, Loader | MappedLoader) else None


def _batch_size(loader: Loader | MappedLoader | None) -> int | None:
    """Returns None where the rows in a batch vary, and for a data set of another kind."""
    own = loader.loader if isinstance(loader, MappedLoader) else loader
    return own._settings.options.get("batch_size") if own and not own._settings.options.get("tokens") else None


def _rows(batch: Batch) -> int:
    return len(next(iter(batch.values())))


def _as_batch(batch: Any) -> Batch:
    if not hasattr(batch, "global_rows"):
        raise TypeError(f"the trainer takes batches that are dicts, but the loader has given a {type(batch).__name__}")
    return batch if isinstance(batch, Batch) else Batch._of(batch, batch, {})


def _for_language_model(batch: Batch) -> dict[str, Any]:
    """Gives tokens the name that models know, pads them, and keeps packed documents apart."""
    columns = {"input_ids" if name == "tokens" and "input_ids" not in batch else name: batch[name] for name in batch}
    if "segment_ids" in columns and "position_ids" not in columns and "input_ids" in columns:
        segments = columns["segment_ids"]
        places = torch.arange(segments.shape[1], device=segments.device).expand_as(segments)
        begins = segments != segments.roll(1, 1)
        columns["position_ids"] = places - (places * begins).cummax(1).values
        ignored = (columns["position_ids"] == 0) | (segments == 0)
        columns["labels"] = columns.get("labels", columns["input_ids"]).long().masked_fill(ignored, _IGNORED_LABEL)
    if "segment_ids" in columns:
        columns.pop("attention_mask", None)  # With one, a model does not look for documents.
    elif isinstance(rows := columns.get("input_ids"), list):
        columns.setdefault("attention_mask", list(map(torch.ones_like, rows)))
        for name, fill in (("input_ids", 0), ("attention_mask", 0), ("labels", _IGNORED_LABEL)):
            if isinstance(columns.get(name), list):
                columns[name] = torch.nn.utils.rnn.pad_sequence(columns[name], batch_first=True, padding_value=fill)
    return columns


class _StandIn(Batch):
    """An earlier row in place of an empty share, on which no model runs. It counts for nothing."""


class _Feed:
    """Stands where the trainer has a DataLoader."""

    def __init__(self, loader: Loader | MappedLoader, trainer: "Trainer", evaluates: bool) -> None:
        self.loader = trainer._collating(loader) if isinstance(loader, MappedLoader) else loader
        self._is_collated = isinstance(loader, MappedLoader)
        self.skipped = 0
        self.rows: int | None = None
        """How many the ranks had together in the latest pass, once that has ended."""

        self._trainer = trainer
        self._evaluates = evaluates
        self._own_rows = 0
        self._earlier: Batch | None = None

    def __len__(self) -> int:
        return len(self.loader)

    def set_epoch(self, epoch: int) -> None:
        self.loader.set_epoch(epoch)

    def __iter__(self) -> Iterator[Batch]:
        skipped, self.skipped, rows = self.skipped, 0, 0
        if self._evaluates:
            self.loader.set_epoch(0)
        # A collator of the user's takes rows on the CPU.
        on_gpu = self._trainer.args.device.type == "cuda" and (self._is_collated or not self._trainer._has_collator())
        for given in itertools.islice(self.loader.torch(self._trainer.args.device if on_gpu else "cpu"), skipped, None):
            batch = _as_batch(given)
            self._own_rows, rows = _rows(batch), rows + batch.global_rows
            if self._evaluates:
                self._trainer.gather_function = self._gather
            if self._own_rows:
                self._earlier = batch
                yield self._trainer._model_inputs(batch, Batch, self._is_collated)
            else:
                yield self._stand_in(batch)
        self.rows = rows

    def _stand_in(self, empty: Batch) -> Batch:
        # A run may resume at this very step, so the first rank's first row serves where there is no earlier one.
        earlier = self._earlier or _as_batch(next(iter(self.loader._on_first_rank().torch())))
        first = earlier._map(lambda _, column: column[:1])
        inputs = self._trainer._model_inputs(Batch._of(first, empty, first.lengths), _StandIn, self._is_collated)
        if self._trainer.model_accepts_loss_kwargs and "labels" in inputs and inputs["labels"].ndim > 1:
            inputs["labels"] = torch.full_like(inputs["labels"], _IGNORED_LABEL)  # The trainer counts these.
        return inputs

    def _gather(self, outputs: Any) -> Any:
        """Joins the ranks' outputs. The trainer's own way takes all shares to be of one size."""
        accelerator, own = self._trainer.accelerator, self._own_rows
        counts = accelerator.gather(torch.tensor([own], device=accelerator.device)).tolist()

        def joined(tensor: Any) -> Any:
            padded = tensor.new_zeros(max(counts), *tensor.shape[1:])
            # The loss comes repeated, as often as the trainer supposes that there are rows.
            padded[:own] = tensor if len(tensor) == own else tensor[:1]
            shares = accelerator.gather(padded).split(max(counts))
            return torch.cat([share[:count] for share, count in zip(shares, counts, strict=True)])

        return recursively_apply(joined, outputs)


class _StateSaver(transformers.TrainerCallback):  # type: ignore[misc]
    def __init__(self, loader: Loader | MappedLoader) -> None:
        self._loader = loader

    def on_save(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        folder = Path(args.output_dir, f"{PREFIX_CHECKPOINT_DIR}-{state.global_step}")
        if args.should_save and folder.is_dir():
            unfinished = folder / f"{_STATE_FILE}.new"
            unfinished.write_text(json.dumps(self._loader.state_dict()))
            unfinished.replace(folder / _STATE_FILE)


class Trainer(transformers.Trainer):  # type: ignore[misc]
    """Takes loaders as its data sets, and keeps the training loader's position in its checkpoints.

    The loader's `batch_size` is that of all ranks together, and stands in for `per_device_train_batch_size`.
    """

    def get_train_dataloader(self) -> Any:
        loader = _loader_of(self.train_dataset)
        return _Feed(loader, self, evaluates=False) if loader else super().get_train_dataloader()

    def get_eval_dataloader(self, eval_dataset: Any = None) -> Any:
        data = self.eval_dataset if eval_dataset is None else eval_dataset
        loader = _loader_of(self.eval_dataset[data] if isinstance(data, str) else data)
        return _Feed(loader, self, evaluates=True) if loader else super().get_eval_dataloader(eval_dataset)

    def get_test_dataloader(self, test_dataset: Any) -> Any:
        loader = _loader_of(test_dataset)
        return _Feed(loader, self, evaluates=True) if loader else super().get_test_dataloader(test_dataset)

    def num_examples(self, dataloader: Any) -> Any:
        """Before a pass has ended, its last batch counts as full."""
        if not isinstance(dataloader, _Feed):
            return super().num_examples(dataloader)
        return dataloader.rows or len(dataloader) * (_batch_size(dataloader.loader) or self.args.train_batch_size)

    def get_total_train_batch_size(self, args: Any) -> Any:
        size = _batch_size(_loader_of(self.train_dataset))
        return size * args.gradient_accumulation_steps if size else super().get_total_train_batch_size(args)

    def _has_collator(self) -> bool:
        return self.data_collator is not transformers.default_data_collator

    def _taken_by_model(self) -> set[str] | None:
        if not self.args.remove_unused_columns:
            return None
        self._set_signature_columns_if_needed()
        return set(self._signature_columns)

    def _collating(self, loader: MappedLoader) -> MappedLoader:
        """Runs the trainer's collator in the workers, unless the loader makes its batches in its own way."""
        functions = loader._functions
        if functions.collate or functions.batch_maps or (functions.fills and not self._has_collator()):
            return loader
        collator, taken = self.data_collator, self._taken_by_model()

        def data_collator(rows: list[Any]) -> Any:
            return dict(collator([{name: row[name] for name in row if taken is None or name in taken} for row in rows]))

        return loader.collate(data_collator)

    def _model_inputs(self, batch: Batch, kind: type[Batch], is_collated: bool) -> Batch:
        """Leaves out the columns that the model does not take, and applies a collator of the user's to the rows."""
        taken = self._taken_by_model()
        is_own = is_collated or batch.global_tokens is None or self._has_collator()
        named = batch if is_own else _for_language_model(batch)
        columns = {name: column for name, column in named.items() if taken is None or name in taken}
        if self._has_collator() and not is_collated:
            rows = [{name: column[row] for name, column in columns.items()} for row in range(_rows(batch))]
            for name in batch.lengths.keys() & columns.keys():
                for row, length in zip(rows, batch.lengths[name], strict=True):
                    row[name] = row[name][:length]
            columns = dict(self.data_collator(rows))
        elif "label" in columns and "labels" not in columns:
            columns["labels"] = columns.pop("label")
        if "segment_ids" in batch and "position_ids" in columns:
            columns["use_cache"] = False  # With a cache, a model takes a row for one document.
        return kind._of(columns, batch, batch.lengths)

    def compute_loss(self, model: Any, inputs: Any, return_outputs: bool = False, **more: Any) -> Any:
        """DDP averages the ranks' means. Where their shares differ in size, this gives the global batch's mean."""
        weight = 1.0
        counts_tokens = more.get("num_items_in_batch") is not None and self.args.average_tokens_across_devices
        if isinstance(inputs, _StandIn):
            weight = 0.0
        elif isinstance(inputs, Batch) and model.training and not counts_tokens:
            ranks = getattr(_loader_of(self.train_dataset), "world_size", self.args.world_size)
            weight = _rows(inputs) * ranks / inputs.global_rows
        result = super().compute_loss(model, inputs, return_outputs=return_outputs, **more)
        return (result[0] * weight, *result[1:]) if return_outputs else result * weight

    def train(self, resume_from_checkpoint: Any = None, *rest: Any, **more: Any) -> Any:
        loader = _loader_of(self.train_dataset)
        if loader is None:
            return super().train(resume_from_checkpoint, *rest, **more)
        folder = get_last_checkpoint(self.args.output_dir) if resume_from_checkpoint is True else resume_from_checkpoint
        stored = Path(folder, _STATE_FILE) if folder and not self.args.ignore_data_skip else None
        is_restored = stored is not None and stored.exists()
        if stored and is_restored:
            loader.load_state_dict(json.loads(stored.read_text()))
        usual = transformers.trainer.skip_first_batches

        def skip_first_batches(feed: Any, count: int) -> Any:
            if not isinstance(feed, _Feed):
                return usual(feed, count)
            feed.skipped = 0 if is_restored else count
            return feed

        # The trainer has no hook for this, and would read the epoch again up to the checkpoint.
        transformers.trainer.skip_first_batches = skip_first_batches
        saver = _StateSaver(loader)
        self.add_callback(saver)
        try:
            return super().train(resume_from_checkpoint, *rest, **more)
        finally:
            self.remove_callback(saver)
            transformers.trainer.skip_first_batches = usual
