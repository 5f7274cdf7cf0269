"""The release of docs/serving.md: importing vLLM from it, and what its compiler adds."""

from pathlib import Path

from benchmarks.measure import compare, seconds
from support import current_stack, release, serving
from support.bazel import Workspace, new_workspace
from support.commands import run
from toolbox import conda


def compiler(workspace: Workspace) -> None:
    def size() -> int:
        return sum(each.stat().st_size for each in release.layers(workspace, "//:dist").values())

    build = workspace.folder / "BUILD.bazel"
    text, whole = build.read_text(), size()
    lines = [line for line in text.splitlines() if "@gcc" not in line and "exclude" not in line]
    build.write_text("\n".join(lines))
    print(f"The pinned GCC adds {(whole - size()) / 1e6:.0f} MB to {whole / 1e9:.2f} GB of layers")
    build.write_text(text)


def importing(image: Path, scratch: Path) -> None:
    """The virtual environment has the same Python and files, and bytecode as pip writes it."""
    python = conda.prefix_with("python", f"python={current_stack.DEFAULT_PYTHON}") / "bin/python3"
    run([python, "-m", "venv", "--without-pip", scratch / "venv"])
    (site,) = scratch.glob("venv/lib/*/site-packages")
    wheels = [f"{each}/." for each in image.glob("gpu_runfiles.sdks/*/site-packages")]
    run(["cp", "-rlf", *wheels, site])
    run([python, "-m", "compileall", "-qqf", "-j0", site], fails=None)
    bubblewrap = conda.prefix_with("bubblewrap", "bubblewrap=0.11") / "bin/bwrap"
    read_only = [bubblewrap, "--unshare-net", "--ro-bind", "/", "/", "--dev", "/dev"]
    env = {"HOME": "/var/tmp", "TMPDIR": "/var/tmp", **serving.VLLM}

    def start(interpreter: Path) -> float:
        command = [*read_only, "--tmpfs", "/var/tmp", interpreter, "-c", "import vllm"]
        return seconds(lambda: run(command, env=env))

    compare(
        "Importing vLLM on a read-only root, against a virtual environment",
        lambda: start(image / "serve.python"),
        lambda: start(scratch / "venv/bin/python"),
        rounds=21,
    )


def main(scratch: Path) -> None:
    with new_workspace(scratch, current_stack.downloads(), is_large=True) as workspace:
        serving.follow_the_page(workspace)
        image = release.unpack(scratch / "image", *release.layers(workspace, "//:dist").values())
        compiler(workspace)
    importing(image, scratch)
