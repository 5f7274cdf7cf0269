"""Two machines with real sshd, Open MPI and Slurm, in namespaces that have only loopback."""

import contextlib
import os
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.commands import run
from support.libraries import write_files
from toolbox import debian

NAMES = ("node1", "node2")
PACKAGES = "munge openmpi-bin openssh-client openssh-server slurm-client slurmctld slurmd"
PATH = "/usr/sbin:/usr/bin"

_SLURM = """
ClusterName=test
SlurmctldHost=node1
SlurmUser=root
SlurmdSpoolDir=/run/slurmd-%n
SlurmdPidFile=/run/slurmd-%n.pid
StateSaveLocation=/run/slurmctld
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
ReturnToService=2
NodeName=node1,node2 CPUs=1
PartitionName=all Nodes=ALL Default=YES State=UP
"""

_FILES = {
    "etc/hosts": "127.0.0.1 localhost\n127.0.0.2 node1\n127.0.0.3 node2\n",
    "etc/slurm/slurm.conf": _SLURM,
    "etc/slurm/cgroup.conf": "CgroupPlugin=cgroup/v1\n",
    "etc/ssh/ssh_config": "StrictHostKeyChecking no\nLogLevel ERROR\n",
    "etc/ssh/sshd_config": "HostKey /root/.ssh/id_ed25519\nStrictModes no\nUsePAM no\n",
    # It takes a loopback address for its own machine's, and skips that interface.
    "etc/openmpi/openmpi-mca-params.conf": "oob_tcp_if_include=lo\nif_base_do_not_resolve=1\n",
    # With no such file, Ray asks a cloud's metadata address as it starts.
    "home/ray_bootstrap_config.yaml": "cluster_name: test\nprovider: {type: local}\n",
}

# What installing the packages would link.
_ALTERNATIVES = {"usr/bin/mpirun": "orterun"} | {
    f"usr/sbin/{name}": f"{name}-wlm" for name in ("slurmctld", "slurmd", "slurmstepd")
}

# The packages' files are laid over this machine's, which stay as they are.
_SET_UP = """
ip link set lo up
ip address add 127.0.0.2/32 dev lo  # With 127.0.0.1 alone, glibc resolves no name for Slurm.
ip route add local 127.0.0.3 dev lo src 127.0.0.2  # Slurm answers to the sender.
hostname localhost
test "$(ip -o link | wc -l)" = 1
mount -t overlay overlay -o "lowerdir=$1/usr:$2/usr:/usr" /usr
mkdir "$1/work"
mount -t overlay overlay -o "lowerdir=$2/etc:/etc,upperdir=$1/etc,workdir=$1/work" /etc
mount -t tmpfs -o mode=755 none /run
mount -t tmpfs none /dev/shm
mkdir /run/sshd /run/munge
echo sshd:x:64000:65534::/run/sshd:/usr/sbin/nologin >>/etc/passwd
sed -i 's/^root:[^:]*:/root:*:/' /etc/shadow
mkdir "$1/home/.ssh"
ssh-keygen -q -t ed25519 -N '' -f "$1/home/.ssh/id_ed25519"
cp "$1/home/.ssh/id_ed25519.pub" "$1/home/.ssh/authorized_keys"
mount --bind "$1/home" /root
mungekey --create --keyfile=/run/munge/key
munged --force --key-file=/run/munge/key --log-file=/run/munge/log --seed-file=/run/munge/seed
"""


@dataclass(frozen=True)
class Node:
    name: str
    #: The words that go before a command for it to run there.
    enter: tuple[str, ...]

    def words(self, script: str) -> list[str]:
        variables = [f"PATH={PATH}", "HOME=/root", "OMPI_ALLOW_RUN_AS_ROOT=1"]
        variables.append("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1")
        return [*self.enter, "env", "-i", *variables, "sh", "-ec", f"exec 2>&1; cd\n{script}"]

    def sh(self, script: str, *, fails: bool | None = False) -> str:
        return run(self.words(script), fails=fails, timeout=300, stdin=subprocess.DEVNULL).stdout


@contextlib.contextmanager
def _held(before: tuple[str, ...], kinds: str, *script: object) -> Iterator[tuple[str, ...]]:
    """Keeps new namespaces in which a script has run, and yields the words that enter them."""
    text, *arguments = script
    unshare = ["unshare", *kinds.split(), "--fork", "--kill-child"]
    command = [*before, *unshare, "sh", "-ec", f"{text}\necho ready; read _", "sh", *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(list(map(str, command)), env={"PATH": PATH}, **pipes) as holder:
        assert holder.stdout.readline() == "ready\n"
        process = str(holder.pid)
        while children := Path(f"/proc/{process}/task/{process}/children").read_text().split():
            process = children[0]
            if Path(f"/proc/{process}/comm").read_text() == "sh\n":
                break
        yield "nsenter", f"--target={process}", "--net", "--pid", "--mount", "--uts"


@contextlib.contextmanager
def start(folder: Path, mounts: str) -> Iterator[list[Node]]:
    """`mounts` is a script that runs before /root is replaced, and whose mounts both nodes see."""
    if os.getuid():
        pytest.skip("sshd and Slurm need root")
    packages = debian.with_dependencies(*PACKAGES.split())
    write_files(folder, _FILES)
    for link, target in _ALTERNATIVES.items():
        (folder / link).parent.mkdir(parents=True, exist_ok=True)
        (folder / link).symlink_to(target)
    with contextlib.ExitStack() as stack:
        kinds = "--net --pid --mount --mount-proc --uts"
        network = stack.enter_context(_held((), kinds, mounts + _SET_UP, folder, packages))
        nodes = [
            Node(name, stack.enter_context(_held(network, "--mount --uts", f"hostname {name}")))
            for name in NAMES
        ]
        nodes[0].sh("mkdir /run/slurmctld; slurmctld")
        for node in nodes:
            node.sh(f"/usr/sbin/sshd -o ListenAddress={node.name} -o PidFile=none; slurmd")
        deadline = time.monotonic() + 60
        while nodes[0].sh("sinfo --noheader --states=idle --format=%D").strip() != "2":
            assert time.monotonic() < deadline, nodes[0].sh("scontrol show nodes")
            time.sleep(0.5)
        yield nodes
