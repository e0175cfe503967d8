# Advice that draws on the error's own words and the lines round it. The first hint that fits is used.
hints:
  # Packages
  - rules: [python.missing_module]
    when: 'No module named ''cv2'''
    say: Run `python -m pip install opencv-python-headless` with the job's interpreter, on every node.
    alone: true
    example: 'ModuleNotFoundError: No module named ''cv2'''

  - rules: [python.missing_module]
    when: 'No module named ''PIL'''
    say: Run `python -m pip install pillow` with the job's interpreter, on every node.
    alone: true
    example: 'ModuleNotFoundError: No module named ''PIL'''

  - rules: [python.missing_module]
    when: 'No module named ''sklearn'''
    say: Run `python -m pip install scikit-learn` with the job's interpreter, on every node.
    alone: true
    example: 'ModuleNotFoundError: No module named ''sklearn'''

  - rules: [python.missing_module]
    when: 'No module named ''skimage'''
    say: Run `python -m pip install scikit-image` with the job's interpreter, on every node.
    alone: true
    example: 'ModuleNotFoundError: No module named ''skimage'''

  - rules: [python.missing_module]
    when: 'No module named ''yaml'''
    say: Run `python -m pip install pyyaml` with the job's interpreter, on every node.
    alone: true
    example: 'ModuleNotFoundError: No module named ''yaml'''

  - rules: [python.missing_module]
    when: 'No module named ''(?:pkg_resources|distutils)'''
    say: Run `python -m pip install 'setuptools<81'` with the job's interpreter, on every node.
    alone: true
    example: 'ModuleNotFoundError: No module named ''pkg_resources'''

  - rules: [python.missing_module]
    when: 'No module named ''flash_attn'''
    say: Run `python -m pip install flash-attn --no-build-isolation` with the job's interpreter, on every node.
    alone: true
    example: 'ModuleNotFoundError: No module named ''flash_attn'''

  - rules: [python.missing_module]
    when: 'No module named ''hydra'''
    say: Run `python -m pip install hydra-core` with the job's interpreter, on every node.
    alone: true
    example: 'ModuleNotFoundError: No module named ''hydra'''

  - rules: [python.missing_module]
    when: 'No module named ''dotenv'''
    say: Run `python -m pip install python-dotenv` with the job's interpreter, on every node.
    alone: true
    example: 'ModuleNotFoundError: No module named ''dotenv'''

  - rules: [python.missing_module]
    when: 'No module named ''(?P<module>(?:[\w.]+\.)?(?:_C|_ext|\w+_cuda|amp_C))'''
    say: >-
      The compiled extension `{module}` was not built. Reinstall its package with `pip install --no-build-isolation .`
      where nvcc is at hand, and do not run from inside its source folder.
    alone: true
    example: 'ModuleNotFoundError: No module named ''ops._C'''

  - rules: [python.missing_module]
    when: 'No module named ''(?P<package>\w+)\.(?P<part>[\w.]+)'''
    say: >-
      `{package}` is there but has no `{part}`, so it is another version than the code was written for, or a folder of
      yours hides it. See `pip show {package}`, and install the version that the project pins.
    alone: true
    example: 'ModuleNotFoundError: No module named ''torch._six'''

  - rules: [python.missing_module, package.not_installed, shell.command_not_found]
    when: 'No module named ''?(?P<module>\w+)'
    say: >-
      The job's interpreter cannot find `{module}`. If it is a package, install it in that environment on every node; if
      it is your own code, run from the project's root or add that to PYTHONPATH.
    alone: true
    example: 'ModuleNotFoundError: No module named ''einops'''

  - rules: [package.version_mismatch]
    when: 'module ''distutils'' has no attribute'
    say: Upgrade the package in the last frame, usually PyTorch, or go back to `pip install 'setuptools==59.5.0'`.
    alone: true
    example: 'AttributeError: module ''distutils'' has no attribute ''version'''

  - rules: [package.version_mismatch]
    when: '(?:module|from) ''(?:collections|pkgutil|inspect|typing)'''
    say: The package in the last frame was written for another version of Python. Upgrade it, or use the Python that the project names.
    alone: true
    example: 'AttributeError: module ''collections'' has no attribute ''Mapping'''

  - rules: [package.version_mismatch]
    when: 'cannot import name ''(?P<name>\w+)'' from ''(?P<package>\w+)'
    say: >-
      The installed `{package}` has no `{name}`: see its version with `pip show {package}`.
    example: 'ImportError: cannot import name ''AdamW'' from ''transformers'''

  - rules: [package.version_mismatch]
    when: 'module ''(?P<package>\w+)[\w.]*'' has no attribute ''(?P<name>\w+)'''
    say: >-
      The installed `{package}` has no `{name}`: see its version with `pip show {package}`.
    example: 'AttributeError: module ''numpy'' has no attribute ''float'''

  - rules: [package.version_mismatch]
    when: 'does not recognize this architecture|`rope_scaling` must be|untagged enum|Tokenizer class \w+ does not exist|Model architectures \['
    say: >-
      The model is newer than the library: run `pip install -U transformers tokenizers`, and upgrade the server if you
      use one.
    alone: true
    example: 'ValueError: Model architectures [''NewForCausalLM''] are not supported for now.'

  - rules: [package.version_mismatch]
    when: 'Descriptors cannot'
    say: Run `pip install 'protobuf<3.21'`, or upgrade the package whose generated code is old.
    alone: true
    example: 'TypeError: Descriptors cannot be created directly.'

  - rules: [package.version_mismatch]
    when: 'Dataset scripts are no longer'
    say: Run `pip install 'datasets<4'`, or load a Parquet copy of the data set.
    alone: true
    example: 'RuntimeError: Dataset scripts are no longer supported, but found a.py'

  - rules: [package.system_library]
    when: 'libGL\.so|libgthread'
    say: Install `opencv-python-headless` in place of `opencv-python`, or `apt-get install libgl1 libglib2.0-0`.
    alone: true
    example: 'ImportError: libGL.so.1: cannot open shared object file'

  - rules: [package.system_library]
    when: '(?P<version>(?:GLIBCXX|CXXABI)_[\d.]+)'' not found'
    say: >-
      The libstdc++ that is loaded lacks {version}. Install a newer one (`conda install -c conda-forge libstdcxx-ng`),
      and put its folder first in LD_LIBRARY_PATH.
    alone: true
    example: 'ImportError: version `GLIBCXX_3.4.30'' not found'

  - rules: [package.system_library]
    when: '(?P<version>GLIBC_[\d.]+)'' not found'
    say: >-
      The wheel needs {version}, which this system lacks. Install an older release of the package, build it from source,
      or use a newer image.
    alone: true
    example: 'ImportError: version `GLIBC_2.32'' not found'

  - rules: [package.system_library, library.missing, shell.command_not_found]
    when: '(?P<library>lib[\w.+-]+): cannot open shared'
    say: Look for {library} with `ldconfig -p` and under the environment's `lib` and `site-packages`.
    example: 'ImportError: libcudnn.so.8: cannot open shared object file'

  - rules: [library.version_mismatch]
    when: 'flash_attn\S*: undefined symbol'
    say: >-
      Rebuild FlashAttention for this PyTorch: `pip install --force-reinstall --no-deps --no-build-isolation
      --no-cache-dir flash-attn`, or take the wheel that names its version and C++ ABI.
    alone: true
    example: 'ImportError: flash_attn_2_cuda.so: undefined symbol: _ZN3c10'

  - rules: [library.version_mismatch]
    when: 'torchvision::nms|custom C\+\+ ops|PyTorch and torch'
    say: Install torch, torchvision and torchaudio again in one command, from one index, so that their versions match.
    alone: true
    example: 'RuntimeError: operator torchvision::nms does not exist'

  - rules: [library.version_mismatch]
    when: '(?:Installed|detected) CUDA version \(?(?P<toolkit>[\d.]+)\)? .*?(?:compiled with|PyTorch) \(?(?P<built>\d+\.\d+)'
    say: >-
      The toolkit is CUDA {toolkit}, but PyTorch was built with {built}. Install the {built} toolkit and point CUDA_HOME
      at it, or install a PyTorch built for {toolkit}.
    alone: true
    example: 'Exception: Installed CUDA version 11.8 does not match the version torch was compiled with 12.1'

  - rules: [python.wrong_arguments]
    when: '(?P<function>[\w.]+)\(\) got an unexpected keyword argument ''(?P<name>\w+)'''
    say: >-
      `{function}` does not take `{name}`: rename or remove it, or accept it in your override.
    example: 'TypeError: Trainer.__init__() got an unexpected keyword argument ''tokenizer'''

  - rules: [python.bad_arguments]
    when: 'unrecognized arguments: --local.rank'
    say: Start the script with `torchrun` and read LOCAL_RANK, or let it accept both `--local-rank` and `--local_rank`.
    alone: true
    example: 'train.py: error: unrecognized arguments: --local-rank=1'

  # Paths and settings
  - rules: [python.missing_file, file.wrong_path]
    when: 'Permission denied: ''(?P<path>[^'']+)'''
    say: >-
      The job's user may not use {path}: see `namei -l {path}`. Fix its owner or mode, or point the output or the cache
      (HF_HOME, TMPDIR) at a folder of your own.
    alone: true
    example: 'PermissionError: [Errno 13] Permission denied: ''/data/cache'''

  - rules: [python.missing_file]
    when: 'No such file or directory: ''[^'']*(?:\.triton|torchinductor)'
    say: >-
      Ranks are racing in a shared compiler cache. Give each its own local TRITON_CACHE_DIR and TORCHINDUCTOR_CACHE_DIR.
    alone: true
    example: 'FileNotFoundError: [Errno 2] No such file or directory: ''/home/a/.triton/cache/k.json'''

  - rules: [python.missing_file]
    when: 'No such file or directory: ''(?P<path>[^/''][^'']*)'''
    say: >-
      {path} is not there, counted from the job's working folder or, for a program, on its PATH. Use an absolute path,
      and create the folder first if the job writes to it.
    example: 'FileNotFoundError: [Errno 2] No such file or directory: ''data/train.bin'''

  - rules: [python.missing_file]
    when: 'No such file or directory: ''(?P<path>[^'']+)'''
    say: Run `namei {path}` on that node to see which part is missing.
    example: 'FileNotFoundError: [Errno 2] No such file or directory: ''/data/train.bin'''

  - rules: [file.no_parent_folder]
    when: 'Parent directory (?P<path>\S+) does not exist'
    say: Run `mkdir -p {path}`.
    example: 'RuntimeError: Parent directory runs/a does not exist.'

  - rules: [disk.full, disk.quota_exceeded]
    when: '(?:device|exceeded): ''(?P<path>[^'']+)'''
    say: The write that failed was to {path}.
    example: 'OSError: [Errno 28] No space left on device: ''/tmp/shard-3'''

  - rules: [filesystem.io_error]
    when: 'flock|filelock'
    say: The file system failed to take a lock. Move the cache (HF_HOME) to a local disk.
    example: '    fcntl.flock(fd, fcntl.LOCK_EX)'

  - rules: [filesystem.stale_handle]
    when: 'huggingface/datasets'
    say: Download the data set to a folder beforehand and load it from there, with HF_DATASETS_CACHE on a local disk.
    example: 'OSError: [Errno 116] Stale file handle: ''/home/a/.cache/huggingface/datasets/b.lock'''

  - rules: [distributed.exception]
    when: 'environment variable (?P<name>[A-Z_]+) expected, but not set'
    say: '{name} comes from the launcher. Start the script with `torchrun`, or export it with RANK, WORLD_SIZE, MASTER_ADDR and MASTER_PORT.'
    alone: true
    example: 'ValueError: env:// rendezvous: environment variable RANK expected, but not set'

  - rules: [config.missing_variable]
    when: '(?:variable |KeyError: '')(?P<name>[A-Z][A-Z_]+)\b'
    say: >-
      {name} is not set.
    example: 'KeyError: ''MASTER_ADDR'''

  - rules: [hydra.bad_override, config.invalid]
    when: '(?:Could not override|full_key:) ''?(?P<key>[\w.]*\w)'
    say: >-
      Check the entry `{key}`: add it to the config, or pass `+{key}=VALUE`.
    example: 'Could not override ''optim.decay''.'

  - rules: [rendezvous.port_in_use]
    when: '(?:port: |\]:|0\.0\.0\.0:)(?P<port>\d{2,5})\b'
    say: Port {port} is taken; `ss -ltnp sport = :{port}` shows by what.
    example: 'DistNetworkError: The server socket has failed to listen on any local network address. port: 29500'

  - rules: [slurm.launch_failed]
    when: 'pyxis|enroot'
    say: >-
      The container did not start, and enroot's own message is among the `pyxis:` lines. Give a local image as a path that
      starts with `/` or `./`, and check that the mounts exist and that the ENROOT_*_PATH folders are writable on the node.
    alone: true
    example: 'slurmstepd: error: pyxis: failed to import docker image'

  # Memory
  - rules: [inference.cache_too_small]
    when: '(?:estimated maximum model length is |stored in KV cache \()(?P<tokens>\d+)'
    say: Pass `--max-model-len {tokens}` or less, which is what fits now.
    example: 'ValueError: The model''s max seq len (32768) is larger than the maximum number of tokens that can be stored in KV cache (9120).'

  - rules: [inference.gpu_occupied]
    when: '\((?P<free>[\d.]+)/(?P<total>[\d.]+) GiB\)'
    say: Only {free} of the GPU's {total} GiB are free.
    example: 'ValueError: Free memory on device (11.2/79.1 GiB) on startup is less than desired GPU memory utilization'

  - rules: [host.allocation_failed]
    when: '(?:Unable to|tried to) allocate (?P<size>[\d.]+) (?P<unit>\w+)'
    say: One allocation asked for {size} {unit}.
    example: 'MemoryError: Unable to allocate 74.5 GiB for an array'

  - rules: [dataloader.killed]
    when: 'killed by signal'
    say: Run once with `num_workers=0`, or fewer workers.
    example: 'RuntimeError: DataLoader worker (pid 7) is killed by signal: Killed.'

  - rules: [process.fatal_signal, launcher.signal]
    when: 'Bus error|SIGBUS|exitcode *: -7\b|return code = -7\b|signal 7\b'
    say: >-
      A bus error most often means that /dev/shm is full. Start the container with `--shm-size=16g` or `--ipc=host`, or
      mount a memory `emptyDir` there. Otherwise a mapped file was cut short or replaced.
    alone: true
    example: 'Caught signal 7 (Bus error: nonexistent physical address)'

  - rules: [launcher.signal]
    when: 'SIGILL|exitcode *: -4\b|signal 4\b'
    say: A binary uses instructions that this CPU lacks. Install a generic build, or rebuild it on this node.
    alone: true
    example: 'failed (exitcode: -4) local_rank: 0'

  # Communication
  - rules: [nccl.error, nccl.connect_failed, transport.error]
    when: '(?i)nvls|multicast'
    say: Set NCCL_NVLS_ENABLE=0 to run now, then restart Fabric Manager on the node.
    example: 'NCCL WARN Cuda failure 1 ''invalid argument'' in transport/nvls.cc'

  - rules: [nccl.error, nccl.connect_failed, transport.error]
    when: 'peer access|transport/p2p|CUDA IPC|[Pp]2[Pp].*fail'
    say: >-
      Set NCCL_P2P_DISABLE=1 to see whether peer access is at fault; if so, turn ACS and the IOMMU off, or try
      NCCL_CUMEM_ENABLE=0.
    example: 'NCCL WARN Cuda failure 217 ''peer access is not supported between these two devices'''

  - rules: [nccl.error, nccl.connect_failed, transport.error]
    when: '/dev/shm|shmutils|transport/shm|include/shm'
    say: Give the container more shared memory (`--shm-size=16g` or `--ipc=host`); NCCL_SHM_DISABLE=1 avoids it.
    example: 'include/shm.h:48 NCCL WARN Call to open failed'

  - rules: [nccl.error, nccl.connect_failed, transport.error]
    when: '[Cc]onnect to (?P<address>[\d.]{7,15}|fe80[\w:]+)'
    say: >-
      NCCL tried to reach {address}. If that is not on the cluster's network, set NCCL_SOCKET_IFNAME to the interface
      that is.
    example: 'socketStartConnect: Connect to 172.17.0.1<40211> failed : No route to host'

  - rules: [nccl.error]
    when: 'driver version is insufficient'
    say: >-
      This NCCL was built for a newer CUDA than the driver supports. Install the NCCL and PyTorch builds for the CUDA
      version that `nvidia-smi` shows, or upgrade the driver.
    alone: true
    example: 'Cuda failure ''CUDA driver version is insufficient for CUDA runtime version'''

  - rules: [nccl.error]
    when: 'invalid usage|ncclInvalidUsage'
    say: >-
      Check first that no two ranks share a GPU: call `torch.cuda.set_device(local_rank)`, and start no more ranks than
      GPUs.
    example: 'RuntimeError: NCCL error in: ProcessGroupNCCL.cpp:911, invalid usage'

  - rules: [nccl.error]
    when: 'unhandled system error|ncclSystemError'
    say: >-
      Try first a larger /dev/shm (`--ipc=host`) on one node, or NCCL_SOCKET_IFNAME on several; NCCL_IB_DISABLE=1 rules
      InfiniBand out.
    example: 'RuntimeError: NCCL error: unhandled system error'

  - rules: [nccl.watchdog_timeout]
    when: 'SeqNum=[1-3], '
    say: >-
      This was one of the group's first collectives. Either rank 0 is still preparing data, so raise the timeout, or the
      GPUs cannot talk at all: try NCCL_P2P_DISABLE=1 on one node (then turn ACS and the IOMMU off), and
      NCCL_SOCKET_IFNAME or NCCL_IB_DISABLE=1 on several.
    example: 'Watchdog caught collective operation timeout: WorkNCCL(SeqNum=1, OpType=ALLREDUCE)'

  - rules: [rendezvous.timeout]
    when: '(?P<joined>\d+)/(?P<expected>\d+) clients joined'
    say: Only {joined} of {expected} joined.
    example: 'DistStoreError: Timed out after 901 seconds waiting for clients. 1/2 clients joined.'

  - rules: [rendezvous.timeout]
    when: 'connect to \((?P<host>[\w.-]+), (?P<port>\d+)\)'
    say: Run `nc -zv {host} {port}` from this node while rank 0 is up.
    example: 'The client socket has timed out after 900s while trying to connect to (node1, 29500).'

  - rules: [rendezvous.timeout]
    when: 'connectFullMesh'
    say: >-
      Set GLOO_SOCKET_IFNAME to the interface that joins the nodes, and check that no host name resolves to 127.0.0.1.
    example: 'RuntimeError: Gloo connectFullMesh failed'

  - rules: [infiniband.completion_error]
    when: 'from peer (?P<peer>[\w.:-]+)<'
    say: The peer was {peer}.
    example: 'NET/IB : Got completion from peer 10.0.0.2<4711> with error 12'

  - rules: [mpi.error]
    when: 'not enough slots'
    say: Ask for as many tasks as `-np` starts, list `slots=` in the host file, or pass `--oversubscribe`.
    alone: true
    example: 'There are not enough slots available in the system'

  - rules: [ddp.unused_parameters]
    when: 'did not receive grad for rank \d+: (?P<parameter>[A-Za-z_][\w.]+)'
    say: >-
      `{parameter}` is one of the parameters that got no gradient.
    example: 'Parameters which did not receive grad for rank 0: head.bias'

  # Plain bugs
  - rules: [python.exception]
    when: 'object has no attribute ''module'''
    say: Only a model that is wrapped in DataParallel or DistributedDataParallel has `.module`. On one GPU, use the model itself.
    alone: true
    example: 'AttributeError: ''Net'' object has no attribute ''module'''

  - rules: [python.exception]
    when: 'NameError: name ''(?P<name>\w+)'''
    say: >-
      `{name}` is not defined at this line. Check its spelling, and import or assign it first.
    alone: true
    example: 'NameError: name ''np'' is not defined'

  - rules: [python.exception]
    when: 'UnboundLocalError: .*variable ''(?P<name>\w+)'''
    say: >-
      `{name}` is assigned only in a branch or a loop that did not run. Give it a value first, or handle the option or
      the empty input that skips it.
    alone: true
    example: 'UnboundLocalError: local variable ''loss'' referenced before assignment'

  - rules: [python.exception]
    when: '''NoneType'' object has no attribute ''(?P<name>\w+)'''
    say: >-
      The value before `.{name}` is None. Find what should have set it: an option that was not given, a file that did
      not load, or a function with no `return`.
    alone: true
    example: 'AttributeError: ''NoneType'' object has no attribute ''shape'''

  - rules: [python.exception]
    when: 'NoneType'
    say: >-
      A value on this line is None. Find what should have set it: an option that was not given, a file that did not
      load, or a function with no `return`.
    alone: true
    example: 'TypeError: ''NoneType'' object is not subscriptable'

  - rules: [python.exception]
    when: '''(?P<type>\w+)'' object has no attribute ''(?P<name>\w+)'''
    say: >-
      `{type}` has no `{name}`. Check the spelling and that the object is of the type that you expect. If a library
      defines it, install the version that the code was written for.
    alone: true
    example: 'AttributeError: ''Encoder'' object has no attribute ''depth'''

  - rules: [python.exception]
    when: 'KeyError: ''(?P<key>[^'']+)'''
    say: >-
      Nothing is stored under `{key}`. Print the keys at this line, and compare them with the data set's columns, the
      config or the checkpoint.
    alone: true
    example: 'KeyError: ''labels'''

  - rules: [python.exception]
    when: 'values to unpack \(expected (?P<count>\d+)'
    say: >-
      This line unpacks {count} values, and gets another number. Print what the call or the batch gives; a library's new
      version may return more.
    alone: true
    example: 'ValueError: too many values to unpack (expected 2)'

  - rules: [python.exception]
    when: 'ZeroDivisionError'
    say: >-
      The divisor is zero, most often the length of an empty data set or loader. Check the data's path, and `drop_last`
      with a set smaller than one batch.
    alone: true
    example: 'ZeroDivisionError: division by zero'

  - rules: [python.exception]
    when: 'IndexError: (?:list|tuple) index'
    say: >-
      The sequence is shorter than this line assumes, and often empty. Print it, and check the file pattern or the split
      that filled it.
    alone: true
    example: 'IndexError: list index out of range'

  - rules: [python.exception]
    when: 'type (?P<type>\w+) is not JSON serializable'
    say: >-
      Convert the `{type}` to plain numbers, lists or text before it is logged or saved (`.item()`, `.tolist()`, `str`).
    alone: true
    example: 'TypeError: Object of type Tensor is not JSON serializable'
