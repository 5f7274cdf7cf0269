"""Allocators, rustc, valgrind and 32-bit programs, which an audit module could harm."""

import json
import os
from pathlib import Path

import pytest

from support import manual
from support.commands import run
from support.libraries import build_library
from support.probe import build_program, launcher, report
from toolbox import conda, debian

THREADS = """
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
int mallctl(const char *, void *, size_t *, void *, size_t);

// Returns what jemalloc has counted for this thread alone.
static void *work(void *size) {
  size_t counted, length = sizeof counted;
  void *volatile memory = malloc((size_t)size);
  mallctl("thread.allocated", &counted, &length, NULL, 0);
  free(memory);
  return (void *)counted;
}

int main(void) {
  for (size_t size = 1 << 22; size >= 1 << 20; size /= 2) {
    pthread_t thread;
    void *counted;
    pthread_create(&thread, NULL, work, (void *)size);
    pthread_join(thread, &counted);
    printf("%zu ", (size_t)counted >> 20);
  }
}
"""


@pytest.fixture(scope="module")
def jemalloc() -> Path:
    """This build keeps each thread's state in dynamic TLS."""
    return conda.prefix_with("jemalloc", "jemalloc=5.3.0") / "lib/libjemalloc.so.2"


@pytest.fixture
def sdk(tmp_path) -> Path:
    build_library(tmp_path / "sdk/lib/libcudart.so.13", "pinned")
    return tmp_path / "sdk"


def test_a_preloaded_allocator(cli, sdk, jemalloc, tmp_path):
    preloaded = {"LD_PRELOAD": jemalloc}
    probe = build_program(tmp_path / "probe")
    seen = report([*launcher(cli, sdk), probe, "libcudart.so.13"], env=preloaded)
    assert (seen.answers, jemalloc.resolve() in seen.mapped) == (["pinned"], True)
    examined = json.loads(run([cli, "doctor", "--json", f"--sdk={sdk}"], env=preloaded).stdout)
    assert [library["status"] for library in examined["libraries"]] == ["ok"]


def test_a_linked_allocator_keeps_its_threads_apart(cli, sdk, jemalloc, tmp_path):
    flags = [jemalloc, f"-Wl,-rpath,{jemalloc.parent}"]
    program = build_program(tmp_path / "threads", THREADS, flags)
    assert run([*launcher(cli, sdk), program]).stdout == run([program]).stdout == "4 2 1 "


@pytest.mark.large
def test_valgrind_with_the_manuals_flag(cli, sdk, tmp_path):
    flag = "--run-libc-freeres=no"
    assert flag in manual.read("docs/limits.md")
    valgrind = conda.prefix_with("valgrind", "valgrind") / "bin/valgrind"
    command = [valgrind, "--tool=none", "-q", flag, build_program(tmp_path / "probe")]
    assert report([*launcher(cli, sdk), *command, "libcudart.so.13"]).answers == ["pinned"]


@pytest.mark.large
def test_a_32_bit_child_runs_and_prints_what_the_manual_says(cli, sdk, tmp_path):
    if not debian.is_this_system() or os.uname().machine != "x86_64":
        pytest.skip("takes a 32-bit glibc from Debian")
    ld_so = debian.unpacked("libc6-i386") / "usr/lib32/ld-linux.so.2"
    source = 'void _start(void) { __asm__("int $0x80" :: "a"(1), "b"(0)); }'
    flags = ["-m32", "-nostdlib", "-pie", f"-Wl,--dynamic-linker={ld_so}", "-o", tmp_path / "child"]
    run(["cc", "-xc", "-", *flags], input=source)
    printed = "cannot be loaded as audit interface: wrong ELF class: ELFCLASS64; ignored"
    assert printed in run([*launcher(cli, sdk), tmp_path / "child"]).stderr
    assert printed in " ".join(manual.read("docs/limits.md").split())


@pytest.mark.large
def test_cargo_builds(cli, sdk, tmp_path):
    """rustc's own library has over 8 KiB of static thread-local storage."""
    rust = conda.prefix_with("rust", "rust") / "bin"
    env = {"PATH": f"{rust}:{os.environ['PATH']}", "CARGO_HOME": tmp_path / "home"}
    env["RUSTFLAGS"] = "-Clinker=cc"
    script = "cargo new --vcs=none hello && cd hello && cargo run --offline"
    said = run([*launcher(cli, sdk), "sh", "-c", script], env=env, cwd=tmp_path).stdout
    assert said == "Hello, world!\n"
