"""`logwatch rules`, run as a user runs it."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from logwatch.rulebook import load_rulebook


@pytest.fixture
def rules(tmp_path):
    def run(*arguments, site=None):
        if site is not None:
            (tmp_path / "site.yaml").write_text(site)
        command = [sys.executable, "-m", "logwatch", "rules", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_list_marks_disabled_rules(rules):
    listing = rules("list", "--rules", "site.yaml", site="rules: [{id: xid.79, enabled: false}]").stdout
    assert re.search(r"^gpu_hardware +xid\.79 +Xid 79: .* \(disabled\)$", listing, re.MULTILINE)
    assert len(listing.splitlines()) == 1 + len(list(load_rulebook()))


def test_json_gives_each_of_the_matchers_patterns_once(rules):
    records = json.loads(rules("list", "--format", "json").stdout)
    assert sorted(pattern for record in records for pattern in record["patterns"]) == sorted(load_rulebook().patterns)
    assert next(record for record in records if record["id"] == "xid.79")["action"] == "drain_node"


def test_show(rules):
    shown = rules("show", "XID.79").stdout
    assert shown.startswith("xid.79: Xid 79: the GPU has fallen off the bus\n")
    assert all(words in shown for words in ("power-cycle", "drain_node", "(?P<xid>", "Does not match:"))


def test_show_suggests_an_id(rules):
    done = rules("show", "torch.oom")
    assert (done.returncode, done.stdout) == (2, "")
    assert "did you mean 'torch.out_of_memory'" in done.stderr


def test_the_manuals_examples_pass(rules):
    blocks = re.findall(r"```yaml\n(.*?)```", (Path(__file__).parents[2] / "docs/rules.md").read_text(), re.DOTALL)
    assert blocks
    for block in blocks:
        done = rules("test", "site.yaml", site=block)
        assert done.returncode == 0
        assert re.fullmatch(r"[\d,]+ rules, [\d,]+ examples: none failed\.\n", done.stdout)


def test_failing_examples_say_why(rules):
    site = """rules:
  - id: my.rule
    category: storage
    pattern: shard is gone
    unless: on purpose
    priority: 1
    examples:
      match: [shard is here, shard is gone on purpose, 'shard is gone: No space left on device']
      no_match: [the shard is gone]
"""
    done = rules("test", "--rules", "site.yaml", site=site)
    assert done.returncode == 1
    assert done.stdout.count("FAILED: site.yaml:2: rule 'my.rule': ") == 4
    for reason in ("no pattern of the rule does", "'unless' excludes", "disk.full takes the line", "should not match"):
        assert reason in done.stdout


def test_a_slow_pattern_warns_and_still_matches(rules):
    site = r"rules: [{id: my.rule, category: storage, pattern: '\w+\s\S+', examples: {match: a b}}]"
    done = rules("test", "site.yaml", site=site)
    assert done.returncode == 0
    assert done.stdout.startswith("warning: site.yaml:1: rule 'my.rule': slow pattern")
    assert "put a word that the message always holds" in done.stdout


def test_a_short_word_or_a_fixed_shape_draws_no_warning(rules):
    site = r"rules: [{id: my.rule, category: storage, pattern: ['OOM', '\bE\d{4}\b'], examples: {match: E1234}}]"
    done = rules("test", "site.yaml", site=site)
    assert done.returncode == 0
    assert "slow pattern" not in done.stdout


@pytest.mark.parametrize(
    ("site", "message"),
    [
        ("rules:\n- id: my.rule\n  category: storage\n  pattern: a(?!b)", "site.yaml:4: rule 'my.rule': not an RE2"),
        (None, "site.yaml: No such file"),
    ],
)
def test_a_bad_file_gets_one_line_and_exit_2(rules, site, message):
    done = rules("test", "site.yaml", site=site)
    assert done.returncode == 2
    assert done.stderr.startswith(f"logwatch: {message}")
    assert done.stderr.count("\n") == 1


def test_a_misspelt_category_warns(rules):
    done = rules("test", "site.yaml", site="rules: [{id: my.rule, category: storge, pattern: shard is gone}]")
    assert done.returncode == 0
    assert "'storge' is a new category (did you mean 'storage'?)" in done.stdout
