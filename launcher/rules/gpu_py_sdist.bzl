"""`gpu_py_sdist`."""

load("//launcher/rules/private:macros.bzl", "refuse")
load("//launcher/rules/private/sdist:build.bzl", "declare_sdist")

visibility("//...")

def gpu_py_sdist(name, src, build_deps = [], deps = [], sdks = [], archs = [], env = {}, **kwargs):
    """Builds a Python project with its own build back end, on the pinned SDK and with no network.

    It gives `PyInfo`, and the wheel as `NAME.whl`. [Building from source](sdists.md) has examples.

    Args:
      name: The target's name.
      src: A source distribution, or a target with all the files of a folder that has `pyproject.toml` or `setup.py`.
      build_deps: Python targets that only the build needs, such as setuptools and nvcc's wheel.
      deps: Python targets that the result imports. The build has them too.
      sdks: As for `gpu_py_binary`, for the build alone.
      archs: The [architectures](kernels.md#choosing-architectures) to compile for, in place of the project's own list.
      env: Variables for the build.
      **kwargs: `data` for the result, and the attributes that all rules have.
    """
    refuse("gpu_py_sdist", name, kwargs, ["imports", "py_rule", "sdk"])
    if type(src) == "list" or "srcs" in kwargs:
        fail("%s: `src` takes one label. For a folder, give it a filegroup with glob([\"FOLDER/**\"])." % name)
    declare_sdist(name, src, build_deps, deps, sdks, archs, env, kwargs)
