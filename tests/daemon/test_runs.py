"""What a running daemon shows of runs."""

import json

from tests.outputs import logs as text
from tests.support.daemon import append, wait_for

SECRET = "hf_" + "aB3dE5fG7h" * 4
CRASH = text.steps(1, 60) + text.traceback(2, f"{text.OOM} token={SECRET}")


def logged(path):
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]]


def served(daemon):
    return {run["job_id"]: run for run in json.loads(daemon.get("/api/runs")[1])}


def test_a_run_is_logged_once_and_served_across_a_restart(run, logs):
    run_log = logs / "runs.log"
    daemon = run(f"{logs}/*", "--run-log", run_log)
    append(logs / "slurm-7.out", CRASH)
    append(logs / "slurm-8.out", text.steps(1, 60))
    [ended] = wait_for(lambda: logged(run_log))
    assert (ended["job_id"], ended["outcome"], ended["incidents"][0]["category"]) == ("7", "failed", "gpu_oom")
    assert SECRET not in run_log.read_text()
    wait_for(lambda: served(daemon).get("7", {}).get("outcome") == "failed")
    daemon.stop()
    daemon.start()
    assert {job: each["outcome"] for job, each in served(daemon).items()} == {"8": "running", "7": "failed"}
    assert json.loads(daemon.get(f"/api/runs/{ended['id']}")[1])["last_step"] == 60
    assert daemon.metric("logwatch_sources") == 2, "the run log itself is not followed"
    assert logged(run_log) == [ended]
