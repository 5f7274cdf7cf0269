"""`gpu_runfiles.load` from many threads and across fork. test_loader.py does so with dlopen."""

import json

from support.commands import run
from support.libraries import build_library
from support.probe import launcher

PROGRAM = r"""
import ctypes, json, os, signal, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
from gpu_runfiles import LibraryNotFoundError, load

names, parent = sys.argv[1:], os.getpid()
start, loading = threading.Barrier(64), threading.Semaphore(0)

def which_copy(name):
    try:
        return ctypes.CFUNCTYPE(ctypes.c_char_p)(("which_copy", load(name)))().decode()
    except LibraryNotFoundError:
        return "refused"

def load_all(first):
    start.wait()
    return {name: which_copy(name) for name in (names * 2)[first % len(names) :][: len(names)]}

def load_in_threads(meanwhile=lambda: None):
    with ThreadPoolExecutor(64) as pool:
        answers = pool.map(load_all, range(64))
        meanwhile()
        for each in answers:
            os.write(1, json.dumps(each).encode() + b"\n")

def linger(event, arguments):
    # Lets the main thread fork while this one is inside `load`.
    if event == "ctypes.dlopen" and os.getpid() == parent:
        loading.release()
        time.sleep(0.01)

def fork():
    global start
    if not os.fork():
        signal.alarm(60)
        start = threading.Barrier(64)
        load_in_threads()
        os._exit(0)

def fork_during_loads():
    for _ in range(3):
        loading.acquire()
        fork()

fork()
sys.addaudithook(linger)
load_in_threads(fork_during_loads)
fork()
sys.exit(any([os.wait()[1] for _ in range(5)]))
"""


def test_64_threads_in_a_parent_and_in_its_forks_get_the_same_copies(cli, python, tmp_path):
    pinned = ["cudart", "cublas", "cufft", "curand", "cusparse", "cusolver"]
    for name in [*pinned, "nccl", "stranger"]:
        build_library(tmp_path / f"host/lib{name}.so", "host")
    for name in pinned:
        build_library(tmp_path / f"sdk/lib/lib{name}.so.12", name)
    expected = {name: name for name in pinned} | {"nccl": "refused", "stranger": "host"}
    command = [*launcher(cli, tmp_path / "sdk"), python, "-c", PROGRAM, *expected]
    lines = run(command, env={"LD_LIBRARY_PATH": tmp_path / "host"}).stdout.splitlines()
    assert [json.loads(line) for line in lines] == [expected] * 64 * 6
