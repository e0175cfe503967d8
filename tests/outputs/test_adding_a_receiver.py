"""A kind of receiver that is only listed in the registry gets its config type, its flag and its delivery."""

import sys

import pytest

from tests.support.daemon import DEVICE_ASSERT, Daemon, append, wait_for
from tests.support.receivers import Webhook

WITH_A_PAGER = """
from logwatch.cli import main
from logwatch.outputs.receivers import KINDS
from logwatch.outputs.receivers.kind import ReceiverFlag, ReceiverKind

KINDS["pager"] = ReceiverKind(
    "pager",
    outbox="events",
    body=lambda notices, reporter: {"page": notices[0].incident.category},
    flag=ReceiverFlag("--pager-file", "A file that holds the pager's URL."),
)
main()
"""


@pytest.mark.parametrize("by_flag", [True, False], ids=["flag", "config"])
def test_a_new_kind_needs_no_change_outside_the_registry(tmp_path, by_flag):
    with Webhook() as pager:
        url_file, config = pager.url_file(tmp_path), tmp_path / "config.yaml"
        config.write_text(f"alerts: {{receivers: [{{name: ops, type: Pager, url_file: {url_file}}}]}}")
        flags = ["--pager-file", url_file] if by_flag else ["--config", config]
        with Daemon(tmp_path / "daemon", tmp_path / "*.log", *flags, command=[sys.executable, "-c", WITH_A_PAGER]):
            append(tmp_path / "job.log", DEVICE_ASSERT)
            assert wait_for(lambda: pager.received) == [{"page": "device_assert"}]
