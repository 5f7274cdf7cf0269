"""The tools of no vendor's that compiling at run time takes, and the wheels that call them."""

from typing import NamedTuple

#: An SDK that has this file pins the host compiler.
MAIN_COMPILER = "cc"
#: Each name on PATH, and the programs of that SDK that may stand for it, best first.
HOST_COMPILERS = {
    "cc": ("cc",),
    "c++": ("c++",),
    "gcc": ("gcc", "cc"),
    "g++": ("g++", "c++"),
}
#: The variables that name one of them.
COMPILER_VARIABLES = {"CC": "cc", "CXX": "c++"}
#: These come first on PATH where an SDK or a wheel has them.
BUILD_TOOLS = ("cmake", "ninja")
#: An SDK with one of these can link on the host.
LINKING_PROGRAMS = (MAIN_COMPILER, "clang", "gcc")
#: Matches the static libraries that GCC and clang link unasked, and those that only exist so.
STATIC_LIBRARIES = (
    r"/lib(gcc|gcc_eh|clang_rt\.builtins[^/]*|[^/]+_nonshared"
    r"|stdc\+\+(fs|exp)|dl|pthread|rt|util)\.a$"
)

PYTHON_HEADER = "Python.h"


class Compiles(NamedTuple):
    """A wheel that compiles at run time."""

    #: What it compiles, to follow "in order to".
    purpose: str
    #: Programs on PATH, or PYTHON_HEADER.
    needs: tuple[str, ...]
    #: Programs that it can be told to do without, each with the variable and the value for that.
    optional: tuple[tuple[str, str, str], ...] = ()


WHEELS_THAT_COMPILE = {
    "deep-gemm": Compiles("compile its kernels", ("nvcc", "g++")),
    "flashinfer-python": Compiles("compile its kernels", ("nvcc", "c++", "ninja")),
    "pycuda": Compiles("compile a SourceModule", ("nvcc", "g++")),
    "tilelang": Compiles("compile its kernels", ("nvcc", "g++")),
    "torch": Compiles(
        "run torch.compile on the CPU",
        ("c++", PYTHON_HEADER),
        (("openssl", "TORCHINDUCTOR_CPP_CACHE_PRECOMPILE_HEADERS", "0"),),
    ),
    "triton": Compiles("launch any kernel", ("cc", PYTHON_HEADER)),
}
