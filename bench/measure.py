"""Timing one entrant in a process of its own, where no other library's threads can disturb it."""

from __future__ import annotations

import ctypes
import multiprocessing
import re
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bench.job import Entrant, Job

SHORTEST_BATCH = 0.002  # seconds; quicker calls are timed several at once
FEWEST_RUNS = 3
WARM_SECONDS = 0.3  # a slower call may run once: what a warm cache could save is below the noise


@dataclass
class Measurement:
    """The best time of a call, and the memory that it needed beyond its input."""

    seconds: float
    peak_bytes: float | None
    digest: Any


def duration(seconds: float) -> str:
    """Spell a time in a unit that suits it."""
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("us", 1e-6)
    return f"{seconds / size:.3g} {unit}"


def memory(measured: Measurement) -> str:
    """Spell a peak of memory."""
    return "?" if measured.peak_bytes is None else f"{measured.peak_bytes / 1e6:.0f} MB"


def measure(job: Job, entrant: Entrant, data: Any, budget: float) -> Measurement | str:
    """Return the measurement, or the reason why there is none."""
    fork = multiprocessing.get_context("fork")
    receiver, sender = fork.Pipe(duplex=False)
    child = fork.Process(target=_report, args=(sender, job, entrant, data, budget))
    child.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        return "crashed"
    finally:
        child.join()


def _report(sender: Connection, job: Job, entrant: Entrant, data: Any, budget: float) -> None:
    warnings.simplefilter("ignore")
    try:
        module, prepared = import_module(entrant.module), entrant.prepare(data)
        held = start_watching_memory()
        started = perf_counter()
        result = entrant.run(module, prepared)
        first = perf_counter() - started
        peak = None if held is None else status_bytes("VmHWM") - held
        digest = job.digest(data, entrant.answer(result))
        del result
        seconds = _best_time(lambda: entrant.run(module, prepared), first, budget)
        sender.send(Measurement(seconds, peak, digest))
    except ImportError as error:
        sender.send(f"not installed ({error.name})")
    except Exception as error:
        sender.send(f"failed ({error!r:.120})")


def _best_time(call: Callable[[], Any], first: float, budget: float) -> float:
    best, runs, spent = first, 1, first
    while spent < budget or (runs < FEWEST_RUNS and best < max(3 * budget, WARM_SECONDS)):
        batch = int(SHORTEST_BATCH / best) + 1
        started = perf_counter()
        for _ in range(batch):
            call()
        elapsed = perf_counter() - started
        best, runs, spent = min(best, elapsed / batch), runs + 1, spent + elapsed
    return best


def start_watching_memory() -> int | None:
    """Reset the peak of resident memory, and return the present size; None except on Linux."""
    if sys.platform != "linux":
        return None
    libc = ctypes.CDLL(None)
    if hasattr(libc, "malloc_trim"):
        libc.malloc_trim(0)  # or the call could reuse free memory unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    return status_bytes("VmRSS")


def status_bytes(field: str) -> int:
    """Return one of the sizes that Linux reports of this process."""
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])
