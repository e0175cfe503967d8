"""A slowdown or a diverging loss stands beside its run's incident, so that it never hides an error or takes one in."""

from logwatch.diagnose.entities.incident import IncidentState
from logwatch.diagnose.entities.run import RunState
from logwatch.diagnose.incidents import lifecycle
from logwatch.diagnose.store import Store


def degradation_of(run: RunState, category: str) -> IncidentState | None:
    return next((each for each in run.degradations if each.root.rule.category == category), None)


def close_degradation(store: Store, run: RunState, incident: IncidentState, event: lifecycle.Event) -> None:
    lifecycle.end(store, incident, event)
    run.degradations = [each for each in run.degradations if each is not incident]
    store.runs.touch(run.id.key)


def close_degradations(store: Store, run: RunState, event: lifecycle.Event) -> None:
    """The run is over. If it has outlived a slowdown, that is no failure of the run."""
    has_failed = run.facts.root_id is not None or event != "exit"
    for incident in run.degradations:
        outlived = incident.root.rule.category == "slowdown" and not has_failed
        close_degradation(store, run, incident, "recovery" if outlived else event)
