"""The quick part of `make hangs`, and the dumps that PyTorch's own flight recorder writes."""

import importlib.util
import json
import os
import subprocess
import sys

import pytest

from tests.diagnose.test_torchrun import free_port
from tests.hangs.harness import KINDS, provoke
from tests.support.daemon import LOGWATCH, logwatch

pytestmark = [
    pytest.mark.torch,
    pytest.mark.timeout(300),
    pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="PyTorch is not installed"),
]


@pytest.mark.parametrize(("kind", "guilty"), [("loader_worker", 1), ("uneven_data", 2)])
def test_the_rank_and_the_line(tmp_path, kind, guilty):
    trial = provoke(tmp_path, kind, guilty, size=3)
    assert (trial.has_right_rank, trial.has_right_line) == (True, True), trial.incident
    assert trial.incident["fields"]["hang"] == KINDS[kind]
    assert list(tmp_path.glob("logwatch-*")) == []


# Gloo records its collectives, but only NCCL dumps them by itself.
SKIPS_ONE = """
import datetime, os, time, torch, torch.distributed as dist
dist.init_process_group("gloo")
def dump():
    with open(os.environ["TORCH_FR_DUMP_TEMP_FILE"] + os.environ["RANK"], "wb") as file:
        file.write(torch._C._distributed_c10d._dump_fr_trace())
for _ in range(4):
    dist.all_reduce(torch.ones(2))
if dist.get_rank() == 1:
    time.sleep(0.5); dump(); time.sleep(100)
dist.distributed_c10d._set_pg_timeout(datetime.timedelta(seconds=3))
try:
    dist.all_reduce(torch.ones(2))
finally:
    dump()
"""


def test_real_dumps_name_the_missing_rank_under_exec_and_in_scan(tmp_path):
    (tmp_path / "train.py").write_text(SKIPS_ONE)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={free_port()}", "train.py"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "TMPDIR": str(tmp_path)}
    command = [*LOGWATCH, "exec", "--result", "result", "--", *torchrun]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    (folder,) = tmp_path.glob("logwatch-*")
    assert f"dumps are in {folder}" in done.stderr
    (live,) = json.loads((tmp_path / "result").read_text())["incidents"]
    for incident in (live, json.loads(logwatch("scan", "--format", "json", folder).stdout)):
        fields = incident["fields"]
        assert (incident["category"], incident["rank"]) == ("collective_timeout", 1)
        assert (fields["collective"], fields["sequence_number"]) == ("all_reduce", "5")
        assert fields["caller"].endswith("train.py:13 in <module>")
