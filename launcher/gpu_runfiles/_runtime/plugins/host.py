"""Each operation as its definition reads. They are the reference, and slow."""

import cmath
import itertools
import math
import random
from array import array

from gpu_runfiles._runtime.plugins import operands
from gpu_runfiles._runtime.plugins.operands import Buffer, Shape


class HostBlas:
    def matmul(self, a: Buffer, b: Buffer, m: int, n: int, k: int) -> "array[float]":
        """Returns the m by n product of `a`, m by k, and `b`, k by n. All are row-major."""
        left, right, product = operands.for_matmul(a, b, m, n, k)
        for row, column in itertools.product(range(m), range(n)):
            terms = (left[row * k + i] * right[i * n + column] for i in range(k))
            product[row * n + column] = math.fsum(terms)
        return product


def _offset(shape: Shape, *index: int) -> int:
    offset = 0
    for size, at in zip(shape, index, strict=True):
        offset = offset * size + at
    return offset


class HostDnn:
    def convolve(
        self, images: Buffer, filters: Buffer, image_shape: Shape, filter_shape: Shape
    ) -> "array[float]":
        """Cross-correlates NCHW images with KCRS filters, with stride 1 and no padding."""
        pixels, weights, result = operands.for_convolve(images, filters, image_shape, filter_shape)
        places = itertools.product(*map(range, operands.convolved_shape(image_shape, filter_shape)))
        for at, (image, output, y, x) in enumerate(places):
            result[at] = math.fsum(
                pixels[_offset(image_shape, image, channel, y + row, x + column)]
                * weights[_offset(filter_shape, output, channel, row, column)]
                for channel, row, column in itertools.product(*map(range, filter_shape[1:]))
            )
        return result


class HostFft:
    def transform(self, signal: Buffer, inverse: bool = False) -> "array[float]":
        """Returns the unscaled transform of complex numbers, as real and imaginary pairs."""
        pairs, result = operands.for_transform(signal)
        points = list(map(complex, pairs[::2], pairs[1::2]))
        turn = (2j if inverse else -2j) * math.pi / len(points)
        for at in range(len(points)):
            value = sum(point * cmath.exp(turn * at * i) for i, point in enumerate(points))
            result[2 * at], result[2 * at + 1] = value.real, value.imag
        return result


class HostRng:
    def uniform(self, count: int, seed: int) -> "array[float]":
        """Returns numbers between 0 and 1. For one plugin, the seed decides them."""
        numbers, generator = operands.for_uniform(count, seed), random.Random(seed)
        for at in range(count):
            numbers[at] = generator.random()
        return numbers
