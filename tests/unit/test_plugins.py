"""The registry, and the reference plugins."""

from array import array
from concurrent.futures import ThreadPoolExecutor

import pytest

from gpu_runfiles import Platform, PluginKind, PluginRegistry


def reference(kind: str):
    return PluginRegistry.shared().get_factory("host", kind)()


def floats(*numbers: float) -> array:
    return array("f", numbers)


def test_a_platforms_own_factory_beats_a_generic_one():
    registry = PluginRegistry()
    registry.register(Platform.CUDA, PluginKind.FFT, "mine", dict)
    registry.register(None, PluginKind.FFT, "mine", list)
    assert [registry.get_factory(each, "fft", "mine") for each in Platform] == [dict, list, list]
    assert not registry.has_factory("cuda", "blas", "mine")


def test_registering_twice_changes_nothing_whichever_thread_does_it():
    registry = PluginRegistry()
    factories = [lambda: None for _ in range(32)]
    with ThreadPoolExecutor(32) as pool:
        tries = [pool.submit(registry.register, "rocm", "rng", "one", each) for each in factories]
    (winner,) = [at for at, each in enumerate(tries) if each.exception() is None]
    assert registry.get_factory("rocm", "rng", "one") is factories[winner]
    assert "already there for rocm" in str(tries[winner - 1].exception())


def test_the_last_default_wins_and_an_unregistered_one_is_refused():
    registry = PluginRegistry()
    registry.register("cuda", "blas", "first", dict)
    registry.register(None, "blas", "second", list)
    assert not registry.has_factory("cuda", "blas")
    for name in ("first", "second"):
        registry.set_default("cuda", "blas", name)
    with pytest.raises(LookupError, match="Registered: first, second"):
        registry.set_default("cuda", "blas", "third")
    assert registry.get_factory("cuda", "blas") is list
    assert not registry.has_factory("rocm", "blas")


def test_the_shared_registry_has_every_kind_on_every_platform():
    shared = PluginRegistry.shared()
    assert shared is PluginRegistry.shared()
    assert all(shared.has_factory(platform, kind) for platform in Platform for kind in PluginKind)
    assert shared.get_factory("rocm", "blas") is shared.get_factory("rocm", "blas", "rocblas")


def test_the_reference_on_sums_worked_out_by_hand():
    every_other = memoryview(floats(1, 0, 2, 0, 3, 0))[::2]
    product = reference("blas").matmul(every_other, floats(1, 2, 3, 4, 5, 6).tobytes(), 1, 2, 3)
    assert product == floats(22, 28)
    convolved = reference("dnn").convolve(
        floats(*range(6)), floats(1, 10), (1, 1, 2, 3), (1, 1, 1, 2)
    )
    assert convolved == floats(10, 21, 43, 54)
    spectrum = reference("fft").transform(floats(0, 0, 1, 0, 0, 0, 0, 0))
    assert list(spectrum) == pytest.approx([1, 0, 0, -1, -1, 0, 0, 1], abs=1e-6)
    signal = reference("fft").transform(spectrum, inverse=True)
    assert list(signal) == pytest.approx([0, 0, 4, 0, 0, 0, 0, 0], abs=1e-6)
    draw = reference("rng").uniform
    assert draw(4, 1) == draw(4, 1) != draw(4, 2)


@pytest.mark.parametrize(
    ("a", "m", "error", "message"),
    [
        (floats(1, 2), 1, ValueError, "a has 2 numbers"),
        (array("d", [1]), 1, TypeError, "must hold float32"),
        (floats(), 0, ValueError, "must have 1 to"),
    ],
)
def test_bad_operands_are_named(a, m, error, message):
    with pytest.raises(error, match=message):
        reference("blas").matmul(a, floats(1), m, 1, 1)
