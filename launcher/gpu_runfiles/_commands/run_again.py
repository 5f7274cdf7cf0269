"""The script by which `gpu-runfiles run` is started again: on another machine, or for a child.

Python runs it with -I and -S, since the working folder and the variables are then the program's.
Its arguments are NAME=VALUE up to `--`, and then the command. run.py writes them.
"""

import sys


def main(arguments: list[str]) -> None:
    end = arguments.index("--")
    options: dict[str, list[str]] = {"path": [], "sdk": [], "allow-host": []}
    for name, _, value in (word.partition("=") for word in arguments[:end]):
        options.setdefault(name, []).append(value)
    sys.path += [folder for folder in options["path"] if folder not in sys.path]

    from gpu_runfiles._commands import run
    from gpu_runfiles._formats.errors import exit_on_error

    exit_on_error(lambda: run.again(options, arguments[end + 1 :]))


if __name__ == "__main__":
    main(sys.argv[1:])
