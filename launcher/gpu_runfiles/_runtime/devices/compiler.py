"""Drives NVRTC or hiprtc, whose functions differ only in their prefix."""

import ctypes
from collections.abc import Sequence
from typing import Any

from gpu_runfiles._runtime.stubs import GpuError, checked, output_of


def compile_with(
    library: str, product: str, file_name: str, source: str, options: Sequence[str]
) -> bytes:
    """Returns what the library's Get<product> gives. A GpuError has the log as `detail`."""

    def function(name: str) -> Any:
        return getattr(checked(library), library + name)

    def read(what: str) -> bytes:
        size = ctypes.c_size_t()
        function(f"Get{what}Size")(program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value + 1)
        if size.value:  # hiprtc refuses to copy an empty log.
            function(f"Get{what}")(program, buffer)
        return buffer.raw[: size.value]

    words = (ctypes.c_char_p * len(options))(*(word.encode() for word in options))
    file = source.encode(), file_name.encode()
    program = output_of(function("CreateProgram"), ctypes.c_void_p, *file, 0, None, None)
    try:
        function("CompileProgram")(program, len(words), words)
        return read(product)
    except GpuError as error:
        log = read("ProgramLog").rstrip(b"\0").decode(errors="replace")
        raise GpuError(error.function, error.status, error.name, log) from None
    finally:
        function("DestroyProgram")(ctypes.byref(ctypes.c_void_p(program)))
