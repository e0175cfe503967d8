# The NVIDIA driver's Xid and SXid reports. Actions follow NVIDIA's Xid catalogue and Fabric Manager guide.
defaults: {category: gpu_hardware, role: symptom, priority: 10, certainty: notice, severity: info, in_warnings: true}
rules:
  - id: xid.all_clear
    title: The GPU needs no recovery any more
    pattern: ['Xid \(PCI:(?P<pci>[\da-fA-F:.]+)[^)]*\): (?P<xid>154),.* to 0x0 \(None\)']
    advice: The driver has withdrawn its request for a reset. Run a short diagnostic, then return the node to service.
    examples:
      match: ['NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)']
      no_match: ['NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)']

  # Xid 154 names the recovery that the driver asks for. Its words differ between drivers, so the number decides.
  - id: xid.reboot_required
    title: 'Xid 154: the node needs a reboot'
    <<: &recovery {role: cause, priority: 80, certainty: sure, severity: critical, blame: hardware, action: drain_node}
    pattern: ['Xid \(PCI:(?P<pci>[\da-fA-F:.]+)[^)]*\): (?P<xid>154),.* to 0x[267] \(']
    advice: A reset of the GPU is not enough. Drain the node and reboot it. The Xid just before this one gives the reason.
    examples:
      match:
        - 'NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)'
        - 'NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x1 (PF FLR) to 0x7 (System Reboot)'
      no_match: ['NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x2 (Node Reboot Required) to 0x1 (GPU Reset Required)']

  - id: xid.drain_p2p
    title: 'Xid 154: traffic between the GPUs must stop'
    <<: *recovery
    pattern: ['Xid \(PCI:(?P<pci>[\da-fA-F:.]+)[^)]*\): (?P<xid>154),.* to 0x3 \(']
    advice: >-
      Drain the node, so that no program uses the links between its GPUs. Then read `GPU Recovery Action` in
      `nvidia-smi -q`, and reset the GPU only if it still asks for something.
    examples:
      match: ['NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x0 (None) to 0x3 (Drain P2P)']
      no_match: ['NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x3 (Drain P2P) to 0x4 (Drain and Reset)']

  - id: xid.recover_imex
    title: 'Xid 154: the IMEX domain needs recovery'
    <<: *recovery
    blame: unknown
    action: investigate
    pattern: ['Xid \(PCI:(?P<pci>[\da-fA-F:.]+)[^)]*\): (?P<xid>154),.* to 0x5 \(']
    advice: >-
      Memory that nodes share over NVLink is out of reach, and the fault may be on another node. Check
      `nvidia-imex-ctl -N` and the Xids of every node in the domain before you reset anything.
    examples:
      match: ['NVRM: Xid (PCI:0008:01:00): 154, GPU recovery action changed from 0x0 (None) to 0x5 (Recover IMEX Domain)']
      no_match: ['NVRM: Xid (PCI:0008:01:00): 154, GPU recovery action changed from 0x5 (Recover IMEX Domain) to 0x0 (None)']

  - id: xid.nvlink_nonfatal
    title: NVLink reported an error that it survived
    blame: hardware
    pattern: ['Xid \(PCI:(?P<pci>[\da-fA-F:.]+)[^)]*\): (?P<xid>14[4-9]|150),.* Non-?fatal']
    advice: Nothing needs doing once. If one link keeps reporting, have it checked at the next maintenance.
    examples:
      match: ['NVRM: Xid (PCI:0008:01:00): 145, RLW_SRC_TRACK Nonfatal XC0 i0 Link 03 (0x00000004 0x00000000)']
      no_match: ['NVRM: Xid (PCI:0008:01:00): 145, RLW_RXPIPE Fatal XC0 i0 Link 03 (0x00000004 0x00000000)']

  - id: xid.nvlink_cleanup
    title: The driver stopped a program after an NVLink error
    role: cause
    priority: 60
    certainty: sure
    severity: warning
    blame: hardware
    action: retry
    pattern: ['Xid \(PCI:(?P<pci>[\da-fA-F:.]+)[^)]*\): 45,(?: pid=''?(?P<pid>\d+)''?(?:, name=(?P<process>[^,]+))?)?.* caused by previous Xid (?P<xid>14[4-9]|150)\b']
    advice: >-
      Run the job again. The Xid that the line names says whether the error was `Fatal`; if it was, or if an Xid 154
      asks for it, reset the GPU first.
    examples:
      match: ['NVRM: Xid (PCI:0008:01:00): 45, pid=4121, name=python3, Ch 00000008 caused by previous Xid 145']
      no_match: ['NVRM: Xid (PCI:0008:01:00): 45, pid=4121, name=python3, Ch 00000008 caused by previous Xid 74']

  - id: sxid.nonfatal
    title: NVSwitch reported an error that it survived
    priority: 5
    blame: hardware
    pattern: ['SXid \(PCI:(?P<pci>[\da-fA-F:.]+)\): (?P<sxid>\d+), Non-fatal']
    advice: Nothing needs doing once. If one port keeps reporting, have it checked at the next maintenance.
    examples:
      match: ['nvidia-nvswitch1: SXid (PCI:0000:c4:00.0): 11013, Non-fatal, Link 12 ingress error']
      no_match: ['nvidia-nvswitch1: SXid (PCI:0000:c4:00.0): 11013, Fatal, Link 12 ingress error']

  - id: sxid.fatal
    title: NVSwitch reported a fatal error
    role: cause
    priority: 88
    certainty: sure
    severity: critical
    blame: hardware
    action: drain_node
    pattern:
      - 'SXid \(PCI:(?P<pci>[\da-fA-F:.]+)\): (?P<sxid>\d+), Fatal'
      - 'detected NVSwitch fatal error (?P<sxid>\d+)'
    advice: &switch_reset >-
      Jobs that use this switch port are lost. Drain the node, stop Fabric Manager, reset all GPUs and switches with
      `nvidia-smi -r` or reboot, and start it again. If it recurs, have the baseboard checked.
    examples:
      match:
        - 'nvidia-nvswitch1: SXid (PCI:0000:c4:00.0): 26001, Fatal, SOE exception'
        - 'nv-fabricmanager[2210]: detected NVSwitch fatal error 20034 on fid 0 on NVSwitch pci bus id 00000000:C4:00.0'
      no_match: ['nv-fabricmanager[2210]: detected NVSwitch non fatal error 12028 on fid 0']

tables:
  - id: xid
    title: 'Xid {name}: {text}'
    group: xid
    pattern:
      - ' caused by previous Xid (?P<xid>\d+)'
      - '(?:NVRM: Xid \((?:PCI:)?|\bXid \(PCI:)(?P<pci>[\da-fA-F:.]+)[^)]*\): (?P<xid>\d+)[, ](?: pid=''?(?P<pid>\d+)''?(?:, name=(?P<process>[^,]+))?)?'
      - '(?:XidCriticalError: Xid=|\b(?:XID|Xid) [Ee]rror:? |(?i:detected xid):? )(?P<xid>\d+)\b'
    otherwise: xid.other_code
    unlisted:
      match: ['NVRM: Xid (PCI:0000:3b:00): 901, pid=4121, name=python3']
      no_match: ['last XID error: 0']
    defaults: {category: gpu_hardware, priority: 90, certainty: sure, in_warnings: true, severity: critical, blame: hardware}
    examples:
      match:
        - '[8812.004121] NVRM: Xid (PCI:0000:3b:00): {name}, pid=4121, name=python3, Ch 00000008'
        - 'kernel: NVRM: Xid (0000:3b:00): {name}, Channel 00000001'
      no_match: ['NVRM: Xid (PCI:0000:3b:00): {name}000, pid=4121, name=python3']
    kinds:
      program:
        category: illegal_access
        priority: 50
        severity: warning
        blame: code
        action: fix_code
        advice: >-
          The process named on the line ran a faulty kernel, most often an access out of bounds; compute-sanitizer
          finds it. The GPU needs no reset. If different programs fail on this one GPU, run `dcgmi diag -r 3` on it.
      restart:
        priority: 60
        severity: warning
        blame: unknown
        action: retry
        advice: >-
          The driver stopped one program and the GPU stays usable, so run the job again. If it recurs on this GPU with
          other programs, run `dcgmi diag -r 3` and check the PCIe link; if on many GPUs, change the driver version.
      contained:
        action: retry
        advice: >-
          Only the program that touched the bad memory was stopped: run it again from a checkpoint. Reset the GPU when
          it is next idle, so that the row is remapped.
      memory:
        action: reset_gpu
        advice: >-
          Data in the GPU's memory was lost. Stop the jobs on it, reset it with `nvidia-smi -r` or reboot, and resume
          from a checkpoint. If `nvidia-smi -q -d ROW_REMAPPER` shows a failure, or it recurs, replace the GPU.
      remapped:
        priority: 60
        severity: info
        action: reset_gpu
        advice: The GPU has set bad memory aside, and running jobs are safe. Reset it when it is next idle to finish the repair.
      reset:
        action: reset_gpu
        advice: >-
          The GPU will not work until it is reset. Stop the jobs on it and run `nvidia-smi -r`, or reboot the node if
          that hangs. If it recurs, update the driver and firmware, and send `nvidia-bug-report.sh` output to the vendor.
      bus:
        priority: 92
        action: drain_node
        advice: >-
          The host cannot reach the GPU. Drain the node and power-cycle it. If it recurs, check the GPU's power supply,
          cooling, riser and seating, then replace it.
      replace:
        priority: 92
        action: drain_node
        advice: The GPU cannot repair this itself. Drain the node, keep the output of `nvidia-bug-report.sh`, and call the vendor.
      power:
        action: drain_node
        advice: Drain the node, switch it off, and check the GPU's power cables and the power supply.
      link:
        action: reset_gpu
        # Xids 144 to 150 may be fatal or not. Their own line says which, and the clean-up that names them does not.
        unless: [' Non-?fatal', ' caused by previous Xid (?:14[4-9]|150)\b']
        advice: >-
          A link of this GPU failed, and jobs that span GPUs will die or hang. Drain the node and reset its GPUs or
          reboot. `nvidia-smi nvlink -e` names the link; if the same one recurs, have it reseated or replaced.
      recovery:
        priority: 80
        action: reset_gpu
        unless: [' to 0x[023567] \(']
        advice: >-
          Stop the jobs on the GPU, or let them reach a checkpoint if the line says `Drain and Reset`. Then reset it with
          `nvidia-smi -r`. The Xid just before this one gives the reason.
      setup:
        category: cuda_setup
        priority: 50
        severity: warning
        blame: environment
        action: fix_environment
        advice: Restart the virtual machine, and make the guest's driver match the host's.
      wear:
        priority: 60
        severity: info
        advice: Jobs are not affected yet. If it keeps coming from this GPU, run `dcgmi diag -r 3` and plan a replacement.
      note:
        role: symptom
        priority: 10
        certainty: notice
        severity: info
        blame: unknown
        advice: NVIDIA asks for no action. If a job failed at the same time, look for another Xid beside this one.
      cleanup:
        role: symptom
        priority: 10
        certainty: notice
        severity: info
        blame: unknown
        advice: >-
          The driver cleared up after a process that was killed or after another Xid: follow that one. If it floods
          alone on an NVSwitch machine while jobs fail, restart Fabric Manager.
      otherwise:
        title: The driver reported an Xid that logwatch does not know
        priority: 60
        severity: warning
        blame: unknown
        advice: Look the code up in NVIDIA's Xid catalogue for this driver, and check the GPU with `nvidia-smi -q`.
    rows: |
      0 | - | no error
      8 | restart | the GPU stopped processing
      11 25 32 | restart | invalid or corrupt command stream
      13 | program | graphics engine exception
      31 | program | GPU memory page fault
      37 38 | note | driver firmware error
      39 40 41 70 71 72 75 76 77 85 126 127 128 129 130 131 132 133 134 135 | restart | copy engine error
      43 | program | a channel stopped after a software fault
      44 | restart | fault during a context switch
      45 | cleanup | clean-up after an abort or an earlier error
      46 | reset | the GPU stopped processing and timed out
      48 | memory | double-bit ECC error
      54 | power | auxiliary power is not connected
      60 65 68 83 84 86 88 89 | restart | video engine error
      61 | restart | micro-controller warning
      62 | reset | micro-controller halted
      63 | remapped | a memory row or page was marked for remapping
      64 | replace | a memory row or page could not be remapped
      66 67 | note | illegal access by the driver
      69 | restart | graphics engine class error
      74 | link | NVLink error
      78 | setup | a virtual GPU failed to start
      79 | bus | the GPU has fallen off the bus
      80 | restart | corrupt data was sent to the GPU
      82 96 97 98 99 100 101 102 103 104 105 139 | restart | video, JPEG or optical-flow engine error
      92 | wear | high rate of single-bit ECC errors
      93 | wear | the InfoROM is wearing out
      94 | contained | contained memory error
      95 | memory | uncontained memory error
      106 107 | note | test message
      108 | note | NVLink remote translation error
      109 | reset | a context switch timed out
      110 | reset | security fault
      119 | reset | the GSP firmware did not answer
      120 | reset | GSP firmware error
      121 | wear | corrected error on the link to the CPU
      122 123 124 125 | wear | flash or InfoROM access failed
      136 | link | link training failed
      137 | note | NVLink privilege error
      140 | memory | unrecovered ECC error
      141 | note | fast-path error
      142 | replace | video encoder error
      143 | reset | the GPU failed to initialise
      144 145 146 147 148 149 150 | link | fatal NVLink error
      151 | setup | key rotation error
      152 153 | note | deep-learning accelerator error
      154 | recovery | the GPU needs recovery
      155 | link | NVLink was taken down by software
      156 | reset | a resource was retired
      157 161 | wear | a resource or memory channel could not be retired
      158 | reset | fatal timeout
      159 | restart | error on the coherent link to the CPU
      160 | remapped | a memory channel was marked for retirement
      162 163 164 165 | note | power smoothing changed state
      166 170 | link | secure NVLink error
      167 | reset | fatal PCIe timeout
      168 | wear | the GPU runs with reduced memory
      169 | reset | the security processor halted
      171 | memory | uncorrectable DRAM error
      172 | memory | uncorrectable SRAM error
      173 | reset | fatal error on the link to the CPU
      174 | restart | a process was killed silently
      175 | reset | memory subsystem error
      176 | note | correctable PCIe fault

  - id: sxid
    title: 'SXid {name}: {text}'
    group: sxid
    pattern: ['SXid \(PCI:(?P<pci>[\da-fA-F:.]+)\): (?P<sxid>\d+),']
    defaults:
      category: gpu_hardware
      priority: 90
      certainty: sure
      in_warnings: true
      severity: critical
      blame: hardware
      action: drain_node
      # The line's own word beats the table, and the register dump that follows adds nothing.
      unless: ['Non-fatal|, Severity 0|, Data \{']
    otherwise: sxid.other_code
    unlisted:
      match: ['nvidia-nvswitch2: SXid (PCI:0000:c4:00.0): 99001, Link 12 error']
      no_match: ['nvidia-nvswitch2: SXid (PCI:0000:c4:00.0): 99001, Fatal, Link 12 error']
    examples:
      match: ['nvidia-nvswitch2: SXid (PCI:0000:c4:00.0): {name}, Link 12 error']
      no_match: ['nvidia-nvswitch2: SXid (PCI:0000:c4:00.0): {name}0, Link 12 error']
    kinds:
      port: {advice: *switch_reset}
      fabric:
        advice: Every job that spans GPUs on this node is lost. Drain it and reboot; if it recurs, have the baseboard replaced.
      heat:
        advice: The switch slows its links down while it is too hot. Drain the node, and check its fans and airflow.
      watch: &watch
        role: symptom
        priority: 10
        certainty: notice
        severity: info
        action: investigate
        unless: []
        advice: Nothing needs doing once. If one port keeps reporting, have it checked at the next maintenance.
      otherwise:
        <<: *watch
        title: NVSwitch reported an SXid that logwatch does not know
        advice: Look the code up in NVIDIA's Fabric Manager guide. The line does not call it fatal.
    rows: |
      10001 10002 | watch | register access failed
      10003 | fabric | unhandled interrupt
      10004 | heat | the switch is overheating
      10005 | watch | the switch has cooled down
      11001 11009 11013 11018 11019 11020 | port | ingress error
      11004 | watch | invalid access control entry
      11012 11021 11022 11023 12021 12023 15008 15011 19049 19055 19057 19059 19062 19065 19068 19071 | watch | corrected ECC error
      12001 12002 12022 12024 12025 12026 12027 12030 12031 12032 | port | egress error
      12020 | fabric | egress sequence error
      12028 | watch | egress privilege error
      14017 | port | a tracked request timed out
      15001 15006 15009 15010 15012 15013 | port | routing error
      19047 19048 19054 19056 19058 19060 19061 19063 19064 19066 19067 19069 19070 | port | double-bit ECC error
      19084 | watch | heartbeat timeout
      20001 | watch | a packet was replayed
      20009 | watch | high short-term error rate
      20012 | watch | broken or inconsistent connection
      20034 | port | link fault
      22003 22011 | fabric | link controller halted
      22012 | port | link controller interrupt
      22013 | watch | link controller request
      23001 23002 23003 23004 23005 23006 23007 23008 23009 23010 23011 23012 23013 23014 23015 23016 23017 | fabric | crossbar error
      24001 24002 24003 | watch | corrected ECC error
      24004 24005 24006 24007 | port | source-tracking error
