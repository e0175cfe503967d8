"""A training job for torchrun that hangs at step 8, in the way and on the rank that its arguments name.

A comment that starts with `hangs:` marks the line that should be named for each way.
"""

import ctypes
import fcntl
import os
import queue
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader, Dataset

KIND, GUILTY, RANK = sys.argv[1], int(sys.argv[2]), int(os.environ["RANK"])
SIZE, BAD_STEP = int(os.environ["WORLD_SIZE"]), 8


class Samples(Dataset):
    def __len__(self):
        return 1000

    def __getitem__(self, index):
        if index == BAD_STEP and RANK == GUILTY:
            if KIND in ("loader_worker", "loader_in_process"):
                time.sleep(1000)  # hangs: loader_worker loader_in_process
            while KIND == "loader_loop": pass  # hangs: loader_loop  # fmt: skip  # noqa: E701
        return torch.ones(4)


def produce():
    time.sleep(1000)  # hangs: thread_join future


def heartbeat():
    while True:
        time.sleep(0.2)


def get_stuck():
    lock = threading.Lock()
    lock.acquire()
    if KIND in ("sleep", "async_wait", "ddp", "timeout_first", "two_ranks", "all_but_one", "all_gather"):
        time.sleep(1000)  # hangs: sleep async_wait ddp timeout_first all_gather
    elif KIND in ("lock", "lock_async_wait"):
        lock.acquire()  # hangs: lock lock_async_wait
    elif KIND == "event":
        threading.Event().wait()  # hangs: event
    elif KIND == "queue":
        queue.Queue().get()  # hangs: queue
    elif KIND == "thread_join":
        (thread := threading.Thread(target=produce, daemon=True)).start()
        thread.join()
    elif KIND == "future":
        ThreadPoolExecutor().submit(produce).result()
    elif KIND == "loop":
        while True: pass  # hangs: loop  # fmt: skip  # noqa: E701
    elif KIND == "regex":
        re.match(r"(a+)+$", "a" * 64 + "b")  # hangs: regex
    elif KIND == "poll":
        while not os.path.exists("never"):
            time.sleep(0.5)  # hangs: poll
    elif KIND == "fifo":
        os.mkfifo("fifo")
        os.open("fifo", os.O_RDONLY)  # hangs: fifo
    elif KIND == "file_lock":
        fcntl.flock(os.open("lock", os.O_CREAT), fcntl.LOCK_EX)
        fcntl.flock(os.open("lock", os.O_RDONLY), fcntl.LOCK_EX)  # hangs: file_lock
    elif KIND == "socket":
        ours, _theirs = socket.socketpair()
        ours.recv(1)  # hangs: socket
    elif KIND == "subprocess":
        subprocess.run(["sleep", "1000"])  # hangs: subprocess
    elif KIND == "native":
        ctypes.CDLL(None).pause()  # hangs: native
    elif KIND == "stopped":
        os.kill(os.getpid(), signal.SIGSTOP)  # hangs: stopped
    elif KIND == "extra_collective":
        dist.barrier()  # hangs: extra_collective


def is_guilty():
    if KIND == "two_ranks":
        return RANK in (GUILTY, (GUILTY + 1) % SIZE)
    return RANK != GUILTY if KIND == "all_but_one" else RANK == GUILTY


def communicate(loss, is_skipped, pair):
    if KIND in ("async_wait", "lock_async_wait"):
        dist.all_reduce(loss, async_op=True).wait()
    elif KIND == "all_gather":
        dist.all_gather([torch.zeros_like(loss) for _ in range(SIZE)], loss)
    elif KIND == "skipped_collective":
        if not is_skipped:
            dist.all_reduce(loss)
        dist.barrier()  # hangs: skipped_collective
    elif KIND == "skipped_send":
        if RANK == GUILTY and not is_skipped:
            dist.send(loss, (GUILTY + 1) % SIZE)
        elif RANK == (GUILTY + 1) % SIZE:
            dist.recv(loss, GUILTY)
        dist.barrier()
    elif KIND == "skipped_in_group":
        if RANK in (GUILTY, (GUILTY + 1) % SIZE) and not is_skipped:
            dist.all_reduce(loss, group=pair)
        dist.barrier()
    elif KIND != "ddp":
        dist.all_reduce(loss)


def main():
    dist.init_process_group("gloo")
    pair = dist.new_group([GUILTY, (GUILTY + 1) % SIZE]) if KIND == "skipped_in_group" else None
    threading.Thread(target=heartbeat, daemon=True).start()
    model = torch.nn.Linear(4, 1)
    if KIND in ("ddp", "uneven_data"):
        model = torch.nn.parallel.DistributedDataParallel(model)
    workers = int(KIND in ("loader_worker", "loader_loop"))
    for step, batch in enumerate(DataLoader(Samples(), num_workers=workers)):
        is_bad = step == BAD_STEP and is_guilty()
        if is_bad and KIND == "uneven_data":
            break
        if step == 2 and KIND == "timeout_first":
            dist.distributed_c10d._set_pg_timeout(timedelta(seconds=12))
        if is_bad:
            get_stuck()
        loss = model(batch).sum()
        loss.backward()
        communicate(loss.detach(), is_bad, pair)
        if RANK == 0 and step < BAD_STEP:
            print(f"step {step + 1}/1000 | loss 2.5", flush=True)
            with open("last_step", "w") as file:
                file.write(str(time.time()))
        time.sleep(0.2)
    dist.barrier()  # hangs: uneven_data


if __name__ == "__main__":
    main()
