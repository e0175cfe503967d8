"""The time by which alerts wait."""

import time

_EPOCH_OFFSET = time.time() - time.monotonic()


def steady_time() -> float:
    """Return seconds since the epoch, by a clock that was set at start-up and never steps.

    It runs with the monotonic clock, so no change of the wall clock holds an alert back. It starts from the wall clock,
    so the times in the state file still mean something after a restart.
    """
    return _EPOCH_OFFSET + time.monotonic()
