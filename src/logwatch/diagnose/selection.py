"""Which lines diagnosis asks the pipeline for. Each costs Python time, so all are rare in a healthy log."""

from logwatch.model.batch import Attention, Selection, Signal

HEADER = "header"
FRAME = "frame"
EXIT = "exit"
SUMMARY = "summary"
LAUNCH = "launch"
FINISH = "finish"
NCCL_INIT = "nccl_init"
NCCL_WORK = "nccl_work"
KERNEL_NEWS = "kernel_news"

_EXITS = (
    r"failed \(exitcode: ",
    r"exitcode {0,2}: -?\d+(?: \(pid|$)",
    r"Child process with PID \d+ terminated",
    r"the trainer process with rank=",
    r"exits with return code",
    r"sigkill_handler\] Killing subprocess",
    r"closing signal SIG",
    r"srun: error: \S+ tasks? \d",
    r" exited on signal \d",
    r"terminated with (?:signal SIG|exit code \d)",
    r"died unexpectedly",
    r"\(core dumped\)",
    r"terminate called after",
    r"finished with exit code -?[1-9]",
)
_LAUNCHES = (
    r"Setting OMP_NUM_THREADS environment variable",
    r"\[runner\.py:\d+:main\] cmd = ",
    r"will restart worker group",
    r"`accelerate launch` and had defaults",
)
_FINISHES = (
    r"exits successfully",
    r"[Tt]raining (?:is )?(?:[Cc]omplete|[Ff]inished|[Dd]one)",
    r"Finished [Tt]raining",
    r'"key": "run_stop"',
    r"'train_runtime': ",
    r"`Trainer\.fit` stopped",
)
_KERNEL_NEWS = (r"NVRM: GPU at PCI:", r"Linux version \d\S* \(", r"nfs: server \S+ OK")

SELECTION = Selection(
    signals=(
        Signal(HEADER, r"Traceback \(most recent call last\)|Current thread 0x", Attention(before=12, after=6)),
        # Frames are signals of their own, so that a traceback is seen whole however many ranks interleave with it.
        Signal(FRAME, r'", line \d+(?:,| in |$)', Attention(after=4)),
        # Those of IPython and rich hold nothing to search for.
        Signal("decorated", r"(?:   |─ )Traceback \(most recent call last\)", Attention(after=600)),
        Signal("spawned", r"-- Process \d+ terminated with the following error"),
        Signal(EXIT, "|".join(_EXITS)),
        Signal(SUMMARY, r"\(local_rank: \d", Attention(before=4)),
        Signal(LAUNCH, "|".join(_LAUNCHES)),
        Signal(FINISH, "|".join(_FINISHES)),
        Signal(NCCL_INIT, r" - Init COMPLETE"),
        Signal(NCCL_WORK, r"ast enqueued (?:NCCL )?work: "),
        Signal(KERNEL_NEWS, "|".join(_KERNEL_NEWS)),
    ),
    round_matches=Attention(before=12, after=24, linger=1024),
    thinning=31,  # A prime, so that it does not keep missing the progress line in a repeating group of lines.
    sample_bytes=1 << 20,
    sample_lines=3,
    opening_lines=8,
)
