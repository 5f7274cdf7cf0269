"""Leasing a free device, waiting for a taken one, and taking over a freed one."""

import os
import signal
import statistics
import sys
import time
from pathlib import Path

from benchmarks.measure import bare_start, compare
from gpu_runfiles._testing import lease

# Eight devices with an index and a UUID each, which no real test knows.
POOL = {str(index): [f"benchmark {index}", f"benchmark uuid {index}"] for index in range(8)}


class Taker:
    """A process that takes devices, and holds them until it is killed."""

    def __init__(self, wanted: int) -> None:
        reading, writing = os.pipe()
        self.pid = os.fork()
        if not self.pid:
            began = time.monotonic()
            lease.take(POOL, wanted, 1, on_waiting=lambda: None)
            os.write(writing, f"{began} {time.monotonic()}\n".encode())
            signal.pause()
            sys.exit()
        os.close(writing)
        self.report = open(reading)  # noqa: SIM115

    def times(self) -> tuple[float, float]:
        """Waits for it to have them, and returns when it asked and when it got them."""
        with self.report:
            began, ended = map(float, self.report.readline().split())
        return began, ended

    def kill(self) -> float:
        """Returns the processor time that it used."""
        os.kill(self.pid, signal.SIGKILL)
        usage = os.wait4(self.pid, 0)[2]
        return usage.ru_utime + usage.ru_stime


def take_the_last_free() -> float:
    taker = Taker(1)
    began, ended = taker.times()
    taker.kill()
    return ended - began


def wait_for(seconds: float) -> tuple[float, float]:
    """Returns how long after the holder's end the waiter had a device, and its processor time."""
    holder = Taker(len(POOL))
    holder.times()
    waiter = Taker(1)
    time.sleep(seconds)
    freed = time.monotonic()
    holder.kill()
    return waiter.times()[1] - freed, waiter.kill()


def main(scratch: Path) -> None:
    others = Taker(len(POOL) - 1)
    others.times()
    compare("Leasing the last of 8 devices, against a start", take_the_last_free, bare_start, 51)
    others.kill()
    delays = [wait_for(0.1 + number / 1000)[0] * 1000 for number in range(51)]
    print(f"Taking over: {statistics.median(delays):.0f} ms, at most {max(delays):.0f} ms")
    print(f"Processor time of a queue's head, against its wait: {wait_for(5)[1] / 5:.4f}")
