"""What the loader costs a program's other libraries, with 2,000 names in its table."""

from pathlib import Path

from benchmarks.measure import compare, install_package
from support.commands import run
from support.libraries import build_library
from support.probe import environment_of

PROGRAM = r"""
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>
void call_the_other_library(long times);
int main(int count, char **arguments) {
  clock_t start = clock();
  if (count == 1) call_the_other_library(5000000);
  for (int i = 1; i < count; i++) if (!dlopen(arguments[i], RTLD_NOW)) return 1;
  printf("%f\n", (double)(clock() - start) / CLOCKS_PER_SEC);
}
"""
CALLER = "void other(void); void call_the_other_library(long n) { while (n--) other(); }"


def main(scratch: Path) -> None:
    aliases = [f"libcudnn_{number}.so" for number in range(1999)]
    build_library(scratch / "sdk/lib/libcudnn.so", "", links=aliases)
    # Many, and all kept open. Reopening one library measures the kernel's tree of mappings in one
    # shape, and that moves the result by a tenth either way.
    unrelated = [build_library(scratch / f"libunrelated{n}.so", "").name for n in range(100)]
    other = build_library(scratch / "libother.so", "", code="void other(void) {}")
    caller = build_library(scratch / "libcaller.so", "", code=CALLER, needs=[other])
    program = scratch / "program"
    run(["cc", "-xc", "-", "-xnone", caller, other, "-ldl", "-o", program], input=PROGRAM)
    launcher = [install_package(scratch) / "gpu-runfiles", "run", "--sdk", scratch / "sdk", "--"]
    # Planned once, so that a round is short and its two halves meet the same machine.
    launched = environment_of(launcher, env={"LD_LIBRARY_PATH": scratch})
    plain = {name: value for name, value in launched.items() if name != "LD_AUDIT"}

    for title, command in (
        ("Unrelated dlopen, against no loader", [program, *unrelated]),
        ("Call between libraries, against no loader", [program]),
    ):
        compare(
            title,
            lambda command=command: float(run(command, env=launched).stdout),
            lambda command=command: float(run(command, env=plain).stdout),
            rounds=301,
        )
