"""Descriptions of the steps that `load` can add to a pipeline."""

import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

Overlong = Literal["error", "cut", "skip"]
Interpolation = Literal["bilinear", "bicubic", "nearest"] | None


@dataclass(frozen=True)
class Image:
    """Decodes a column of images, and changes them as torchvision does. Each method returns one with one more step.

    With no steps an image is uint8, height x width x 3. `column` is needed only if several hold images.

    The steps that resize give float32 from 0 to 255, except with the "nearest" pixels, which keep their type. Their
    interpolation is "bilinear" by default, and "nearest" for an image that is read `as_stored`.
    """

    column: str | None = None
    steps: tuple[dict[str, Any], ...] = ()

    def _then(self, step: str, **arguments: Any) -> "Image":
        return Image(self.column, (*self.steps, {"step": step, **arguments}))

    def channels(self, count: int) -> "Image":
        """Decodes to 1 channel, or to 3."""
        return self._then("channels", count=count)

    def exif_rotation(self) -> "Image":
        """Turns photographs upright."""
        return self._then("exif_rotation")

    def scaled_decoding(self) -> "Image":
        """Decodes a large JPEG at a fraction of its size. That is faster, and changes the pixels a little."""
        return self._then("scaled_decoding")

    def as_stored(self) -> "Image":
        """Keeps a palette's indices, alpha, and samples of 16 bits, which come as int32."""
        return self._then("as_stored")

    def resize(self, height: int, width: int, antialias: bool = True, interpolation: Interpolation = None) -> "Image":
        return self._then("resize", height=height, width=width, antialias=antialias, interpolation=interpolation)

    def resize_shorter_side(self, length: int, antialias: bool = True, interpolation: Interpolation = None) -> "Image":
        """Keeps the proportions, as `Resize(length)` does."""
        return self._then("resize_shorter_side", length=length, antialias=antialias, interpolation=interpolation)

    def center_crop(self, height: int, width: int) -> "Image":
        """Takes the middle. A smaller image is padded with zeros."""
        return self._then("center_crop", height=height, width=width)

    def pad_to(self, height: int, width: int) -> "Image":
        return self._then("pad_to", height=height, width=width)

    def random_crop(self, height: int, width: int) -> "Image":
        return self._then("random_crop", height=height, width=width)

    def random_resized_crop(
        self,
        height: int,
        width: int,
        min_area: float = 0.08,
        max_area: float = 1.0,
        antialias: bool = True,
        interpolation: Interpolation = None,
    ) -> "Image":
        """Takes a random part of the image, with that share of its area, and resizes it."""
        resizing = {"height": height, "width": width, "antialias": antialias, "interpolation": interpolation}
        return self._then("random_resized_crop", min_area=min_area, max_area=max_area, **resizing)

    def random_flip(self) -> "Image":
        """Mirrors half of the images, left to right."""
        return self._then("random_flip")

    def random_flip_vertically(self) -> "Image":
        return self._then("random_flip_vertically")

    def color_jitter(
        self, brightness: float = 0, contrast: float = 0, saturation: float = 0, hue: float = 0
    ) -> "Image":
        """Multiplies the first three by 1 plus or minus up to that much, and turns the hue, in a random order."""
        return self._then("color_jitter", brightness=brightness, contrast=contrast, saturation=saturation, hue=hue)

    def rescale(self, scale: float, offset: float = 0) -> "Image":
        """Multiplies by `scale`, and then adds `offset`."""
        return self._then("rescale", scale=scale, offset=offset)

    def normalize(self, mean: Sequence[float], deviation: Sequence[float]) -> "Image":
        """Subtracts each channel's mean, and divides by its deviation.

        Pixels are from 0 to 255. For torchvision's figures, which are from 0 to 1, call rescale(1 / 255) first.
        """
        return self._then("normalize", mean=list(map(float, mean)), deviation=list(map(float, deviation)))

    def to_uint8(self) -> "Image":
        return self._then("to_uint8")

    def channels_first(self) -> "Image":
        """Gives channels x height x width, as PyTorch takes them."""
        return self._then("channels_first")


@dataclass(frozen=True)
class Tokenizer:
    """Replaces the text in `column` by its token ids in `output`, with a Hugging Face tokenizer.json.

    It cuts a text only if `truncate` gives a length.
    """

    path: str | os.PathLike[str]
    _: KW_ONLY
    column: str = "text"
    output: str = "tokens"
    special_tokens: bool = True
    truncate: int | None = None


@dataclass(frozen=True)
class Packing:
    """Lays documents end to end in rows of `length` tokens, which also have `segment_ids` and `positions`.

    Each document ends with `separator`, if there is one. With a Tokenizer, `column` is that one's output.
    Other lists that are as long as `column`, such as `labels`, are packed with it.

    With `whole`, no document goes on in another row. Each row then also has `position_ids`, and `labels` in which each
    document's first is -100. A document that is longer than a row is an error, unless `overlong` is "cut" or "skip".
    """

    length: int
    _: KW_ONLY
    column: str = "tokens"
    separator: int | None = None
    padding: int = 0
    whole: bool = False
    overlong: Overlong = "error"


@dataclass(frozen=True)
class Tokens:
    """In place of a batch size: each global batch has rows of like length, and at most `count` tokens with its padding.

    `column` is the list that counts: by default a Tokenizer's output, the first in `pad`, `input_ids` or `tokens`.
    A row that is longer than a batch is an error, unless `overlong` is "cut" or "skip".
    """

    count: int
    _: KW_ONLY
    column: str | None = None
    overlong: Overlong = "error"
