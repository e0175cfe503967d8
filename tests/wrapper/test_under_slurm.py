"""`logwatch exec` as each task of a real `srun`."""

import json
import shlex

from tests.deploy.slurm import NODES, slurm_cluster
from tests.support.daemon import LOGWATCH, wait_for


def test_each_task_gets_its_verdict_and_scancel_reaches_the_job(tmp_path, tmp_path_factory):
    def runs():
        return list(map(json.loads, (tmp_path / "runs").read_text().split("\n")[:-1]))

    (tmp_path / "runs").touch()
    (tmp_path / "task").write_text("touch started-$SLURM_PROCID; [ $SLURM_PROCID = 1 ] && exit 3; exec sleep 300")
    with slurm_cluster(tmp_path_factory.mktemp("slurm")) as slurm:
        wrapped = f"srun {shlex.join(LOGWATCH)} exec --result runs --restarts 2 -- sh task"
        job = slurm.submit(wrapped, f"--nodelist={','.join(NODES)}", "--nodes=2", cwd=tmp_path)
        wait_for(lambda: runs() and (tmp_path / "started-0").exists(), timeout=90)
        slurm.run("scancel", job)
        wait_for(lambda: len(runs()) == 2)
    summary = [(run["job_id"], run["outcome"], run["exit_code"], run["signal"]) for run in runs()]
    assert summary == [(job, "failed", 3, None), (job, "cancelled", None, 15)]
