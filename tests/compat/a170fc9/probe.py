"""What the tests ask of their own process."""

import ctypes
import json
import os
import subprocess


def cuda_version(name):
    version = ctypes.c_int()
    ctypes.CDLL(name).cudaRuntimeGetVersion(ctypes.byref(version))
    return version.value


def mapped(stem):
    with open("/proc/self/maps") as maps:
        paths = {line.split(maxsplit=5)[-1].strip() for line in maps}
    return sorted(path for path in paths if os.path.basename(path).startswith(stem))


def refusal(name):
    try:
        ctypes.CDLL(name)
    except OSError as error:
        return str(error)
    raise AssertionError(f"{name} was loaded")


def doctor(program):
    environment = os.environ | {"GPU_RUNFILES_COMMAND": "doctor"}
    return json.loads(subprocess.check_output([program, "--json"], env=environment))
