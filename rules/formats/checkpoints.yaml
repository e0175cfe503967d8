# The one-line messages in which a trainer says that it is writing a checkpoint, or has written one.

- id: megatron.saved
  kind: saved
  pattern: 'successfully saved checkpoint (?:from|at) iteration'
  step: 'iteration +(\d{1,12})'
  examples:
    - line: '  successfully saved checkpoint from iteration    2000 to /ckpt/gpt [ t 1/1, p 1/1 ]'
      names: {step: 2000}

- id: torchtitan.saved
  kind: saved
  pattern: 'Finished saving the checkpoint'
  examples:
    - line: '[titan] 2025-06-15 15:06:40,123 - root - INFO - Finished saving the checkpoint in 4.21 seconds.'

- id: deepspeed.saved
  kind: saved
  pattern: '\] Checkpoint \S+ is ready now'
  step: 'step_?(\d{1,12}) is'
  examples:
    - line: '[torch_checkpoint_engine.py:33:commit] [Torch] Checkpoint global_step500 is ready now!'
      names: {step: 500}

- id: deepspeed.saving
  kind: saving
  pattern: '\] Checkpoint \S+ is about to be saved'
  step: 'step_?(\d{1,12}) is'
  examples:
    - line: '[logging.py:107:log_dist] [Rank 0] [Torch] Checkpoint global_step500 is about to be saved!'
      names: {step: 500}

- id: transformers.saving
  kind: saving
  pattern: 'Saving model checkpoint to '
  step: 'checkpoint-(\d{1,12})\b'
  examples:
    - line: '[INFO|trainer.py:3993] 2025-06-15 15:06:40,123 >> Saving model checkpoint to out/checkpoint-1500'
      names: {step: 1500}

- id: lightning.saving
  kind: saving
  pattern: "saving model to '"
  step: 'global step (\d{1,12}):'
  examples:
    - line: "Epoch 3, global step 1200: 'val_loss' reached 0.41 (best 0.41), saving model to 'ckpt/a.ckpt' as top 1"
      names: {step: 1200}

- id: script.saved
  kind: saved
  pattern: '[Ss]aved (?:model )?checkpoint|[Cc]heckpoint saved'
  step: '(?i)(?:\bstep|\biter(?:ation)?|_step|checkpoint|ckpt)[ :=_-]{0,8}(\d{1,12})\b'
  examples:
    - line: 'Saved checkpoint at step 300'
      names: {step: 300}
    - line: 'Checkpoint saved to out/latest.pt'

- id: script.saving
  kind: saving
  pattern: '[Ss]aving (?:a )?checkpoint'
  step: '(?i)(?:\bstep|\biter(?:ation)?|_step|checkpoint|ckpt)[ :=_-]{0,8}(\d{1,12})\b'
  examples:
    - line: 'saving checkpoint at iteration    2000 to /ckpt/gpt in torch_dist format'
      names: {step: 2000}
    - line: 'saving checkpoint to out-shakespeare'
