"""`python -m gpu_runfiles`."""

from gpu_runfiles._commands.cli import main

if __name__ == "__main__":
    main()
