"""`logwatch scan --explain`"""

import re
import subprocess
import sys
import textwrap

import pytest

from logwatch import scan
from tests.diagnose.logs import OOM, PEER_GONE, steps, torchrun_report, traceback, xid

LAST_WORDS = "solver: cannot get a licence for feature 'mesh' from server 7 (it's down)\n"


@pytest.fixture
def explain(tmp_path):
    def run(text, *flags):
        (tmp_path / "job.log").write_text(text)
        command = [sys.executable, "-m", "logwatch", "scan", "--explain", *flags, "job.log"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def verdicts(output):
    return re.findall(r"(?m)^  (root|replaced|folded|dismissed|survived) .*?, ([a-z_]+\.\w+): (.*)", output)


def test_it_says_what_became_of_each_error_and_why(explain):
    harmless = "CUDA out of memory, retrying\nException ignored in: <a>\n" + traceback("KeyError: 'a'", top="__del__")
    done = explain(harmless + traceback(PEER_GONE, 0) + traceback(OOM, 1) + traceback(OOM, 2) + torchrun_report(1))
    assert done.returncode == 1
    assert verdicts(done.stdout) == [
        ("dismissed", "gpu.out_of_memory", "the program says that it copes"),
        ("dismissed", "python.exception", "from clean-up code or a clean exit"),
        ("replaced", "peer.connection_lost", "the first error, known to be fatal"),
        ("root", "torch.out_of_memory", "a specific error outranks a lost connection"),
        ("folded", "torch.out_of_memory", "the same error again"),
        ("folded", "torchrun.child_failed", "a summary yields to a specific error"),
    ]
    assert "unusual" not in done.stdout


def test_an_error_that_the_job_outlived(explain):
    done = explain(steps(1, 3) + OOM + "\n" + steps(4, 9))
    assert (done.returncode, [each[0] for each in verdicts(done.stdout)]) == (0, ["survived"])


def test_a_kernels_fault_is_not_called_unknown(explain):
    assert "no rule knows" not in explain(xid(79)).stdout.lower()


@pytest.mark.parametrize("ending", ["", torchrun_report(0)], ids=["no error", "a bare summary"])
def test_the_rule_that_it_offers_finds_the_failure(explain, tmp_path, ending):
    output = explain(steps(1, 40) + LAST_WORDS + ending).stdout
    shown, _, offer = output.partition("last unusual lines:\n")[2].partition("  A rule to start from")
    assert shown.strip() == LAST_WORDS.strip()
    (tmp_path / "site.yaml").write_text(textwrap.dedent(offer.partition("\n")[2]))
    (incident,) = scan(tmp_path / "job.log", rules=[tmp_path / "site.yaml"])
    assert (incident.rule, incident.line) == ("site.my_failure", LAST_WORDS.strip())


def test_it_shows_no_secret_and_no_control_character(explain):
    output = explain("login failed for password=Zq81xKp0Wm4 \x07here\nKeyError: password=Zq81xKp0Wm4\n").stdout
    assert "login failed" in output
    assert "Zq81xKp0Wm4" not in output
    assert "\x07" not in output


def test_it_does_not_mix_with_json(explain):
    done = explain(OOM, "--format", "json")
    assert (done.returncode, done.stdout) == (2, "")
