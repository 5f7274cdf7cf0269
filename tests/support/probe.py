"""A C program that loads what its arguments name, and says which copies it got."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from support.commands import run

#: For `build_library(code=…)`: lets the probe's `via=` make that library the caller of dlopen.
OPENER = """
#include <dlfcn.h>
void *open_for(const char *name) { void *volatile found = dlopen(name, RTLD_NOW); return found; }
"""

_SOURCE = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *after(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

int main(int count, char **arguments) {
  void *(*open_for)(const char *) = NULL;
  for (int index = 1; index < count; index++) {
    const char *step = arguments[index], *name;
    void *handle;
    if ((name = after(step, "cd="))) {
      if (chdir(name)) return 1;
      continue;
    }
    if ((name = after(step, "via="))) {
      if (!(handle = dlopen(name, RTLD_NOW))) return fputs(dlerror(), stderr), 1;
      open_for = dlsym(handle, "open_for");
      continue;
    }
    if (!strcmp(step, "global")) handle = dlopen(NULL, RTLD_NOW);
    else if ((name = after(step, "dlmopen="))) handle = dlmopen(LM_ID_NEWLM, name, RTLD_NOW);
    else if ((name = after(step, "deep="))) handle = dlopen(name, RTLD_NOW | RTLD_DEEPBIND);
    else handle = open_for ? open_for(step) : dlopen(step, RTLD_NOW);
    const char *(*which_copy)(void) = handle ? dlsym(handle, "which_copy") : NULL;
    printf("answer %s\n", !handle ? dlerror() : which_copy ? which_copy() : "anonymous");
  }
  char line[8192];
  FILE *maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps)) {
    if (strchr(line, '/')) printf("mapped %s", strchr(line, '/'));
  }
  return fclose(maps);
}
"""


@dataclass
class Report:
    #: For each request, what `which_copy()` returned, or else `dlerror()`.
    answers: list[str]
    mapped: set[Path]
    stderr: str

    def mapped_under(self, folder: Path) -> set[Path]:
        return {path for path in self.mapped if path.is_relative_to(folder)}


def build_program(path: Path, source: str = _SOURCE, flags: Sequence[object] = ()) -> Path:
    """Builds the probe, or another `source`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    linking = ["-Wl,--no-as-needed", *flags, "-ldl", "-pthread"]
    run(["cc", "-o", path, "-xc", "-", "-xnone", *linking], input=source)
    return path


def launcher(cli: Path, *sdks: Path, allow_host: Sequence[str] = ()) -> list[object]:
    """Returns the words that go before a command to run it on `sdks`."""
    options = [f"--sdk={sdk}" for sdk in sdks] + [f"--allow-host={glob}" for glob in allow_host]
    return [cli, "run", *options, "--"]


def report(command: Sequence[object], **options) -> Report:
    """Runs a command that ends in the probe."""
    result = run(command, **options)
    lines = [line.partition(" ") for line in result.stdout.splitlines()]
    return Report(
        [text for kind, _, text in lines if kind == "answer"],
        {Path(text) for kind, _, text in lines if kind == "mapped"},
        result.stderr,
    )


def environment_of(prefix: Sequence[object], **options) -> dict[str, str]:
    """Returns the environment that a command gets after `prefix`."""
    entries = run([*prefix, "env", "-0"], **options).stdout.split("\0")[:-1]
    return dict(entry.split("=", 1) for entry in entries)


def with_original_roots(text: str) -> str:
    """Replaces each root of links, as $CUDA_HOME names one, with the folder that it stands for."""
    for holder in re.findall(r"/[^\s:=\"']*/roots/[0-9a-f]{16}-[0-9a-f]{8}", text):
        (root,) = Path(holder).iterdir()
        link = min(path for path in (*root.iterdir(), *root.glob("bin/*")) if path.is_symlink())
        target = os.path.normpath(os.readlink(link))
        text = text.replace(str(root), target.removesuffix(f"/{link.relative_to(root)}"))
    return text
