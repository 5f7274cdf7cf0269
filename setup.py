"""Compiles the loader and the stub into the wheel. All else is in pyproject.toml."""

import os
import shlex
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext

#: Each file that is compiled: its folder under `launcher`, and what it takes of the loader's.
COMPILED = {
    "libgpu_runfiles.so": ("loader", []),
    "stub": ("stub", ["process.c", "system.c", "text.c"]),
}


def extension(name: str) -> Extension:
    folder, shared = COMPILED[name]
    sources = [*Path("launcher", folder).glob("*.c"), *(Path("launcher/loader", c) for c in shared)]
    return Extension(f"gpu_runfiles.{folder}", sorted(map(str, sources)))


class BuildWithoutLibc(build_ext):
    """These are no Python extensions, so neither Python's flags nor CFLAGS apply to them."""

    def get_ext_filename(self, fullname: str) -> str:
        *package, last = fullname.split(".")
        (name,) = [name for name, (folder, _) in COMPILED.items() if folder == last]
        return os.path.join(*package, name)

    def build_extension(self, ext: Extension) -> None:
        output = Path(self.get_ext_fullpath(ext.name))
        output.parent.mkdir(parents=True, exist_ok=True)
        compiler = shlex.split(os.environ.get("CC", "cc"))
        flags = f"@launcher/{ext.name.rpartition('.')[2]}/flags.txt"
        subprocess.run([*compiler, flags, *ext.sources, "-o", str(output)], check=True)


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        # They link no libc, so they fit the oldest series that has both processors.
        return "py3", "none", super().get_tag()[2].replace("linux_", "manylinux2014_")


setup(
    ext_modules=[extension(name) for name in COMPILED],
    cmdclass={"build_ext": BuildWithoutLibc, "bdist_wheel": WheelForAnyPython},
)
