"""The tool of a release's actions."""

from gpu_runfiles._release.action import main

main()
