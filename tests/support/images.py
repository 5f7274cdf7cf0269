"""Makes an OCI image of layers, and runs it with podman."""

import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from support.commands import run
from support.packages import sha256
from support.release import zstd_command
from toolbox import conda

_TYPES = "application/vnd.oci.image."


def write_image(folder: Path, layers: Sequence[Path], entrypoint: str) -> Path:
    """Writes the folder that rules_oci's oci_image would."""
    blobs = folder / "blobs/sha256"
    blobs.mkdir(parents=True)

    def blob(kind: str, content: Path | dict) -> dict:
        if isinstance(content, dict):
            (folder / "draft").write_text(json.dumps(content))
            content = folder / "draft"
        digest = sha256(content)
        shutil.copyfile(content, blobs / digest)
        size = content.stat().st_size
        return {"mediaType": _TYPES + kind, "digest": f"sha256:{digest}", "size": size}

    def unpacked_digest(layer: Path) -> str:
        script = '"$0" -dcf "$1" | sha256sum'
        return "sha256:" + run(["sh", "-c", script, zstd_command(), layer]).stdout.split()[0]

    stored = [blob("layer.v1.tar" + "+zstd" * (each.suffix == ".zst"), each) for each in layers]
    config = {
        "os": "linux",
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine],
        "config": {"Entrypoint": [entrypoint]},
        "rootfs": {"type": "layers", "diff_ids": list(map(unpacked_digest, layers))},
    }
    manifest = {"schemaVersion": 2, "config": blob("config.v1+json", config), "layers": stored}
    index = {"schemaVersion": 2, "manifests": [blob("manifest.v1+json", manifest)]}
    (folder / "index.json").write_text(json.dumps(index))
    (folder / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')
    return folder


def run_image(image: Path, scratch: Path) -> str:
    """Runs it as nobody, offline and with nothing writable, and returns what it prints."""
    prefix = conda.prefix_with("podman", "podman=5.8")
    podman = [prefix / "bin/podman", "--storage-driver=vfs", "--cgroup-manager=cgroupfs"]
    podman += ["--events-backend=none", f"--root={scratch}/storage", f"--tmpdir={scratch}/tmp"]
    env = {"PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    policy = f"--signature-policy={prefix}/etc/containers/policy.json"
    name = run([*podman, "pull", "--quiet", policy, f"oci:{image}"], env=env).stdout.strip()
    confined = ["--user=65534", "--read-only", "--read-only-tmpfs=false", "--network=none"]
    try:
        return run([*podman, "run", "--rm", *confined, name], env=env).stdout
    finally:
        run([*podman, "rmi", name], env=env)
