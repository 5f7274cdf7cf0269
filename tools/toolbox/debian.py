"""Debian's packages, unpacked: programs for tests, and Bazel modules in place of the registry's."""

import platform
import shutil
from pathlib import Path

from toolbox import cache

_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")

# Module name: its Debian package, and its folder under usr/share/bazel.
_PACKAGED = {
    "bazel_features": ("bazel-features", "tools/features"),
    "bazel_skylib": ("bazel-skylib", "tools/skylib"),
    "platforms": ("bazel-platforms", "tools/platforms"),
    "rules_cc": ("bazel-rules-cc", "rules/cc"),
    "rules_java": ("bazel-rules-java", "rules/java"),
    "rules_license": ("bazel-rules-license", "rules/license"),
    "rules_proto": ("bazel-rules-proto", "rules/proto"),
    "rules_python": ("bazel-rules-python", "rules/python"),
}

# Bazel's own MODULE.bazel names these, and nothing here loads them.
_ONLY_NAMED = ("apple_support", "buildozer", "protobuf", "zlib")


def is_this_system() -> bool:
    return platform.freedesktop_os_release()["ID"] == "debian"


def mirror() -> str:
    """Returns the address of Debian's archive that apt is set up with."""
    # Without --no-release-info, apt lists nothing until `apt-get update` has run.
    targets = cache.run(
        ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI) $(COMPONENT)"]
    )
    for line in targets.splitlines():
        if line.endswith(" main") and "security" not in line and "debian" in line:
            return line.split()[0]
    raise cache.SetupError("apt has no source for Debian's main archive. Add one, or use Bazelisk.")


def modules() -> dict[str, Path]:
    """Returns the folder of each module, by name."""
    recipe = repr((_PACKAGED, _ONLY_NAMED))
    path = cache.folder("modules", recipe, "Bazel modules from Debian", _unpack_modules)
    folders = {name: path / "usr/share/bazel" / place for name, (_, place) in _PACKAGED.items()}
    return folders | {name: path / name for name in _ONLY_NAMED}


def unpacked(package: str, part: str = "testing main") -> Path:
    """Returns a folder with the files of one package."""
    return cache.folder(package, part, package, lambda path: _unpack(path, [package], part))


def with_dependencies(*packages: str) -> Path:
    """Returns a folder with this system's release of the packages, and all that they lack here."""

    def unpack(path: Path) -> None:
        download = ["install", "--download-only", "--no-install-recommends", "--reinstall", "--yes"]
        _ask_apt(path, ["-oDebug::NoLocking=1"], [*download, *packages])
        for name in ("bin", "lib", "sbin"):
            if (path / name).exists():
                shutil.copytree(path / name, path / "usr" / name, symlinks=True, dirs_exist_ok=True)

    recipe = repr((platform.freedesktop_os_release(), packages))
    return cache.folder("debian", recipe, ", ".join(packages), unpack)


def _unpack(path: Path, packages: list[str], part: str = "testing main") -> None:
    (path / "apt/parts").mkdir(parents=True)
    (path / "apt/sources.list").write_text(f"deb [signed-by={_KEYRING}] {mirror()} {part}\n")
    sources = [
        f"-oDir::Etc::SourceList={path}/apt/sources.list",
        f"-oDir::Etc::SourceParts={path}/apt/parts",
    ]
    _ask_apt(path, sources, ["download", *packages])


def _ask_apt(path: Path, options: list[str], command: list[str]) -> None:
    """Unpacks in `path` what the command downloads, and leaves apt's own state alone."""
    state = path / "apt"
    for part in ("lists/partial", "cache/archives/partial"):
        (state / part).mkdir(parents=True)
    apt = ["apt-get", *options, f"-oDir::State::Lists={state}/lists", f"-oDir::Cache={state}/cache"]
    cache.run([*apt, "update"])
    cache.run([*apt, *command], cwd=state)
    for archive in state.rglob("*.deb"):
        cache.run(["dpkg", "-x", archive, path])
    shutil.rmtree(state)


def _unpack_modules(path: Path) -> None:
    _unpack(path, [package for package, _ in _PACKAGED.values()])
    for name in _ONLY_NAMED:
        (path / name).mkdir()
        (path / name / "MODULE.bazel").write_text(f'module(name = "{name}")\n')
