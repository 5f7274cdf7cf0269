"""The one way in which a command tells its user that it can't go on."""

import sys
from collections.abc import Callable


class UserError(Exception):
    """A problem that the user can fix. The message names the cause and the remedy."""


def exit_on_error(work: Callable[[], object], status: int = 1) -> None:
    """Does `work`, and turns what the user can fix into a message and an exit status."""
    try:
        work()
    except (UserError, OSError) as error:
        print(f"gpu_runfiles: {error}", file=sys.stderr)
        sys.exit(status)
    except KeyboardInterrupt:
        sys.exit(130)
