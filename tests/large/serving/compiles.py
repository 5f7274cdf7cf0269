"""Compiles with one framework. It prints what it got, and each header that a compiler read."""

import glob
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import gpu_runfiles


def _compilers_of(library: str) -> list[str]:
    return sorted(
        {each.decode() for each in re.findall(rb"GCC: \([^\0]+", Path(library).read_bytes())}
    )


def _log_headers() -> Path:
    """GCC appends to this file, whatever its command line is."""
    log = Path(os.environ["HOME"], "headers.d")
    log.unlink(missing_ok=True)
    os.environ["SUNPRO_DEPENDENCIES"] = str(log)
    return log


def _headers_in(text: str) -> list[str]:
    paths = {word for word in text.split() if word.startswith("/") and os.path.isfile(word)}
    return sorted(map(os.path.realpath, paths))


def triton() -> dict:
    import triton
    import triton.language as tl
    from triton.backends.compiler import GPUTarget
    from triton.backends.nvidia import driver

    globals()["tl"] = tl  # Triton looks a kernel's names up there.

    @triton.jit
    def twice(values):
        tl.store(values, tl.load(values) * 2)

    log = _log_headers()
    launcher = driver.CudaUtils().launch.__self__.__file__
    source = triton.compiler.ASTSource(twice, {"values": "*fp32"})
    cubin = triton.compile(source, GPUTarget("cuda", 90, 32)).asm["cubin"]
    headers = _headers_in(log.read_text())
    return {"result": cubin[1:4].decode(), "compilers": _compilers_of(launcher), "headers": headers}


def inductor() -> dict:
    import torch

    log = _log_headers()
    result = torch.compile(lambda x: (x * 2 + 1).relu().sum(), fullgraph=True)(
        torch.arange(-3.0, 5)
    )
    libraries = glob.glob(f"{os.environ['TORCHINDUCTOR_CACHE_DIR']}/*/*.main.so")
    compilers = sorted({name for each in libraries for name in _compilers_of(each)})
    return {
        "result": result.item(),
        "compilers": compilers,
        "headers": _headers_in(log.read_text()),
    }


def flashinfer() -> dict:
    from flashinfer.jit.quantization import gen_quantization_module

    spec = gen_quantization_module()
    module, library = spec.build_and_load(), spec.get_library_path()
    deps = ["ninja", "-C", library.parent, "-t", "deps"]
    return {
        "result": callable(module.packbits),
        "compilers": _compilers_of(library),
        "headers": _headers_in(subprocess.check_output(deps, text=True)),
        "written": library.stat().st_mtime_ns,
    }


def vllm() -> dict:
    import cutlass.cute
    import vllm
    from vllm.utils.flashinfer import has_flashinfer
    from vllm.utils.import_utils import has_cutedsl

    return {"result": [vllm.LLM.__name__, has_flashinfer(), has_cutedsl(), bool(cutlass.cute.jit)]}


if __name__ == "__main__":
    found = globals()[sys.argv[1]]()
    print("\nreport", json.dumps(found | {"leaks": list(map(str, gpu_runfiles.audit().leaks))}))
