"""A rank that says what it has mapped. With arguments it runs them, or drives Ray."""

import ctypes
import os
import subprocess
import sys


def report():
    for name in ("libcudart.so.13", "libcuda.so.1"):
        ctypes.CDLL(name)
    with open("/proc/self/maps") as maps:
        mapped = sorted({line.split()[-1] for line in maps if "/libcuda" in line})
    return f"rank {os.uname().nodename} {os.environ.get('TRITON_LIBCUDA_PATH')} {' '.join(mapped)}"


def drive_ray(connect):
    import ray

    exec(connect, {"ray": ray, "sys": sys})
    work = ray.remote(report)
    tasks = [work.options(resources={name: 1}, max_retries=0).remote() for name in sys.argv[3:]]
    for task in tasks:
        print(ray.get(task, timeout=45), flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["ray"]:
        drive_ray(sys.argv[2])
    elif sys.argv[1:]:
        sys.exit(subprocess.call([word.replace("PYTHON", sys.executable) for word in sys.argv[1:]]))
    else:
        if "TORCHELASTIC_RUN_ID" in os.environ:
            import torch.distributed

            torch.distributed.init_process_group("gloo")
            torch.distributed.all_reduce(total := torch.ones(1))
            assert total.item() == 2
            torch.distributed.destroy_process_group()
        print(report(), flush=True)
