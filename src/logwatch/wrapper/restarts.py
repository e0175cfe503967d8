"""Decides whether a job that has ended is started again, and after how long."""

from collections.abc import Sequence

from logwatch.model.run import Run

_TRIES_AT_ONE_STEP = 3
_LONGEST_PAUSE = 60.0


def reason_to_give_up(runs: Sequence[Run]) -> str | None:
    """A failure that looks like bad luck is none if it keeps coming at the same step."""
    steps = [run.last_step for run in runs[-_TRIES_AT_ONE_STEP:]]
    if steps[0] is not None and steps == [steps[0]] * _TRIES_AT_ONE_STEP:
        return f"it has failed {_TRIES_AT_ONE_STEP} times at step {steps[0]}"
    return None


def pause_after(runs: Sequence[Run]) -> float:
    """It doubles with each attempt in a row that has come no further than the one before."""
    pause = 1.0
    for earlier, later in zip(runs[-2::-1], runs[::-1], strict=False):
        if (later.last_step or 0) > (earlier.last_step or 0) or pause >= _LONGEST_PAUSE:
            break
        pause *= 2
    return min(pause, _LONGEST_PAUSE)
