"""Real Python processes that stand in for a job's ranks, and start in a moment since their PyTorch is a few lines."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

from tests.support.daemon import wait_for

COLLECTIVES = """
import os, time
def _block(seconds):
    open(f"ready-{os.environ.get('NAME')}", "w").close()
    time.sleep(seconds)
def all_reduce(tensor=None, op=None, group=None, seconds=1000): _block(seconds)
def barrier(group=None): _block(1000)
def recv(tensor=None): _block(1000)
"""
LAUNCHER = """
import json, os, subprocess, sys
environments = json.loads(open("environments").read())
ranks = [subprocess.Popen([sys.executable, "train.py"], env=os.environ | each) for each in environments]
open("pids", "w").write(json.dumps([each.pid for each in ranks]))
sys.exit(max(each.wait() for each in ranks))
"""
HEAD = """import os, sys, threading, time; from torch.distributed import distributed_c10d as dist
RANK = int(os.environ["NAME"])
def ready(): open(f"ready-{RANK}", "w").close()
def steps(first, last): RANK or [print(f"step {n}/1000 | loss 2.5", flush=True) for n in range(first, last + 1)]
"""
FIRST_LINE = 5
"""That of a test's own script."""


def as_torchrun(count, world_size=None):
    sizes = {"WORLD_SIZE": world_size or count, "LOCAL_WORLD_SIZE": count}
    return [{"RANK": rank, "LOCAL_RANK": rank} | sizes for rank in range(count)]


class Ranks:
    def __init__(self, folder, script, environments=None):
        self.folder, self.process = folder, None
        self.library = folder / "site-packages" / "torch"
        (self.library / "distributed").mkdir(parents=True)
        for package in (self.library, self.library / "distributed"):
            (package / "__init__.py").touch()
        (self.library / "distributed" / "distributed_c10d.py").write_text(COLLECTIVES)
        shared = {"PYTHONPATH": self.library.parent}
        self.environments = [
            {name: str(value) for name, value in (each | shared | {"NAME": number}).items()}
            for number, each in enumerate(environments or as_torchrun(3))
        ]
        (folder / "environments").write_text(json.dumps(self.environments))
        (folder / "launch.py").write_text(LAUNCHER)
        (folder / "train.py").write_text(HEAD + script.lstrip("\n"))

    def start(self, *before, **options):
        command = [*map(str, before), sys.executable, "launch.py"]
        self.process = subprocess.Popen(command, cwd=self.folder, start_new_session=True, **options)
        return self

    def wait_until_stuck(self):
        wait_for(lambda: len(list(self.folder.glob("ready-*"))) == len(self.environments), "the ranks")
        return self

    @property
    def pids(self):
        return json.loads(wait_for(lambda: (self.folder / "pids").exists() and (self.folder / "pids").read_text()))

    def line(self, number):
        return f"{self.folder / 'train.py'}:{FIRST_LINE + number - 1} in <module>"

    def end(self):
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()
