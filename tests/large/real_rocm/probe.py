"""probe.py OPERATION [NAME=VALUE]...: calls rocBLAS or hipBLASLt, and prints the answers as JSON.

The variables are set here, or with no value removed, where the launcher can't correct them.
"""

import ctypes
import json
import os
import sys
from ctypes import byref, c_int, c_int64, c_uint64, c_void_p

HIP_R_32F = 0
HIP_R_16F = 2
HIPBLAS_COMPUTE_32F = 2
SIZE = 128


def create(function, *arguments) -> c_void_p:
    made = c_void_p()
    if status := function(byref(made), *arguments):
        sys.exit(f"{function.__name__} returned {status}")
    return made


def initialize() -> dict[str, int]:
    rocblas = ctypes.CDLL("librocblas.so")
    rocblas.rocblas_initialize()  # It returns nothing, and aborts on failure.
    return {"status": rocblas.rocblas_create_handle(byref(c_void_p()))}


def heuristic() -> dict[str, int]:
    lt = ctypes.CDLL("libhipblaslt.so")
    shape = c_uint64(SIZE), c_uint64(SIZE), c_int64(SIZE)
    results = (c_uint64 * 32)()  # Room to spare for one hipblasLtMatmulHeuristicResult_t.
    found = c_int()
    status = lt.hipblasLtMatmulAlgoGetHeuristic(
        create(lt.hipblasLtCreate),
        create(lt.hipblasLtMatmulDescCreate, HIPBLAS_COMPUTE_32F, HIP_R_32F),
        *(create(lt.hipblasLtMatrixLayoutCreate, HIP_R_16F, *shape) for _ in "ABCD"),
        create(lt.hipblasLtMatmulPreferenceCreate),
        1,
        results,
        byref(found),
    )
    return {"status": status, "algorithms": found.value}


def softmax() -> dict[str, int]:
    lt = ctypes.CDLL("libhipblaslt.so")
    matrix = ctypes.c_float * (SIZE * SIZE)
    return {"status": lt.hipblasltExtSoftmax(HIP_R_32F, SIZE, SIZE, 1, matrix(), matrix(), None)}


if __name__ == "__main__":
    operation, *assignments = sys.argv[1:]
    for name, _, value in (assignment.partition("=") for assignment in assignments):
        os.environ.pop(name, None)
        os.environ.update({name: value} if value else {})
    operations = {"initialize": initialize, "heuristic": heuristic, "softmax": softmax}
    print(json.dumps(operations[operation]()))
