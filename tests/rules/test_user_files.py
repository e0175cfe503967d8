"""Users' rule files, laid over the packs."""

import pytest

from logwatch.rulebook import load_rulebook
from logwatch.support.errors import InputError

OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"
XID = "NVRM: Xid (PCI:0000:3b:00): {}, pid=1, name=python"


def load(*texts):
    return load_rulebook([(f"{name}.yaml", text.encode()) for name, text in zip("ab", texts, strict=False)])


def test_smallest_rule():
    book = load(r"rules: [{id: my.rule, category: storage, pattern: 'shard (?P<shard>\d+) is gone'}]")
    rule = book.classify_line("WARNING shard 7 is gone, skipping")
    assert (rule.id, rule.category, rule.role, rule.certainty) == ("my.rule", "storage", "cause", "sure")
    assert rule.fields("shard 7 is gone") == {"shard": "7"}


def test_own_category_and_letter_case():
    book = load(
        "Rules: [{ID: My.Rule, Category: Data Quality, pattern: Bad Shard, severity: CRITICAL, action: Fix-Code}]"
    )
    rule = book.get("my.rule")
    assert (rule.category, rule.severity, rule.action) == ("data_quality", "critical", "fix_code")
    assert book.categories[-1] == "data_quality"
    assert book.classify_line("bad shard") is None


def test_a_users_rule_beats_a_built_in_one_unless_it_is_ranked_lower():
    entry = "rules: [{id: my.oom, category: gpu_oom, pattern: Tried to allocate%s}]"
    assert load(entry % "").classify_line(OOM).id == "my.oom"
    assert load(entry % ", priority: 1").classify_line(OOM).id == "torch.out_of_memory"
    assert load(entry % ", role: symptom").classify_line(OOM).id == "torch.out_of_memory"
    assert load(entry % ", unless: GiB").classify_line(OOM).id == "torch.out_of_memory"


def test_override_changes_only_the_fields_given():
    original = load().get("torch.out_of_memory")
    rule = load("rules: [{id: torch.out_of_memory, severity: info}]").classify_line(OOM)
    assert rule.severity == "info"
    assert (rule.advice, rule.pattern, rule.builtin_advice) == (original.advice, original.pattern, True)
    assert not load("rules: [{id: torch.out_of_memory, advice: Ask us.}]").classify_line(OOM).builtin_advice
    assert load().get("torch.out_of_memory").severity == "warning"


def test_later_files_win_and_may_use_an_alias():
    book = load(
        "rules: [{id: my.new, aliases: my.old, category: storage, pattern: shard is gone, title: First}]",
        "rules: [{id: my.old, title: Second}]",
    )
    assert book.get("my.old") is book.get("my.new") is book.classify_line("shard is gone")
    assert book.get("my.new").title == "Second"


def test_no_vaguer_built_in_rule_takes_over_from_a_disabled_one():
    off = "rules: [{id: torch.out_of_memory, enabled: no}]"
    assert load(off).classify_line(OOM) is None
    assert load(off).classify_line("RuntimeError: CUDA error: out of memory").id == "cuda.memory_allocation"
    own = "rules: [{id: my.oom, category: gpu_oom, role: generic, pattern: Tried to allocate}]"
    assert load(off, own).classify_line(OOM).id == "my.oom"


def test_disabling_a_users_rule_gives_its_lines_back():
    own = "rules: [{id: my.oom, category: own, pattern: Tried to allocate}]"
    book = load(own, "rules: [{id: my.oom, enabled: false}]")
    assert book.classify_line(OOM).id == "torch.out_of_memory"
    assert "own" not in book.categories


def test_rows_of_a_table_change_one_by_one():
    book = load(
        "rules: [{id: xid.109, enabled: false}, {id: xid.63, severity: critical}, {id: xid.48, pattern: DBE here}]"
    )
    assert book.classify_line(XID.format(109)) is None
    assert book.classify_line(XID.format(63)).severity == "critical"
    assert book.classify_line(XID.format(48)) is None
    assert book.classify_line("DBE here").id == "xid.48"
    assert book.classify_line(XID.format(79)).id == "xid.79"


def test_no_rule_matches_the_daemons_own_log():
    book = load("rules: [{id: my.rule, category: storage, pattern: shard is gone}]")
    assert book.classify_line("10:14:07 logwatch WARNING storage: shard is gone") is None


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "rules:\n", "rules: []", "---\n"])
def test_an_empty_file_changes_nothing(text):
    assert load(text).patterns == load().patterns


NEW = "rules:\n  - id: my.rule\n    category: storage\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (NEW + "    pattern: 'a(?=b)'", r"a\.yaml:4: rule 'my\.rule': not an RE2 pattern"),
        (NEW + "    pattern:\n      - fine here\n      - '(a)\\1'", r"a\.yaml:6: rule 'my\.rule': not an RE2 pattern"),
        (NEW + "    pattern: fine\n    unless: '(?<!a)b'", r"a\.yaml:5: rule 'my\.rule': not an RE2 pattern"),
        (NEW + "    pattern: 'lost|'", r":4: .* matches every line"),
        (NEW + "    pattern: |\n      one\n      two\n", r":4: .* cannot hold a line break"),
        (NEW + "    patern: x", r"a\.yaml:4: unknown key 'patern' \(did you mean 'pattern'\?\)"),
        (NEW + "    pattern: x\n    severity: critcal", r":5: 'severity': .*did you mean 'critical'"),
        (NEW, r":2: .*a new one needs a 'pattern'"),
        (NEW + "    pattern: " + "x" * 5000, r":4: .*limit of 4,096 characters"),
        (NEW + "    pattern: x\n  - id: my.rule", r":5: rule 'my\.rule': already given on line 2"),
        (NEW + "    pattern: x\n    aliases: xid.79", r":5: .*already names another rule"),
        ("rules:\n  - id: torch.out_of_memry\n    enabled: false", r":2: .*did you mean 'torch\.out_of_memory'"),
        ("rules: [{id: 'my rule', category: storage, pattern: x}]", r":1: .*an id holds letters"),
        ("rules: [{id: my.rule, category: 'a\"b', pattern: x}]", r":1: .*must be letters, digits"),
        ("rules: [{category: storage, pattern: x}]", r":1: 'id' is missing"),
        ("- id: my.rule", r":1: the list of rules belongs under a 'rules:' line"),
        ("rules:\n  id: my.rule", r":1: 'rules' must be a list"),
        ("rules:\n" + "".join(f"- {{id: a.r{n}, category: c{n}, pattern: x}}\n" for n in range(99)), "100 categories"),
        ("rules:\n" + "- {id: a}\n" * 5001, "at most 5,000 entries"),
    ],
    ids=lambda value: value[-30:],
)
def test_mistakes_name_their_place(text, message):
    with pytest.raises(InputError, match=message) as error:
        load(text)
    assert "\n" not in str(error.value)


def test_a_pattern_written_as_a_block_loses_its_final_line_break():
    assert load(NEW + "    pattern: |\n      shard is gone\n").classify_line("shard is gone").id == "my.rule"


@pytest.mark.parametrize(
    ("fields", "severity"),
    [
        ("category: gpu_hardware", "critical"),
        ("category: storage, blame: hardware", "critical"),
        ("category: scheduler", "info"),
        ("category: storage", "warning"),
    ],
)
def test_default_severity(fields, severity):
    assert load(f"rules: [{{id: my.rule, pattern: shard is gone, {fields}}}]").get("my.rule").severity == severity
