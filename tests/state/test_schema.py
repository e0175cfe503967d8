"""The records are the file format. The working classes may change only as far as the records still hold them."""

import msgspec
import pytest
from msgspec import inspect

from logwatch.diagnose.entities.incident import IncidentState
from logwatch.diagnose.entities.log import LogContext
from logwatch.diagnose.entities.node import Node
from logwatch.diagnose.entities.rank_map import RankMap
from logwatch.diagnose.entities.run import RunState
from logwatch.sources.sink import Place
from logwatch.state import records
from logwatch.state.schema import FORMAT_VERSION, RECORD_TYPES

NOT_STORED = {
    "RunState.incident",  # It has a record of its own.
    "Activity.writer",  # We look for the writer again.
    "Activity.writer_checked_at",
    "Activity.looks",  # We look at the job again.
    "Pace.fingerprint",
    "Pace.progress_line",
    "Publication.digest",
    "StackFrame.statement",  # A printed stack has no source.
    "StackFrame.preceding",
}


def without_descriptions(schema):
    if isinstance(schema, dict):
        return {
            key: without_descriptions(value)
            for key, value in schema.items()
            if key != "description" or isinstance(value, dict)
        }
    return schema


def test_the_schema_is_the_released_one(snapshot):
    """Adding a field with a default is safe: run `make test ARGS=--snapshot-update`. All else needs a migration."""
    kinds = {f"{section}/{key}": kind for section, kinds in RECORD_TYPES.items() for key, kind in kinds.items()}
    schemas, parts = msgspec.json.schema_components(list(kinds.values()))
    lines = [f"format {FORMAT_VERSION}"]
    lines += [f"{name} {msgspec.json.encode(schema).decode()}" for name, schema in zip(kinds, schemas, strict=True)]
    for name, part in sorted(without_descriptions(parts).items()):
        fields = part.pop("properties", {})
        lines.append(f"{name} {msgspec.json.encode(part).decode()}")
        lines += [f"{name}.{field} {msgspec.json.encode(schema).decode()}" for field, schema in fields.items()]
    assert lines == snapshot


def structs_in(kind):
    if isinstance(kind, inspect.StructType):
        return [kind]
    inner = getattr(kind, "types", None) or [getattr(kind, name, None) for name in ("item_type", "value_type")]
    return [struct for each in inner if each for struct in structs_in(each)]


def assert_same_fields(working, record):
    stored = {field.name: field for field in record.fields}
    kept = [field for field in working.fields if f"{working.cls.__name__}.{field.name}" not in NOT_STORED]
    assert {field.name for field in kept} == set(stored), working.cls
    for field in kept:
        for pair in zip(structs_in(field.type), structs_in(stored[field.name].type), strict=True):
            assert_same_fields(*pair)


@pytest.mark.parametrize(
    ("working", "record"),
    [
        (RunState, records.RunRecord),
        (RankMap, records.RankMapRecord),
        (IncidentState, records.IncidentRecord),
        (Node, records.NodeRecord),
        (LogContext, records.LogRecord),
        (Place, records.PlaceRecord),
    ],
)
def test_every_field_of_a_working_class_is_stored(working, record):
    """Fields are copied by name, so one that is renamed on one side alone would be lost without a word."""
    assert_same_fields(inspect.type_info(working), inspect.type_info(record))
