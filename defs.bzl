"""Rules for programs that run on a pinned CUDA or ROCm SDK, and on no other."""

load("@rules_python//python:defs.bzl", "py_binary", "py_test")
load("//launcher/rules:gpu_sdk.bzl", _gpu_sdk = "gpu_sdk")
load("//launcher/rules:macros.bzl", "only_on_linux", "refuse", "wrap", "wrap_python")
load("//launcher/rules:providers.bzl", _GpuSdkInfo = "GpuSdkInfo")
load("//launcher/rules:pytest.bzl", "with_pytest")
load("//launcher/rules:release.bzl", _gpu_release = "gpu_release")
load("//launcher/rules:wrapper.bzl", _gpu_binary = "gpu_binary", _gpu_test = "gpu_test")

GpuSdkInfo = _GpuSdkInfo
gpu_sdk = _gpu_sdk

def gpu_py_binary(name, sdks = [], allow_host = [], **kwargs):
    """A `py_binary` that runs on its SDKs.

    Args:
      name: The target's name.
      sdks: SDKs such as `@cuda`, or any targets whose files are an SDK tree.
      allow_host: Patterns for GPU libraries that may be the host's where no SDK has them.
      **kwargs: All of `py_binary`'s attributes.
    """
    refuse("gpu_py_binary", name, kwargs, ["gpus", "pytest"])
    wrap_python(py_binary, _gpu_binary, name, kwargs, sdks, allow_host)

def gpu_py_test(name, sdks = [], allow_host = [], gpus = 0, pytest = False, **kwargs):
    """A `py_test` that runs on its SDKs.

    Args:
      name: The target's name.
      sdks: As for `gpu_py_binary`.
      allow_host: As for `gpu_py_binary`.
      gpus: How many devices to lease for the life of the test. It sees only those.
      pytest: Whether `srcs` are plain pytest files. pytest has to be among `deps`.
      **kwargs: All of `py_test`'s attributes.
    """
    attributes = with_pytest(name, kwargs) if pytest else kwargs
    wrap_python(py_test, _gpu_test, name, attributes, sdks, allow_host, gpus)

def gpu_binary(name, binary, sdks = [], allow_host = [], **kwargs):
    """Runs any executable on SDKs.

    Args:
      name: The target's name.
      binary: The executable. Its `env` is kept.
      sdks: As for `gpu_py_binary`.
      allow_host: As for `gpu_py_binary`.
      **kwargs: `args`, `data`, `env` and the attributes that all rules have.
    """
    refuse("gpu_binary", name, kwargs, ["deps", "gpus", "pytest", "srcs", "stands_in"])
    wrap(_gpu_binary, dict(kwargs, name = name, binary = binary, sdks = sdks, allow_host = allow_host))

def gpu_test(name, test, sdks = [], allow_host = [], gpus = 0, **kwargs):
    """Runs any test on SDKs.

    Args:
      name: The target's name.
      test: The test, usually tagged `manual`. Its `env` and `env_inherit` are kept.
      sdks: As for `gpu_py_binary`.
      allow_host: As for `gpu_py_binary`.
      gpus: As for `gpu_py_test`.
      **kwargs: `data`, `env`, `env_inherit` and the attributes that all tests have.
    """
    refuse("gpu_test", name, kwargs, ["binary", "deps", "pytest", "srcs", "stands_in"])
    wrap(_gpu_test, dict(kwargs, name = name, binary = test, sdks = sdks, allow_host = allow_host), gpus)

def gpu_release(name, binary, **kwargs):
    """Packs a program with its SDK, to run with no Bazel.

    It declares four files, each a target: `NAME.tar`, the same content as the layers
    `NAME.sdk.tar` and `NAME.app.tar`, and the CycloneDX list `NAME.cdx.json`. `NAME` builds the
    first and the last.

    Args:
      name: The target's name.
      binary: A `gpu_py_binary` or `gpu_binary`.
      **kwargs: The attributes that all rules have.
    """
    refuse("gpu_release", name, kwargs, ["app_layer", "bill", "sdk_layer", "whole"])
    _gpu_release(
        name = name,
        binary = binary,
        whole = name + ".tar",
        sdk_layer = name + ".sdk.tar",
        app_layer = name + ".app.tar",
        bill = name + ".cdx.json",
        **only_on_linux(kwargs)
    )
