"""The recipes of docs/clusters.md on real engines. Each node has a driver folder of its own."""

import contextlib
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest

from support import cluster, manual, release, wheel_repositories
from support.commands import run
from support.fake_driver import build_driver
from support.frameworks import REQUIREMENTS
from support.libraries import build_library
from toolbox import cache, conda

RAY = "ray==2.61.0"
DRIVERS = {"node1": "/usr/lib/wsl/lib", "node2": "/usr/local/nvidia/lib64"}
TRAIN = Path(__file__).with_name("clusters") / "train.py"
SRUN, SBATCH, MPIRUN, TORCHRUN, RAY_START, RAY_INIT = (
    block.text for block in manual.blocks("docs/clusters.md")
)

# A program of the host's own, and the same file for sys.executable.
HOSTS = "/usr/bin/python3 /mnt/rank.py"
CHILD = "PYTHON /mnt/rank.py"
BATCH = "sbatch --wait --nodes=2 --output=train.log"
# torchrun would wait for the other node. --kill-on-bad-exit can cut off what Slurm says of it.
SRUN_UNTIL_ONE_ENDS = "srun --nodes=2 --wait=10"
JOBS = {
    "srun": SRUN,
    "sbatch": SBATCH,
    "srun inside": f"/mnt/job/train srun --nodes=2 {CHILD}",
    "srun inside, with no environment": f"/mnt/job/train srun --nodes=2 --export=NONE {CHILD}",
    "sbatch inside": f"/mnt/job/train {BATCH} --wrap='srun {CHILD}'",
    "mpirun": MPIRUN,
    "mpirun inside": f"/mnt/job/train mpirun --host node1,node2 {CHILD}",
    "mpirun inside, of the host's program": f"/mnt/job/train mpirun --host node1,node2 {HOSTS}",
    "mpirun under run": f"/mnt/job/cli run --sdk /mnt/job/sdk -- mpirun --host node1,node2 {HOSTS}",
    "torchrun": f"{SRUN_UNTIL_ONE_ENDS} {TORCHRUN}",
    "torchrun of a script": f"{SRUN_UNTIL_ONE_ENDS} "
    + TORCHRUN.replace("--no-python /mnt/job/train", "/mnt/rank.py"),
}


@pytest.fixture(scope="module")
def job(workspace, tmp_path_factory) -> Path:
    """What is in /mnt: a release on torch and Ray, and what `gpu-runfiles run` needs."""
    wheels = wheel_repositories.unpacked(RAY) | wheel_repositories.unpacked(*REQUIREMENTS["torch"])
    wheel_repositories.declare(workspace, wheels.values())
    deps = wheel_repositories.deps(wheels.values())
    build = f"""
    gpu_py_binary(name = "train", srcs = ["train.py"], deps = {deps})
    gpu_release(name = "dist", binary = ":train")
    """
    workspace.package("job", build, train_py=TRAIN.read_text())
    workspace.bazel("build", release.hermetic_python(workspace), "//job:dist.tar")
    folder = tmp_path_factory.mktemp("mnt")
    release.unpack(folder / "job", workspace.built("job/dist.tar"))
    workspace.bazel("clean", "--expunge")
    shutil.copy(TRAIN, folder / "rank.py")
    shutil.copytree(wheels["nvidia_cuda_runtime"] / "site-packages/nvidia/cu13", folder / "job/sdk")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def nodes(job, wheel, tmp_path_factory) -> Iterator[list[cluster.Node]]:
    folder = tmp_path_factory.mktemp("cluster")
    build_library(folder / "usr/lib/libcudart.so.13", "the host's")
    for place in DRIVERS.values():
        (folder / place[1:]).mkdir(parents=True)
    driver = build_driver(folder / "driver", devices=0).parent
    # The hosts' own Ray, on the release's version of Python as Ray demands.
    python = conda.prefix_with("python", "python=3.11")
    packages = {"ray": RAY, "job/package": wheel}
    for place, requirement in packages.items():
        pip = [cache.development_python(), "-m", "pip", "--python", python / "bin/python3"]
        run([*pip, "install", "--target", job / place, requirement])
    shutil.copytree(python, job / "python", symlinks=True)
    for path, site, module in [
        (folder / "usr/sbin/ray", "ray", "ray.scripts.scripts"),
        (job / "job/cli", "job/package", "gpu_runfiles"),
    ]:
        venv = job / f"{site}.venv"
        run([job / "python/bin/python3", "-m", "venv", "--without-pip", venv])
        (venv / "bin/python3").unlink()
        (venv / "bin/python3").symlink_to("/mnt/python/bin/python3")
        (venv / "pyvenv.cfg").write_text("home = /mnt/python/bin\n")
        (venv / "lib/python3.11/site-packages/own.pth").write_text(f"/mnt/{site}\n")
        path.parent.mkdir(exist_ok=True)
        path.write_text(f'#!/bin/sh\nexec /mnt/{site}.venv/bin/python3 -m {module} "$@"\n')
        path.chmod(0o755)
    with cluster.start(folder, f"mount --bind {job} /mnt") as started:
        for node in started:
            node.sh(f"mount --bind {driver} {DRIVERS[node.name]}")
        yield started


@contextlib.contextmanager
def without_the_job(node: cluster.Node) -> Iterator[None]:
    node.sh("mount -t tmpfs none /mnt/job")
    try:
        yield
    finally:
        node.sh("umount /mnt/job")


def submit(node: cluster.Node, command: str, **options) -> str:
    script = f"rm -f train.log; trap 'cat train.log 2>/dev/null || true' EXIT\n{command}"
    return node.sh(script, **options)


def pinned_ranks(output: str) -> list[str]:
    """Returns the nodes that reported. Each must have the pinned runtime and its own driver."""
    reports = re.findall(r"^rank (\S+) (\S+) (.*)$", output, re.MULTILINE)
    for node, variable, mapped in reports:
        runtime, driver = mapped.split()
        assert runtime.startswith("/mnt/job/"), output
        assert (variable, driver) == (DRIVERS[node], f"{DRIVERS[node]}/libcuda.so.1"), output
    return sorted(node for node, _, _ in reports)


def test_with_no_launcher_a_rank_gets_the_hosts_runtime(nodes):
    output = nodes[1].sh(f"LD_LIBRARY_PATH={DRIVERS['node2']} {HOSTS}")
    assert "/libcudart.so.13" in output
    assert "/mnt/" not in output


@pytest.mark.parametrize("name", JOBS)
def test_every_rank_is_pinned(nodes, name):
    assert pinned_ranks(submit(nodes[0], JOBS[name])) == ["node1", "node2"]


def test_srun_pins_a_program_of_the_host_where_the_files_are(nodes):
    output = nodes[0].sh(f"/mnt/job/train srun --nodes=2 {HOSTS}")
    assert pinned_ranks(output) == ["node1", "node2"]


@pytest.mark.parametrize("name", JOBS)
def test_the_job_stops_where_a_node_lacks_the_files(nodes, name):
    with without_the_job(nodes[1]):
        output = submit(nodes[0], JOBS[name], fails=True)
    assert "node2" not in pinned_ranks(output)
    assert re.search(r"/mnt/job/\S+.*(No such file|not found)|Executable: /mnt/job/", output), (
        output
    )


@contextlib.contextmanager
def ray_cluster(nodes: list[cluster.Node], recipe: str) -> Iterator[None]:
    nodes[0].sh("ray get-auth-token --generate")  # The nodes share their home.
    try:
        for node, line in zip(nodes, recipe.splitlines(), strict=True):
            own = shlex.quote(f'--resources={{"{node.name}": 1}}')
            small = "--num-cpus=1 --object-store-memory=100000000 --disable-usage-stats"
            address = f"--node-ip-address=$(getent hosts {node.name} | cut -d' ' -f1)"
            node.sh(
                f"{line.partition('#')[0]} {own} {small} {address} >ray.log 2>&1 || ! cat ray.log"
            )
        yield
    finally:
        nodes[0].sh("ray stop --force", fails=None)


def drive(node: cluster.Node, connect: str, **options) -> str:
    return node.sh(f"/mnt/job/train ray {shlex.quote(connect)} node1 node2", **options)


def test_the_workers_of_a_ray_cluster_that_exec_started_are_pinned(nodes):
    with ray_cluster(nodes, RAY_START):
        assert pinned_ranks(drive(nodes[0], "ray.init('auto')")) == ["node1", "node2"]
    with without_the_job(nodes[1]):
        assert "not found" in nodes[1].sh(RAY_START.splitlines()[1], fails=True)


def test_a_driver_pins_its_workers_in_a_running_ray_cluster(nodes):
    with ray_cluster(nodes, RAY_START.replace("GPU_RUNFILES_COMMAND=exec /mnt/job/train ", "")):
        assert pinned_ranks(drive(nodes[0], RAY_INIT)) == ["node1", "node2"]
        with without_the_job(nodes[1]):
            assert pinned_ranks(drive(nodes[0], RAY_INIT, fails=True)) == ["node1"]
