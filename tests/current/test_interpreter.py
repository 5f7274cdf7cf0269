"""`NAME.python` and `sys.executable`, in each way in which rules_python starts a program."""

import pytest

from support import interpreters, release
from support.commands import run
from support.current_stack import MODES, SETTING

WAYS = MODES | {"temporary venv": [f"{SETTING}venvs_use_declare_symlink=no"]}

ON_TORCH = """
import ctypes, os, sys, gpu_runfiles, torch

def mapped():
    ctypes.CDLL("libcudart.so.13")
    audit = gpu_runfiles.audit()
    return [str(path) for path in audit.vendored + audit.leaks if "libcudart" in path.name]

class Paths(torch.utils.data.Dataset):
    def __len__(self): return 2
    def __getitem__(self, index): return " ".join(mapped())

if __name__ == "__main__":
    (own,) = mapped()
    assert "/site-packages/nvidia/" in own
    for method in ("fork", "forkserver", "spawn"):
        loader = torch.utils.data.DataLoader(Paths(), num_workers=1, multiprocessing_context=method)
        assert [path for (path,) in loader] == [own, own]
    assert torch.compile(lambda x: 2 * x + 1)(torch.ones(2)).tolist() == [3, 3]

    from jupyter_client.manager import start_new_kernel
    manager, client = start_new_kernel(kernel_name="train", env={"HOME": os.environ["HOME"]})
    said = []
    code = "import torch, gpu_runfiles; print(*gpu_runfiles.audit().vendored)"
    client.execute_interactive(code, output_hook=lambda message: said.append(message["content"]))
    manager.shutdown_kernel(now=True)
    assert own in str(said), said
"""


@pytest.fixture(scope="module", autouse=True)
def programs(stack):
    interpreters.write(stack)


@pytest.mark.parametrize("way", WAYS)
def test_from_bazel_bin_in_a_test_and_in_a_release(stack, way, tmp_path):
    stack.bazel("test", *WAYS[way], "//job:all", "//job:main.python")
    # rules_python's own bootstraps look for bash and env on PATH.
    interpreters.check_children("/usr/bin/env", "PATH=/usr/bin:/bin", stack.built("job/main"))
    interpreters.check_it_behaves_as_python(stack.built("job/main.python"))
    if way in ("system_python", "script"):
        unpacked = release.unpack(tmp_path / "release", stack.built("job/dist.tar"))
        root = release.bare_root(tmp_path / "root", "libcudart.so.13")
        inside = [*release.inside(root, unpacked, "/mnt"), "--tmpfs", "/tmp", "--tmpfs", "/dev/shm"]
        interpreters.check_it_behaves_as_python(*inside, "/mnt/main.python")
        interpreters.check_children(*inside, "/mnt/main")


def test_data_loaders_torch_compile_and_a_jupyter_kernel(stack, tmp_path):
    build = """
    gpu_py_binary(name = "train", srcs = ["train.py"], deps = ["@pip//torch", "@pip//ipykernel"])
    """
    stack.package("training", build, train_py=ON_TORCH)
    stack.bazel("build", "//training:train", "//training:train.python")
    home = {"HOME": tmp_path, "TORCHINDUCTOR_CACHE_DIR": tmp_path}
    python = stack.built("training/train.python")
    run([python, "-m", "ipykernel", "install", "--user", "--name=train"], env=home)
    run([stack.built("training/train")], env=home, timeout=500)
