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
  for (int i = 0; count > 1 && i < 200; i++) dlclose(dlopen(arguments[1], RTLD_NOW));
  printf("%f\n", (double)(clock() - start) / CLOCKS_PER_SEC);
}
"""
CALLER = "void other(void); void call_the_other_library(long n) { while (n--) other(); }"
IDLE_MODULE = """
unsigned la_version(unsigned version) { return version < 2 ? version : 2; }
char *la_objsearch(char *name) { return name; }
"""


def main(scratch: Path) -> None:
    aliases = [f"libcudnn_{number}.so" for number in range(1999)]
    build_library(scratch / "sdk/lib/libcudnn.so", "", links=aliases)
    build_library(scratch / "libunrelated.so", "")
    other = build_library(scratch / "libother.so", "", code="void other(void) {}")
    caller = build_library(scratch / "libcaller.so", "", code=CALLER, needs=[other])
    program = scratch / "program"
    run(["cc", "-xc", "-", "-xnone", caller, other, "-ldl", "-o", program], input=PROGRAM)
    launcher = [install_package(scratch) / "gpu-runfiles", "run", "--sdk", scratch / "sdk", "--"]
    # Planned once, so that a round is short and its two halves meet the same machine.
    launched = environment_of(launcher, env={"LD_LIBRARY_PATH": scratch})
    plain = {name: value for name, value in launched.items() if name != "LD_AUDIT"}
    idle = build_library(scratch / "idle.so", "", code=IDLE_MODULE, flags=["-nostdlib"])

    for title, command, baseline in (
        ("Unrelated dlopen, against no loader", [program, "libunrelated.so"], plain),
        (
            "The same, against an audit module that does nothing",
            [program, "libunrelated.so"],
            plain | {"LD_AUDIT": idle},
        ),
        ("Call between libraries, against no loader", [program], plain),
    ):
        compare(
            title,
            lambda command=command: float(run(command, env=launched).stdout),
            lambda command=command, env=baseline: float(run(command, env=env).stdout),
            rounds=301,
        )
