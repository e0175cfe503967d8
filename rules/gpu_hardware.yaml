# Xids and SXids are in xid.yaml, and CUDA's ECC and NVLink codes in cuda_errors.yaml.
defaults:
  {category: gpu_hardware, priority: 85, certainty: sure, in_warnings: true, severity: critical, blame: hardware, action: drain_node}
rules:
  - id: gpu.off_the_bus
    title: The GPU has fallen off the bus
    pattern:
      - '(?:GPU (?:at )?(?P<pci>[\da-fA-F]{4}:[\da-fA-F:]{5})\S* .*)?fallen off the bus'
      - 'Unable to determine the device handle for (?:GPU|gpu)|GPU is lost|NVMLError_GpuIsLost|NV_ERR_GPU_IS_LOST|GPU_IS_LOST|device lost from bus'
      - 'GPU (?:lost from|fell off) the bus|NVRM: .*(?:Possible bad register read|GPU lost)|GPU access (?:has been )?lost'
    unless: &not_a_report ['Xid \(|(?:lost|reset|bus)\W{1,3}(?i:no|none|false)\b']
    advice: >-
      The host cannot reach the GPU. Drain the node and power-cycle it. If it recurs, check the GPU's power supply,
      cooling, riser and seating, then replace it.
    examples:
      match:
        - 'NVRM: GPU 0000:3b:00.0: GPU has fallen off the bus.'
        - 'Unable to determine the device handle for GPU0000:3B:00.0: Unknown Error'
      no_match: ['NVRM: GPU at PCI:0000:3b:00: GPU-6f1d8a52-7c1e-4b0a-9d55-0a1b2c3d4e5f']

  - id: gpu.init_failed
    title: The driver could not start the GPU
    priority: 80
    pattern: ['(?:GPU (?P<pci>[\da-fA-F]{4}:[\da-fA-F:]{5})\S* )?RmInitAdapter failed', 'rm_init_adapter failed|Fatal error during GPU init|(?:nvidia|amdgpu) .*[Uu]nable to change power state from D3']
    advice: >-
      Power-cycle the node. If the GPU is new there, check Above 4G Decoding in the BIOS and that the driver flavour, open
      or proprietary, supports it. If it used to work, reseat or replace it.
    examples:
      match: ['NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x62:0x40:1860)']
      no_match: ['NVRM: loading NVIDIA UNIX x86_64 Kernel Module  550.54.15']

  - id: gpu.needs_reset
    title: The GPU has hung and needs a reset
    priority: 80
    action: reset_gpu
    pattern:
      - 'GPU requires reset|NVMLError_ResetRequired|NV_ERR_(?:RESET_REQUIRED|GPU_IN_FULLCHIP_RESET)|GPU marked for reset|GPU is probably locked'
      - 'NVRM: .*(?:GSP Timeout|GSP RPC timeout|Heartbeat timed out|rpcRecvPoll timedout|Memory Subsystem Error|GSP-CrashCat Report)|Error while waiting for GPU progress'
      - 'uvm encountered global fatal error|NVRM: .*(?:GSP (?:task exception|crash|firmware (?:crash|halt))|Timeout (?:after \d+s of )?waiting for RPC|unexpected WPR2 already up)|nvidia-modeset: ERROR: GPU:\d+: (?:Idling display engine timed out|Failed to query display engine)|GPU Recovery Action +: (?:Reset|Reboot|Drain)'
    unless: *not_a_report
    advice: >-
      Stop the jobs on the GPU and run `nvidia-smi -r`, or reboot the node if that hangs. If it recurs, update the driver
      and send the output of `nvidia-bug-report.sh` to the vendor.
    examples:
      match: ['NVRM: GPU2 _kgspLogRpcTimeout: ***** GSP Timeout *****']
      no_match: ['    GPU Reset Status: Reset Required : No']

  - id: gpu.memory_failing
    title: The GPU's memory has uncorrectable errors
    action: reset_gpu
    pattern:
      - '(?i)uncorrectable (?:double.bit|ECC|DRAM|SRAM) errors? (?:\(DBE\) )?(?:has been |was |were )?detected|double.bit ECC errors? (?:was |were )?detected'
      - '(?i)row.remap(?:ping)? (?:failure|failed)(?: occurred)? *(?:: *(?:yes|true|1)\b|detected|on GPU)|Remapping Failure Occurred +: Yes'
      - 'amdgpu.*(?:uncorrectable hardware error\(|[1-9]\d* (?:new )?uncorrectable hardware errors? detected|RAS poison consumption)|DCGM_FR_(?:VOLATILE_DBE|ROW_REMAP|PENDING_|FAULTY_MEMORY|UNCONTAINED)'
      - '(?i)(?:error|fail\w*|fatal|\bhad)\W.*uncorrectable ECC error\b|uncontained (?:ECC|memory) error (?:detected|occurred)|SRAM Threshold Exceeded +: Yes'
    unless: ['Xid \(|(?i)\b(?:no|0) (?:uncorrectable|double|pending)|detected *: *(?:0|no|false)']
    advice: >-
      Drain the node and reset the GPU so that the bad memory is set aside, then resume from a checkpoint. If remapping has
      failed or the errors return, replace the GPU.
    examples:
      match:
        - 'amdgpu 0000:43:00.0: amdgpu: 2 uncorrectable hardware errors detected in umc block'
        - '        Remapping Failure Occurred        : Yes'
      no_match:
        - 'amdgpu 0000:43:00.0: amdgpu: 0 uncorrectable hardware errors detected in umc block'
        - '        Remapping Failure Occurred        : No'

  - id: amdgpu.hang
    title: An AMD GPU has hung
    priority: 48
    action: reset_gpu
    pattern:
      - 'HW Exception by GPU node|GPU reset begin!|amdgpu.*ring \S+ timeout, |MES(?:\(\d\))? (?:failed to respon|might be in unrecoverable)|ring \S+ test failed \(-110|VRAM is lost|cp might be in an unrecoverable state'
      - 'amdgpu.*(?:GPU Recovery Failed|GPU reset\(\d+\) failed|ASIC reset failed|qcm fence wait loop timeout|SMU: I''m not done with your previous)'
      - 'amdgpu.*(?:Queue preemption (?:time out|failed for queue)|Failed to evict process queues|Failed to quiesce KFD)'
    unless: ['soft recovered']
    advice: >-
      The driver resets the GPU, and every job on it is lost. If the reset fails, reboot. If one program always causes it,
      suspect its kernels; otherwise update amdgpu and its firmware, and check `amd-smi` for RAS errors.
    examples:
      match: ['[drm:amdgpu_job_timedout [amdgpu]] *ERROR* ring sdma0 timeout, signaled seq=8120, emitted seq=8122']
      no_match: ['amdgpu 0000:43:00.0: amdgpu: SMU is resumed successfully!']

  - id: amdgpu.overheated
    title: An AMD GPU reached its critical temperature
    pattern: ['GPU (?:HW )?Critical Temperature Fault ?(?:\(aka CTF\) )?detected|going to shutdown due to (?:GPU )?HW CTF']
    advice: The driver powers the host off to save the GPU. Keep the node drained until its fans, airflow and heat sinks have been checked.
    examples:
      match: ['amdgpu 0000:43:00.0: amdgpu: ERROR: GPU HW Critical Temperature Fault(aka CTF) detected!']
      no_match: ['amdgpu 0000:43:00.0: amdgpu: ERROR: GPU under temperature range detected']

  - id: amdgpu.bad_pages
    title: An AMD GPU has retired too many memory pages
    pattern: ['Saved bad pages[ (]\d+\)? reaches threshold value|RAS records:\d+ exceed threshold']
    advice: >-
      A reset does not help, and the driver may refuse the GPU at the next boot. Drain the node, keep the output of
      `amd-smi bad-pages`, and have the GPU replaced.
    examples:
      match:
        - 'amdgpu 0000:43:00.0: amdgpu: Saved bad pages 130 reaches threshold value 128'
        - 'amdgpu 0000:43:00.0: amdgpu: RAS records:130 exceed threshold:128'
      no_match: ['amdgpu 0000:43:00.0: amdgpu: RAS records:120 exceeds 90% of threshold:128']

  - id: pcie.uncorrectable
    title: A PCIe link had an uncorrectable error
    priority: 80
    pattern:
      - 'PCIe Bus Error: (?:severity=)?Uncorrect(?:ed|able) \(Fatal|AER: (?:Multiple )?Uncorrect(?:ed|able) \(Fatal'
      - '(?:nvidia|amdgpu) (?P<pci>[\da-f]{4}:[\da-f:]{5})\S* (?:AER: can''t recover|(?:AER: )?PCIe Bus Error: (?:severity=)?Uncorrect)|AER: [Dd]evice recovery failed'
    advice: >-
      Find the device with `lspci -s ADDRESS`. Drain the node and power-cycle it; if it recurs, reseat the card and its riser,
      and turn PCIe power management off (`pcie_aspm=off`).
    examples:
      match: ['pcieport 0000:3a:00.0: PCIe Bus Error: severity=Uncorrected (Fatal), type=Transaction Layer, (Receiver ID)']
      no_match: ['pcieport 0000:3a:00.0: PCIe Bus Error: severity=Corrected, type=Physical Layer, (Receiver ID)']

  - id: nvlink.fabric_fault
    title: The NVLink fabric is not working
    priority: 80
    certainty: doubtful
    pattern:
      - 'Failed to bind NVLink SHARP \(NVLS\) Multicast memory|NVLink: fatal error detected|NVSwitch (?:failure|fatal error)'
      - 'NVRM: .*(?:NVLink.*(?:[Tt]raining failed|[Ff]ailed to train)|Failed to update Rx Detect Link mask)|DCGM_FR_NVLINK_|knvlink\w+: .*[Ff]ailed'
    advice: >-
      Read Fabric Manager's log and `nvidia-smi nvlink -s`. Reset the GPUs and restart Fabric Manager, or reboot the node.
      If only NVLS fails, NCCL_NVLS_ENABLE=0 lets jobs run meanwhile.
    examples:
      match: ["transport/nvls.cc:284 NCCL WARN Failed to bind NVLink SHARP (NVLS) Multicast memory of size 2097152 : CUDA error 1 'invalid argument'."]
      no_match: ['NCCL INFO NVLS multicast support is not available on dev 0']

  - id: gpu.marked_unhealthy
    title: A health check took the GPU out of service
    role: symptom
    priority: 65
    pattern: ['device marked unhealthy: (?:GPU|MIG)-|GPU over temperature range|[Cc]ritical [Tt]emperature.*shutdown the system']
    advice: Read `dmesg` for the Xid or the thermal event behind it. Once that is dealt with, restart the device plugin.
    examples:
      match: ["'nvidia.com/gpu' device marked unhealthy: GPU-6f1d8a52-7c1e-4b0a-9d55-0a1b2c3d4e5f"]
      no_match: ["Registered device plugin for 'nvidia.com/gpu' with Kubelet"]

  # `nvidia-smi` prints these at the top of jobs that then run well.
  - id: gpu.degraded
    title: The GPU works, but needs attention
    role: symptom
    priority: 12
    certainty: doubtful
    severity: warning
    action: investigate
    pattern:
      - 'infoROM is corrupted|Pending Page Blacklist +: Yes|(?i:has (?:a )?pending (?:row.remap|page retire)|row.remap(?:ping)? (?:is )?pending(?:: yes| on GPU))'
      - 'HW (?:Thermal|Power Brake) Slowdown +: Active|due to thermal violation in GPU'
    advice: Reset the GPU when it is next idle, and check its cooling and power. If the report stays, send it to the vendor.
    examples:
      match: ['        HW Thermal Slowdown               : Active']
      no_match: ['        HW Thermal Slowdown               : Not Active']
