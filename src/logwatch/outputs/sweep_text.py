"""Answers "what happened to my sweep?" on one screen, for a terminal or in Markdown."""

import shutil
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from logwatch.model.run import Run
from logwatch.outputs import markdown, run_text, sweep, terminal, text
from logwatch.outputs.grouping import error_text

SCREEN_LINES = 50
_PIPED_WIDTH = 110
_MOST_BRIEF = 12
_MOST_ARRAYS = 5
_NAMES_CHARACTERS = 95
_ERROR_CHARACTERS = 200
_UNEXPLAINED = {"unknown": "The log does not say how it ended; it may still be running"}
_ADVICE = "What to do"


class _Section(NamedTuple):
    """What is said of one ending."""

    outcome: str
    size: int
    title: str
    category: str
    rows: list[tuple[str, str]]
    brief: str
    """All that is said of it if the screen is full."""


class _Summary(NamedTuple):
    totals: list[str]
    full: list[_Section]
    brief: list[_Section]
    left_out: str
    retry_heading: str
    commands: list[str]
    other_retries: str
    spaced: bool = True
    """Whether there is room for an empty line between endings."""


def as_text(runs: Sequence[Run], colour: bool, everything: bool) -> str:
    columns = shutil.get_terminal_size((_PIPED_WIDTH, SCREEN_LINES)).columns
    return "\n".join(_lines(_summarise(runs, everything, columns), colour, columns)) + "\n"


def as_markdown(runs: Sequence[Run], everything: bool) -> str:
    summary = _summarise(runs, everything, _PIPED_WIDTH)
    parts = [f"## {summary.totals[0]}", " ".join(summary.totals[1:])]
    for section in summary.full:
        kind = f" ({markdown.code(section.category)})" if section.category else ""
        parts.append(f"### {_count(section)}: {markdown.prose(section.title)}{kind}")
        rows = (
            (label, markdown.prose(value) if label == _ADVICE else markdown.code(value))
            for label, value in section.rows
        )
        parts.append("\n".join(markdown.item(*row) for row in rows))
    if summary.brief:
        parts += [
            "### Other endings",
            "\n".join(markdown.item(_count(each), markdown.code(each.brief)) for each in summary.brief),
        ]
    parts.append(summary.left_out)
    if summary.commands or summary.other_retries:
        commands = markdown.block(summary.commands, "sh") if summary.commands else ""
        parts += [f"### {summary.retry_heading}", commands, markdown.code(summary.other_retries)]
    else:
        parts.append(summary.retry_heading)
    return "\n\n".join(filter(None, parts)) + "\n"


def _count(section: _Section) -> str:
    return f"{section.size:,} {run_text.outcome_words(section.outcome)}"


def _lines(summary: _Summary, colour: bool, columns: int) -> list[str]:
    out = list(summary.totals)
    for section in summary.full:
        kind = f"[{section.category}]" if section.category else ""
        out += [""] * (summary.spaced or section is summary.full[0])
        out += [terminal.heading(section.outcome, f"{text.plural(section.size, 'run')}: {section.title}", kind, colour)]
        for label, value in section.rows:
            out += (
                terminal.advice_rows(value, colour, columns)
                if label == _ADVICE
                else terminal.row(colour, label, [value])
            )
    if summary.brief:
        out.append("")
        out += [
            terminal.heading(each.outcome, f"{text.plural(each.size, 'run')}:", "", colour) + f" {each.brief}"
            for each in summary.brief
        ]
    out += filter(None, [summary.left_out])
    if summary.retry_heading:
        out += [
            "",
            summary.retry_heading,
            *(f"  {line}" for line in (*summary.commands, summary.other_retries) if line),
        ]
    return out


def _summarise(runs: Sequence[Run], everything: bool, columns: int) -> _Summary:
    """Say as much as fits a screen: the commonest endings in full, then a line for each, then how many are left."""
    last = sweep.last_attempts(runs)
    endings = sweep.endings(runs)
    shown = endings if everything else endings[:SCREEN_LINES]
    sections = _sections(shown, {run.id for run in last}, everything)
    summary = _Summary(_totals(runs, last), sections, [], "", *_retries(last, everything))
    if not everything and len(_lines(summary, False, columns)) > SCREEN_LINES:
        summary = summary._replace(spaced=False)
    full = len(sections)
    while not everything and full > 1 and len(_lines(summary, False, columns)) > SCREEN_LINES:
        full -= 1
        brief = sections[full : full + _MOST_BRIEF]
        rest = endings[full + len(brief) :]
        more = (
            f"And {text.plural(sum(len(each.runs) for each in rest), 'run')} with {len(rest):,} other endings. "
            if rest
            else ""
        )
        summary = summary._replace(
            full=sections[:full], brief=brief, left_out=f"{more}--all shows every ending in full."
        )
    return summary


def _totals(runs: Sequence[Run], last: Sequence[Run]) -> list[str]:
    if not runs:
        return ["No runs."]
    lines = [f"{text.plural(len(runs), 'run')}: {run_text.outcome_counts(Counter(run.outcome for run in runs))}"]
    if len(last) < len(runs):
        final = run_text.outcome_counts(Counter(run.outcome for run in last))
        lines.append(f"By the last attempt of {text.plural(len(last), 'job')}: {final}.")
    if lost := sum(run.lost_gpu_hours or 0 for run in runs):
        unknown = sum(run.lost_gpu_hours is None for run in runs)
        rest = f", not counting {text.plural(unknown, 'run')} whose loss is not known" if unknown else ""
        lines.append(f"{run_text.hours(lost)} GPU-hours lost{rest}.")
    return lines


def _sections(endings: Sequence[sweep.Ending], last_ids: set[str], everything: bool) -> list[_Section]:
    sections = []
    advised: dict[str, int] = {}
    for number, ending in enumerate(endings):
        root, names = ending.root, _names(ending.runs, None if everything else _NAMES_CHARACTERS)
        if earlier := sum(run.id not in last_ids for run in ending.runs):
            names += f" ({earlier:,} ran again)"
        if root is None:
            title = _UNEXPLAINED.get(ending.outcome, "The log shows no error")
            sections.append(_Section(ending.outcome, len(ending.runs), title, "", [("Runs", names)], names))
            continue
        error, title = text.inert(text.clip(error_text(root), _ERROR_CHARACTERS)), text.prose(root.title)
        places = text.inert(root.location or ""), text.position(root), text.culprit(root), text.milestones(root)
        where = "; ".join(filter(None, places))
        first = advised.setdefault(ending.advice, number)
        same = "As above." if first >= number - 1 else f'As above, under "{sections[first].title}".'
        rows = [
            ("Error", error),
            ("Runs", names),
            ("Where" if len(ending.runs) == 1 else "The first", where),
            (_ADVICE, ending.advice if first == number else same),
        ]
        brief = f"{text.clip(error, 70)}  ({_names(ending.runs, 30)})"
        kept = [(label, value) for label, value in rows if value]
        sections.append(_Section(ending.outcome, len(ending.runs), title, text.inert(root.category), kept, brief))
    return sections


def _names(runs: Sequence[Run], room: int | None) -> str:
    """Return text such as `4242_[1-5,9], train.log`, in about `room` characters."""
    arrays, others = sweep.split_arrays(runs)
    names = [f"{job}_{tasks}" if tasks.isdigit() else f"{job}_[{tasks}]" for job, tasks in arrays.items()]
    names += dict.fromkeys(text.inert(run.workload) for run in others)
    if room is None:
        return ", ".join(names)
    first = names[0]
    if arrays and len(first) > room:
        first = first[:room].rpartition(",")[0] + ",…]"
    shown, count = text.clip(first, room + 3), 1
    while count < len(names) and len(shown) + len(names[count]) + 15 < room:
        shown, count = f"{shown}, {names[count]}", count + 1
    return shown + (f" and {len(names) - count:,} more" if count < len(names) else "")


def _retries(last: Sequence[Run], everything: bool) -> tuple[str, list[str], str]:
    worth = [run for run in last if run.retry]
    if not worth:
        failed = any(run.outcome in run_text.FAILURES for run in last)
        return "No run is worth resubmitting unchanged." if failed else "", [], ""
    arrays, others = sweep.split_arrays(worth)
    commands = [f"sbatch --array={tasks} SCRIPT  # the script of job {job}" for job, tasks in arrays.items()]
    if len(commands) > _MOST_ARRAYS and not everything:
        commands[_MOST_ARRAYS - 1 :] = [f"# --all lists {len(commands) - _MOST_ARRAYS + 1:,} more arrays"]
    names = _names(others, None if everything else 3 * _NAMES_CHARACTERS) if others else ""
    return f"Worth resubmitting unchanged: {text.plural(len(worth), 'run')}", commands, names
