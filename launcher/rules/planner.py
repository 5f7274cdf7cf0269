"""The tool of the planning action."""

from gpu_runfiles._plan.action import main

main()
