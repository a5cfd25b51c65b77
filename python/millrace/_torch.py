"""Gives a loader's batches as PyTorch tensors."""

import abc
from collections.abc import Callable, Iterator
from typing import Any

import torch

from millrace import _callers, _cuda, _image_tail, _tensors
from millrace._background import in_background
from millrace._batch import Batch
from millrace._delivery import Delivery, Steps, converted, wrapping
from millrace._loader import Loader
from millrace._pass import Pass, Shared
from millrace._statistics import Stage
from millrace._tensors import Tensors, Wrap
from millrace._view import View

_ONLY_IN_THE_ENGINE = ("as_stored", "color_jitter", "pad_to")


class TensorView(View, torch.utils.data.IterableDataset):  # type: ignore[misc]
    """What the loaders of tensors share."""

    batch_sampler = None

    def __init__(self, loader: Loader, device: Any, pin_memory: bool | None, dtype: Any, memory_format: Any) -> None:
        super().__init__(loader)
        self._device = None if device is None else torch.device(device)
        self._pin_memory, self._dtype = pin_memory, dtype
        # PyTorch cannot pickle a memory format.
        self._channels_last = memory_format == torch.channels_last
        if memory_format not in (None, torch.channels_last, torch.contiguous_format):
            raise ValueError("memory_format must be torch.channels_last or torch.contiguous_format")
        if dtype is not None and not dtype.is_floating_point:
            raise ValueError(f"dtype is that of the floating-point columns, so it cannot be {dtype}")

    @property
    def sampler(self) -> Loader:
        """The loader. Lightning calls `set_epoch` only on a sampler."""
        return self.loader

    def __iter__(self) -> Iterator[Any]:
        return self.loader._iterate(self._delivery)

    def _target(self) -> Any:
        return self._device or (self._pin_memory is None and _callers.lightning_gpu()) or torch.device("cpu")

    @abc.abstractmethod
    def _delivery(self) -> Delivery: ...


class TorchLoader(TensorView):
    """Numbers become tensors, and lists of varying length lists of tensors. Other columns stay NumPy arrays."""

    def __init__(
        self,
        loader: Loader,
        device: Any,
        pin_memory: bool | None,
        dtype: Any,
        memory_format: Any,
        decode_on_device: bool,
    ) -> None:
        super().__init__(loader, device, pin_memory, dtype, memory_format)
        self._decodes = decode_on_device
        names = [step["step"] for step in loader._image_steps()]
        if self._channels_last and loader._image_column() and "channels_first" not in names:
            raise ValueError(
                "torch.channels_last is a way to store NCHW, so the image's steps must end in channels_first()"
            )
        if decode_on_device:
            self._require_decodable(names)

    def _require_decodable(self, names: list[str]) -> None:
        if not self.loader._image_column():
            raise ValueError("decode_on_device needs a loader of images")
        engine = _image_tail.divided(self.loader._image_steps())[0]
        if set(names) & set(_ONLY_IN_THE_ENGINE) or any(step["step"] in ("rescale", "normalize") for step in engine):
            raise ValueError("decode_on_device takes crops, resizes and flips, and then rescale and normalize")
        if self.loader._settings.options["skip_errors"]:
            raise ValueError("a device does not find all damage in a JPEG, so decode_on_device cannot skip_errors")

    def _delivery(self) -> Delivery:
        device = self._target()
        steps, image = self.loader._image_steps(), self.loader._image_column()
        form: dict[str, Any] = {}
        tail = None
        if image and (device.type == "cuda" or self._decodes or self._channels_last):
            divide = _image_tail.divided if device.type == "cuda" or self._decodes else _image_tail.without_layout
            steps, tail = divide(steps)
            column = (self.loader._settings.options["image"] or {}).get("column")
            form = {"image": {"column": column, "steps": steps, "encoded": self._decodes}, "origins": self._decodes}
        memory_format = torch.channels_last if self._channels_last else None
        gpu = _cuda.Cuda(device) if device.type == "cuda" else None
        made_on = gpu.device if gpu else torch.device("cpu")
        tensors = Tensors(made_on, self.loader._settings.pad, image, tail, self._dtype, memory_format)
        if gpu:
            return Delivery(lambda served: self._on_gpu(served, tensors, gpu), form)
        return Delivery(lambda served: self._on_host(served, tensors, device), form)

    def _batch(self, shared: Shared, tensors: Tensors, wrap: Callable[[Shared], Wrap]) -> Batch:
        if not self._decodes or tensors.image is None:
            return tensors.batch_of(shared, wrap(shared))
        from millrace import _device_decoding

        images, rest = _device_decoding.decoded(
            shared, tensors.image, tensors.device, self.loader._settings.options["origins"]
        )
        others = tensors.batch_of(rest, wrap(rest))
        columns = {**others, tensors.image: tensors.finished(images)}
        in_order = {field.name: columns[field.name] for field in shared.fields if field.name in columns}
        return Batch._of(in_order, others, others.lengths)

    def _on_host(self, served: Pass, tensors: Tensors, device: Any) -> Steps:
        pins = bool(self._pin_memory) and torch.cuda.is_available()

        def convert(shared: Shared) -> Batch:
            batch = self._batch(shared, tensors, _tensors.in_place)
            # PyTorch knows when a copy from its own pinned memory has ended, and could not know that of ours.
            batch = batch._map_tensors(lambda tensor: tensor.pin_memory()) if pins else batch
            return batch if device.type == "cpu" else batch.to(device)

        steps = converted(served.batches(), convert, served, wrapping())
        if device.type != "cpu":
            return steps
        copies = pins or self._decodes or self._dtype is not None
        return in_background(steps, served) if copies or not tensors.image else steps

    def _on_gpu(self, served: Pass, tensors: Tensors, gpu: _cuda.Cuda) -> Steps:
        def convert(shared: Shared) -> Batch:
            with gpu.working():
                return self._batch(shared, tensors, lambda part: _tensors.uploaded(part, gpu.upload))

        work = "decode on" if self._decodes else "transfer to"
        stage = Stage(
            f"{work} {gpu.device}", "Let the engine decode." if self._decodes else "Use fewer, narrower columns."
        )
        # JPEG files are read by the CPU, so pinning them would gain nothing.
        pin = None if self._pin_memory is False or self._decodes else gpu.pin
        steps = in_background(converted(served.batches(pin), convert, served, stage), served)
        try:
            for batch, position in steps:
                # The rows of a list share their memory.
                firsts = [*batch.lengths.values(), *(v[0] if isinstance(v, list) and v else v for v in batch.values())]
                gpu.give_to_trainer(v for v in firsts if isinstance(v, torch.Tensor))
                yield batch, position
        finally:
            steps.close()
