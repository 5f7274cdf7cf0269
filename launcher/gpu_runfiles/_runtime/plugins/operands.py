"""Checks what a plugin is given, before any of it reaches a library as a bare pointer."""

import math
from array import array
from collections.abc import Sequence
from typing import Any

#: Anything with the buffer protocol that holds float32, or their raw bytes.
Buffer = Any
Shape = tuple[int, int, int, int]

_LARGEST_INT = 2**31 - 1
_FORMATS = ("f", "Zf", "B", "b", "c")


def _floats(name: str, buffer: Buffer) -> "array[float]":
    view = memoryview(buffer)
    if view.format.lstrip("@=<") not in _FORMATS or view.nbytes % 4:
        raise TypeError(f"{name} must hold float32 or their bytes, and has format {view.format!r}")
    return array("f", view.tobytes())


def _size(name: str, shape: Sequence[int]) -> int:
    if min(shape) < 1 or math.prod(shape) > _LARGEST_INT:
        raise ValueError(f"{name} has shape {tuple(shape)}, and must have 1 to 2**31 - 1 numbers")
    return math.prod(shape)


def _shaped(name: str, buffer: Buffer, shape: Sequence[int]) -> "array[float]":
    size, numbers = _size(name, shape), _floats(name, buffer)
    if len(numbers) != size:
        raise ValueError(f"{name} has {len(numbers)} numbers, and {tuple(shape)} takes {size}")
    return numbers


def _zeros(shape: Sequence[int]) -> "array[float]":
    return array("f", [0.0]) * _size("the result", shape)


def for_matmul(a: Buffer, b: Buffer, m: int, n: int, k: int) -> "tuple[array[float], ...]":
    """Returns both factors, and room for the product."""
    return _shaped("a", a, (m, k)), _shaped("b", b, (k, n)), _zeros((m, n))


def convolved_shape(image_shape: Shape, filter_shape: Shape) -> Shape:
    (count, channels, height, width), (outputs, depth, rows, columns) = image_shape, filter_shape
    if depth != channels or rows > height or columns > width:
        raise ValueError(f"filters of shape {filter_shape} don't fit images of {image_shape}")
    return count, outputs, height - rows + 1, width - columns + 1


def for_convolve(
    images: Buffer, filters: Buffer, image_shape: Shape, filter_shape: Shape
) -> "tuple[array[float], ...]":
    """Returns the images, the filters, and room for the result."""
    given = _shaped("images", images, image_shape), _shaped("filters", filters, filter_shape)
    return *given, _zeros(convolved_shape(image_shape, filter_shape))


def for_transform(signal: Buffer) -> "tuple[array[float], ...]":
    """Returns the signal, and room for its transform."""
    numbers = _floats("signal", signal)
    if not numbers or len(numbers) % 2:
        raise ValueError(f"signal has {len(numbers)} numbers, and must have pairs of them")
    return numbers, _zeros([len(numbers)])


def for_uniform(count: int, seed: int) -> "array[float]":
    """Returns room for the numbers."""
    if not 0 <= seed < 2**64:
        raise ValueError(f"seed is {seed}, and must be from 0 to 2**64 - 1")
    return _zeros([count])
