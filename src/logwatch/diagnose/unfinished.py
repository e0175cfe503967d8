"""A line that lacked its end is read when its stream goes quiet, and again when it is whole."""

from logwatch.diagnose.case import Case
from logwatch.diagnose.evidence import Sighting, diagnosis_of, place_of
from logwatch.diagnose.firmness import FATAL
from logwatch.diagnose.gathering import read_reports
from logwatch.diagnose.ledger import Ledger
from logwatch.diagnose.source import Source
from logwatch.model.batch import Line
from logwatch.parse.prefixes import split_prefix


def read_again(ledger: Ledger, case: Case | None, source: Source, line: Line) -> bool:
    """Correct `case`, which took the first part. False if the line must be read as a new one too."""
    if source.recent and line.index == source.index:
        source.recent.pop()
    if case is None:
        return False
    root, rule, speaker = case.root, line.rule, split_prefix(line.text)[0]
    # In a container's log the other stream may have written in between, and so moved the index on.
    is_root = root.origin.source == source.origin.source and (
        root.index == line.index or (len(line.text) > len(root.text) and line.text.startswith(root.text))
    )
    if is_root and rule is None:
        if case.status == "pending":
            ledger.close(case, "recovered")  # The rest of the line has shown it to be harmless.
        return True
    if is_root and rule:
        root.rule, root.text, root.fields = diagnosis_of(rule), line.text, rule.fields(line.text)
        root.context[-1] = line.text
        if not case.kernel:
            sighting = Sighting(line, rule, root.origin, speaker, rank=speaker.rank)
            root.place = place_of(sighting, root.fields).filled_from(root.place)
        if rule.certainty == "sure":
            case.firmness, case.status = FATAL, "failed"
    elif line.repeats:  # It now matches another rule, or none.
        case.count -= source.counted_in is not None
        return False
    read_reports(case, source, line, speaker)
    ledger.strike(case)
    return True
