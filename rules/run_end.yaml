# No line announces these, so they have no patterns. They are raised when a process or a scheduler says that a run has
# failed, and they take the place of any error in its log that explains less.
defaults: {category: process_crash, certainty: sure}
rules:
  - id: run.exit_status
    title: The job exited with an error and printed no reason
    role: symptom
    priority: 10
    advice: >-
      Look for `sys.exit` or `exit` with this status in the job and its scripts, and at the last lines of its output. If its
      errors go to another file, follow that one too. A shell gives 128 plus N for a command that signal N has killed.

  - id: run.killed
    title: The job was killed, and printed no reason
    role: symptom
    priority: 11
    advice: >-
      SIGKILL comes from the kernel when memory runs out, or from a person or a scheduler. Run `dmesg -T | grep -i 'killed
      process'` on the node; if it names the job, ask for more memory or use fewer DataLoader workers.

  - id: run.fatal_signal
    title: The job died of a signal, and printed no reason
    role: symptom
    priority: 11
    advice: Native code has crashed. Run it again with `PYTHONFAULTHANDLER=1`, which prints the Python stack as it dies.

  - id: run.not_started
    title: The job's command could not be started
    blame: environment
    action: fix_environment
    advice: Check that the program exists where the job runs, is on its PATH and may be executed.

  - id: run.out_of_memory
    category: host_oom
    title: The job was killed for exceeding its memory limit
    priority: 60
    blame: capacity
    action: resize
    advice: >-
      This is host RAM, not GPU memory. Raise the limit (`--mem` in Slurm, `resources.limits.memory` in Kubernetes), or use
      fewer DataLoader workers, and avoid loading the whole model or data set in every rank.

  - id: run.evicted
    category: scheduler
    title: The pod was evicted from its node
    priority: 35
    severity: info
    blame: scheduler
    action: retry
    advice: >-
      The message gives the reason. If the node was short of memory or disk, raise the pod's requests to what it uses.
      Then resume from the last checkpoint.

  - id: run.not_admitted
    category: scheduler
    title: The node refused to start the pod
    blame: scheduler
    action: retry
    advice: >-
      The kubelet could not give the pod what it asked for. If the message names a GPU, check `nvidia-smi` and the device
      plugin on this node. Start the pod again, on another node if it recurs.

  - id: run.bad_image
    category: scheduler
    title: The pod's image cannot be pulled
    blame: environment
    action: fix_environment
    advice: Check the image's name and tag, and the pod's `imagePullSecrets`. The pod holds its GPUs while it waits.
