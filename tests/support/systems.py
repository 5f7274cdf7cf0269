"""Other releases of glibc and another processor, for the launcher and the programs that it starts.

Each is a conda sysroot. A program belongs to one by naming its ld.so and its library folder.
"""

import asyncio
import os
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pytest
import rattler

from support.commands import REPOSITORY, run
from support.probe import Report, launcher, report
from toolbox import cache, conda, debian

#: "here" is this machine as it is.
NAMES = [
    "here",
    "x86_64-2.17",
    *(
        pytest.param(name, marks=pytest.mark.large)
        for name in ["x86_64-2.28", "x86_64-2.39", "aarch64-2.28", "aarch64-2.39"]
    ),
]

_PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
_PYTHON = "3.11"

# The launcher starts programs itself, so the kernel has to know qemu. It is told in namespaces of
# the command's own, and the machine's settings stay as they are.
_REGISTER_QEMU = r"""
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc &&
printf %s ":aarch64:M:18:\xb7\x00::$0:" > /proc/sys/fs/binfmt_misc/register &&
exec "$@"
"""


@dataclass(frozen=True)
class System:
    name: str
    cli: Path
    loader: Path
    #: A value for PATH with which `cc` builds for this system.
    search_path: str
    #: The words that go before one of its programs.
    emulator: Sequence[object] = ()

    def run(self, command: Sequence[object], **options):
        return run([*self.emulator, *command], **options)

    def report(self, command: Sequence[object], **options) -> Report:
        return report([*self.emulator, *command], **options)

    def launcher(self, *sdks: Path, allow_host: Sequence[str] = ()) -> list[object]:
        return launcher(self.cli, *sdks, allow_host=allow_host)


def set_up(name: str, installed_python: Path, folder: Path) -> System:
    """Installs in `folder` the package that `installed_python` has."""
    (package,) = installed_python.parents[1].glob("lib/*/site-packages/gpu_runfiles")
    cli = installed_python.with_name("gpu-runfiles")
    if name == "here":
        return System(name, cli, package / "libgpu_runfiles.so", os.environ["PATH"])
    if os.uname().machine != "x86_64":
        pytest.skip("the other systems are set up from x86-64")

    machine, glibc = name.split("-")
    sysroot = _prefix("sysroot", f"sysroot_{_PLATFORMS[machine]}={glibc}", machine)
    sysroot /= f"{machine}-conda-linux-gnu/sysroot"
    (ld_so,) = sysroot.glob("lib64/ld-linux-*")
    (folder / "bin").mkdir()
    compiler = _write_script(folder / "bin/cc", _compiler_script(machine, sysroot, ld_so))
    python = _make_python(folder, machine, ld_so)
    site = folder / f"lib/python{_PYTHON}/site-packages"
    for part in ("gpu_runfiles", "elftools"):
        shutil.copytree(package.with_name(part), site / part)
    # Bytecode is kept whatever the variables say, since compiling takes seconds under qemu.
    first_line = f"#!{python} -EXpycache_prefix={folder}/bytecode\n"
    cli = _write_script(folder / "bin/gpu-runfiles", first_line + cli.read_text())
    loader, emulator = site / "gpu_runfiles/libgpu_runfiles.so", []
    if machine == "aarch64":
        sources = sorted((REPOSITORY / "launcher/loader").glob("*.c"))
        run([compiler, "@launcher/loader/flags.txt", *sources, "-o", loader], cwd=REPOSITORY)
        shared = [source for source in sources if source.stem in ("process", "system", "text")]
        sources = [*(REPOSITORY / "launcher/stub").glob("*.c"), *shared]
        stub = loader.with_name("stub")
        run([compiler, "@launcher/stub/flags.txt", *sources, "-o", stub], cwd=REPOSITORY)
        emulator = ["unshare", "--map-root-user", "--mount", "sh", "-c", _REGISTER_QEMU, _qemu()]
        if run([*emulator, "true"], fails=None).returncode:
            pytest.skip("this user can't have a binfmt_misc of its own, which takes Linux 6.7")

    system = System(name, cli, loader, f"{folder}/bin:{os.environ['PATH']}", emulator)
    code = "import os; print(os.uname().machine, os.confstr('CS_GNU_LIBC_VERSION'))"
    assert system.run([python, "-c", code]).stdout.split() == [machine, "glibc", glibc]
    return system


def _compiler_script(machine: str, sysroot: Path, ld_so: Path) -> str:
    compiler = shutil.which("cc")
    if machine == "aarch64":
        prefix = conda.prefix_with("aarch64-gcc", "gcc_impl_linux-aarch64=14.3")
        compiler = prefix / "bin/aarch64-conda-linux-gnu-gcc"
    # Without -B, Debian's compiler takes the host's start files and libc in spite of --sysroot.
    before = [compiler, f"--sysroot={sysroot}", f"-B{sysroot}/usr/lib64"]
    after = [f"-Wl,--dynamic-linker={ld_so}", f"-Wl,-rpath,{ld_so.parent}"]
    return f'#!/bin/sh\nexec {shlex.join(map(str, before))} "$@" {shlex.join(after)}\n'


def _make_python(folder: Path, machine: str, ld_so: Path) -> Path:
    prefix = _prefix("python", f"python={_PYTHON}", machine)
    patchelf = conda.prefix_with("patchelf", "patchelf=0.19") / "bin/patchelf"
    python = Path(shutil.copy(prefix / f"bin/python{_PYTHON}", folder / "bin/python"))
    run([patchelf, "--set-interpreter", ld_so, python])
    run([patchelf, "--force-rpath", "--set-rpath", f"{ld_so.parent}:{prefix}/lib", python])
    (folder / "pyvenv.cfg").write_text(f"home = {prefix}/bin\n")
    return python


def _write_script(path: Path, text: str) -> Path:
    path.write_text(text)
    path.chmod(0o755)
    return path


def _prefix(name: str, spec: str, machine: str) -> Path:
    if machine == "x86_64":
        return conda.prefix_with(name, spec)

    async def install(path: Path) -> None:
        downloads, platform = path / ".downloads", rattler.Subdir(_PLATFORMS[machine])
        assumed = [
            rattler.GenericVirtualPackage(
                rattler.PackageName(package), rattler.Version(version), rattler.BuildString("0")
            )
            for package, version in [("__glibc", "2.39"), ("__unix", "0")]
        ]
        records = await rattler.solve(
            list(conda.mirror().values()),
            [spec],
            gateway=rattler.Gateway(cache_dir=downloads),
            platforms=[platform, "noarch"],
            virtual_packages=assumed,
        )
        # The launcher would take its Python's C++ runtime for the host's, in place of the decoy.
        records = [record for record in records if record.name.normalized != "libstdcxx"]
        await rattler.install(
            records, path, cache_dir=downloads, platform=platform, show_progress=False
        )
        shutil.rmtree(downloads)

    title = f"{spec} for {machine} from conda-forge"
    return cache.folder(f"{name}-{machine}", spec, title, lambda path: asyncio.run(install(path)))


def _qemu() -> Path:
    """Debian's is static. LD_AUDIT and LD_PRELOAD would apply to one that is not."""
    if not debian.is_this_system():
        pytest.skip("qemu comes from Debian")

    def unpack(path: Path) -> None:
        state = path / "apt"
        (state / "lists/partial").mkdir(parents=True)
        (state / "sources.list").write_text(f"deb {debian.mirror()} bookworm main\n")
        apt = ["apt-get", f"-oDir::State::Lists={state}/lists", f"-oDir::Cache={state}"]
        apt += [f"-oDir::Etc::SourceList={state}/sources.list", "-oDir::Etc::SourceParts=-"]
        cache.run([*apt, "update"])
        cache.run([*apt, "download", "qemu-user-static"], cwd=state)
        cache.run(["dpkg", "-x", *state.glob("*.deb"), state])
        (state / "usr/bin/qemu-aarch64-static").rename(path / "qemu")
        shutil.rmtree(state)

    return cache.folder("qemu", "bookworm's", "qemu-user-static from Debian", unpack) / "qemu"
