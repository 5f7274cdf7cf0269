"""The main file of one of `gpu_lock`'s targets."""

import json

from gpu_runfiles._commands import lock_targets

lock_targets.%function%(**json.loads(%arguments%))
