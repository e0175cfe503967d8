"""Whole logs in the forms of common trainers. Each job has 8 GPUs, takes 2 s a step and saves every 100 steps."""

from datetime import UTC, datetime, timedelta

TOTAL = 300
_EPOCH = 100


def _time(step, pattern="%Y-%m-%d %H:%M:%S,000"):
    return (datetime(2025, 6, 15, 15, tzinfo=UTC) + timedelta(seconds=2 * step)).strftime(pattern)


def _bar(done, total, rate, prefix=""):
    spent, left = (f"{2 * steps // 60:02}:{2 * steps % 60:02}" for steps in (done, total - done))
    return (
        f"\r{prefix}{done * 100 // total:3}%|{'█' * (done * 10 // total):10}| {done}/{total} [{spent}<{left}, {rate}]"
    )


def megatron(last):
    yield "using world size: 8, data-parallel size: 8, context-parallel size: 1, tensor-model-parallel size: 1\n"
    yield f"[before the start of training step] datetime: {_time(0)[:-4]} \n"
    for step in range(10, last + 1, 10):
        yield (
            f" [{_time(step)[:-4]}] iteration {step:8}/{TOTAL:8} | consumed samples: {step * 256:12} |"
            " elapsed time per iteration (ms): 2000.0 | throughput per GPU (TFLOP/s/GPU): 412.3 |"
            " learning rate: 3.000000E-04 | global batch size:   256 | lm loss: 2.310000E+00 | loss scale: 1.0 |"
            " grad norm: 0.512 | number of skipped iterations:   0 | number of nan iterations:   0 |\n"
        )
        if step % 100 == 0:
            yield f"saving checkpoint at iteration {step:7} to /ckpt/gpt in torch_dist format\n"
            if step < last or last == TOTAL:
                yield f"  successfully saved checkpoint from iteration {step:7} to /ckpt/gpt [ t 1/1, p 1/1 ]\n"
    if last == TOTAL:
        yield f"[after training is done] datetime: {_time(last)[:-4]} \n"
        yield "Evaluating on 2560 samples\nEvaluating iter 10/10\n"
        yield f" validation loss at iteration {last} on test set | lm loss value: 2.4E+00 | lm loss PPL: 1.1E+01 | \n"


def transformers(last):
    def info(step, words):
        return f"[INFO|trainer.py:2414] {_time(step)} >> {words}\n"

    yield info(0, "***** Running training *****") + info(0, f"  Total optimization steps = {TOTAL}")
    for step in range(1, last + 1):
        yield _bar(step, TOTAL, " 2.00s/it")
        if step % 10 == 0:
            yield f"\r{' ' * 40}\r{{'loss': 2.31, 'grad_norm': 0.5, 'learning_rate': 3e-05, 'epoch': {step / 100}}}\n"
            yield _bar(step, TOTAL, " 2.00s/it")
        if step % 100 == 0:
            yield info(step, f"Saving model checkpoint to out/checkpoint-{step}")
            if step < last or last == TOTAL:
                yield info(step, f"Model weights saved in out/checkpoint-{step}/model.safetensors")
    if last == TOTAL:
        yield info(last, "\n\nTraining completed. Do not forget to share your model on huggingface.co/models =)\n\n")
        yield "{'train_runtime': 600.0, 'train_samples_per_second': 128.0, 'train_steps_per_second': 0.5, "
        yield "'train_loss': 2.4, 'epoch': 3.0}\n" + _bar(last, TOTAL, " 2.00s/it") + "\n"
        yield info(last, "Saving model checkpoint to out")


def lightning(last, accumulated=1):
    yield "GPU available: True (cuda), used: True\nInitializing distributed: GLOBAL_RANK: 0, MEMBER: 1/8\n"
    yield "All distributed processes registered. Starting with 8 processes\n"
    for step in range(1, last + 1):
        epoch, done = divmod(step - 1, _EPOCH)
        yield _bar(done + 1, _EPOCH, " 0.50it/s, v_num=0, train_loss=2.310", f"Epoch {epoch}: ")
        if step % _EPOCH == 0:
            yield "\n" + _bar(10, 10, " 9.00it/s", "Validation DataLoader 0: ") + "\n"
            yield _bar(_EPOCH, _EPOCH, " 0.50it/s, v_num=0, train_loss=2.310", f"Epoch {epoch}: ")
            yield f"Epoch {epoch}, global step {step // accumulated}: 'val_loss' reached 0.41000 (best 0.41000), "
            yield f"saving model to '/ckpt/epoch={epoch}-step={step}.ckpt' as top 1\n"
    if last == TOTAL:
        yield "`Trainer.fit` stopped: `max_epochs=3` reached.\n"
        yield _bar(_EPOCH, _EPOCH, " 0.50it/s, v_num=0, train_loss=2.310", "Epoch 2: ") + "\n"


def deepspeed(last):
    def info(step, where, words):
        return f"[{_time(step)}] [INFO] [{where}] {words}\n"

    yield info(0, "launch.py:164:main", "dist_world_size=8")
    for step in range(10, last + 1, 10):
        yield info(step, "logging.py:107:log_dist", f"[Rank 0] step={step}, skipped=0, lr=[0.0003], mom=[(0.9, 0.999)]")
        speed = "RunningAvgSamplesPerSec=128.0, CurrSamplesPerSec=128.0, MemAllocated=12.1GB, MaxMemAllocated=30.2GB"
        yield info(step, "timer.py:264:stop", f"epoch=0/micro_step={4 * step}/global_step={step}, {speed}")
        if step % 100 == 0:
            saving = f"[Rank 0] [Torch] Checkpoint global_step{step} is about to be saved!"
            yield info(step, "logging.py:107:log_dist", saving)
            saving = f"[Rank 0] Saving model checkpoint: out/global_step{step}/mp_rank_00_model_states.pt"
            yield info(step, "logging.py:107:log_dist", saving)
    if last == TOTAL:
        yield "".join(
            info(last, "launch.py:351:main", f"Process {900 + rank} exits successfully.") for rank in range(8)
        )


def torchtitan(last, saved="Finished saving the checkpoint in 4.21 seconds."):
    def info(step, words):
        return f"[rank0]:[titan] {_time(step)} - root - INFO - {words}\n"

    yield info(0, "Building 1-D device mesh with ['dp_shard'], [8]")
    yield info(
        0, f"Trainer is initialized with local batch size 8, sequence length 2048, total steps {TOTAL} (warmup 20)"
    )
    yield info(0, "Training starts at step 1")
    for step in range(10, last + 1, 10):
        speed = "\x1b[34mtps: 8,192  \x1b[36mtflops: 402.11  \x1b[35mmfu: 40.66%\x1b[39m"
        yield info(step, f"\x1b[31mstep: {step:2}  \x1b[32mloss:  2.3100  \x1b[33mmemory: 40.12GiB(50.69%)  {speed}")
        if step % 100 == 0:
            yield info(step, "Saving the checkpoint (or staging if async is enabled).")
            if step < last or last == TOTAL:
                yield info(step, saved)
    if last == TOTAL:
        yield info(last, "Training completed") + info(last, "Process group destroyed")


def nanogpt(last):
    yield "tokens per iteration will be: 491,520\nInitializing a new model from scratch\n"
    for step in range(0, last + 1, 10):
        if step % 100 == 0:
            yield f"step {step}: train loss 2.3100, val loss 2.4100\n" + "saving checkpoint to out\n" * (step > 0)
            if step == last < TOTAL:
                return
        yield f"iter {step}: loss 2.3100, time 2000.00ms, mfu 38.12%\n"
