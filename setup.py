"""Compiles the loader into the wheel. All else is in pyproject.toml."""

import os
import shlex
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext


class BuildLoader(build_ext):
    """The loader is no Python extension, so neither Python's flags nor CFLAGS apply to it."""

    def get_ext_filename(self, fullname: str) -> str:
        return fullname.replace(".", "/") + ".so"

    def build_extension(self, ext: Extension) -> None:
        output = Path(self.get_ext_fullpath(ext.name))
        output.parent.mkdir(parents=True, exist_ok=True)
        compiler = shlex.split(os.environ.get("CC", "cc"))
        command = [*compiler, "@launcher/loader/flags.txt", *ext.sources, "-o", str(output)]
        subprocess.run(command, check=True)


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        # The loader links no libc, so it fits the oldest series that has both processors.
        return "py3", "none", super().get_tag()[2].replace("linux_", "manylinux2014_")


setup(
    ext_modules=[
        Extension(
            "gpu_runfiles.libgpu_runfiles", sorted(map(str, Path("launcher/loader").glob("*.c")))
        )
    ],
    cmdclass={"build_ext": BuildLoader, "bdist_wheel": WheelForAnyPython},
)
