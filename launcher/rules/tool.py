"""The tool of the build's actions. Its first argument names one."""

import importlib
import sys

from gpu_runfiles._formats.errors import exit_on_error

package = "_plan" if sys.argv[1] in ("join", "plan", "scan", "stub") else "_release"
action = importlib.import_module(f"gpu_runfiles.{package}.action")
exit_on_error(lambda: action.run(*sys.argv[1:]))
