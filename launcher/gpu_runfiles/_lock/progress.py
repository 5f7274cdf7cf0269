"""Tells the user what lock is doing."""

import sys

_STEP = 50_000_000


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Meter:
    """Counts a download's bytes. It prints whole lines, which suit a log as well as a terminal."""

    def __init__(self, total: int | None) -> None:
        self.total = total
        self.done = 0

    def add(self, size: int) -> None:
        self.done += size
        if self.done % _STEP < size:
            say(f"  {self.done // 10**6}{f' of {self.total // 10**6}' if self.total else ''} MB")
