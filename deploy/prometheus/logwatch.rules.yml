# Two labels of logwatch's series decide what these rules may conclude:
#   silenced  is "route" if an alert route sends the incident nowhere, and "ack" after `logwatch ack`.
#   trust     is "job" if the evidence is a job's own text. A job can print anything, so a rule about a host or the
#             fleet also needs a second owner, or evidence with another trust.
groups:
  - name: logwatch.failures
    interval: 15s
    rules:
      # This is for nodes that do not push their alerts, or cannot. A pushed alert inhibits this one, and outlasts it.
      # It reads the onset and not a counter, because increase() sees nothing in a series that is first scraped at 1.
      - alert: LogwatchFailureScraped
        expr: |
          (
            time() - logwatch_incident_timestamp_seconds{silenced="", severity!="info", role!="symptom"} < 20 * 60
            or
            time() - logwatch_incident_timestamp_seconds{silenced="", severity!="info", role="symptom"} < 9 * 60
          )
          unless logwatch_incident_timestamp_seconds{category="gpu_hardware", workload=~"node/.+"}
          or
          (
            logwatch_incident_timestamp_seconds{silenced="", severity!="info", category="gpu_hardware", workload=~"node/.+"}
            and on (instance, workload, category) logwatch_incident_open
          )
        annotations:
          summary: "{{ $labels.category }}, blame {{ $labels.blame }}"
          description: "{{ $labels.workload }} failed with {{ $labels.rule }}{{ with $labels.host }} on host {{ . }}{{ end }}"
          advice: "See 'logwatch rules show {{ $labels.rule }}'."

      - record: blame:logwatch_failures:increase1h
        expr: sum by (blame) (increase(logwatch_failures_by_blame_total[1h]))

      # A crash loop has one series, and so counts once.
      - record: blame_owner_trust:logwatch_failures:count1h
        expr: |
          count by (blame, owner, trust) (
            logwatch_incident_timestamp_seconds{silenced!="route", blame=~"hardware|network|environment"} > time() - 3600
          )

      - alert: LogwatchManyFailures
        expr: |
          sum by (blame) (blame_owner_trust:logwatch_failures:count1h) >= 10
          and on (blame) (
            count by (blame) (count by (blame, owner) (blame_owner_trust:logwatch_failures:count1h{owner!=""})) >= 2
            or blame_owner_trust:logwatch_failures:count1h{trust!="job"}
          )
        labels:
          severity: warning
          scope: fleet
        annotations:
          summary: Failures that are not the users' fault are piling up
          description: "{{ $value }} failures in the last hour were blamed on {{ $labels.blame }}"

      # One node's kernel logs the Xid while another node reads the job's log, so only Prometheus sees both.
      # Jobs often print a host's short name. IP addresses are kept whole.
      - record: short_host:logwatch_hardware_fault:timestamp_seconds
        expr: |
          topk by (short_host) (1, max by (short_host, host) (label_replace(
            logwatch_incident_timestamp_seconds{
              trust!="job", silenced!="route", category="gpu_hardware", severity="critical", workload=~"node/.+"
            },
            "short_host", "$1", "host", "([0-9.]+$|[^.]+).*"
          )))

      - record: host_job_id:logwatch_hardware_hit_job:delay_seconds
        expr: |
          min by (host, job_id, owner) (
            (
              label_replace(
                logwatch_incident_timestamp_seconds{
                  job_id!="", silenced="",
                  category=~"gpu_hardware|illegal_access|kernel_launch|cuda_library|cuda_setup|comm_error|collective_timeout|process_crash|stall"
                } > time() - 30 * 60,
                "short_host", "$1", "host", "([0-9.]+$|[^.]+).*"
              )
              - on (short_host) group_left (host) short_host:logwatch_hardware_fault:timestamp_seconds
            ) > -60 < 300
          )

      # It fires for 90 minutes, so as to outlast the job's own alerts, which it inhibits.
      - alert: LogwatchHardwareHitJob
        expr: |
          last_over_time(host_job_id:logwatch_hardware_hit_job:delay_seconds[1h])
          unless on (job_id, owner) (
            logwatch_incident_timestamp_seconds{silenced="ack"}
            unless on (job_id, owner) host_job_id:logwatch_hardware_hit_job:delay_seconds
          )
        labels:
          severity: critical
          blame: hardware
        annotations:
          summary: A hardware fault stopped a job
          description: "Job {{ $labels.job_id }} failed on {{ $labels.host }} as that host reported a hardware fault"
          advice: Requeue the job on other nodes.

      # Only the categories that bad hardware can cause count, because users' typos fall on every host alike.
      - record: host_job_id_owner_trust:logwatch_suspect_failures:count24h
        expr: |
          count by (host, job_id, owner, trust) (last_over_time(logwatch_incident_timestamp_seconds{
            silenced!="route", host!="", job_id!="", role="cause",
            category=~"gpu_hardware|illegal_access|cuda_library|cuda_setup|comm_error|process_crash"
          }[24h]))

      - alert: LogwatchHostFailsManyJobs
        expr: |
          count by (host) (count by (host, job_id, owner) (host_job_id_owner_trust:logwatch_suspect_failures:count24h)) >= 3
          and on (host) (
            count by (host) (count by (host, owner) (host_job_id_owner_trust:logwatch_suspect_failures:count24h{owner!=""})) >= 2
            or host_job_id_owner_trust:logwatch_suspect_failures:count24h{trust!="job"}
          )
        labels:
          severity: warning
          scope: fleet
        annotations:
          summary: One host keeps failing under different jobs
          description: "{{ $value }} different jobs failed on {{ $labels.host }} in 24 hours"
          advice: The jobs' logs point at this host. Check its kernel log and run its diagnostics.

      - record: pci_job_id_owner_trust:logwatch_gpu_failures:count24h
        expr: |
          count by (host, pci, job_id, owner, trust) (
            last_over_time(logwatch_gpu_incident_timestamp_seconds{silenced!="route", host!="", job_id!=""}[24h])
          )

      - alert: LogwatchGpuFailsManyJobs
        expr: |
          count by (host, pci) (count by (host, pci, job_id, owner) (pci_job_id_owner_trust:logwatch_gpu_failures:count24h)) >= 3
          and on (host, pci) (
            count by (host, pci) (count by (host, pci, owner) (pci_job_id_owner_trust:logwatch_gpu_failures:count24h{owner!=""})) >= 2
            or pci_job_id_owner_trust:logwatch_gpu_failures:count24h{trust!="job"}
          )
        labels:
          severity: warning
          scope: fleet
        annotations:
          summary: One GPU keeps failing under different jobs
          description: "{{ $value }} different jobs failed on GPU {{ $labels.pci }} of {{ $labels.host }} in 24 hours"
          advice: The jobs' logs point at this GPU. Check the host's kernel log and run the GPU's diagnostics.

      # A job counts once, however many pods or nodes report it, and so does a node's kernel.
      - record: outage_victim_owner_trust:logwatch_failures:count10m
        expr: |
          count by (outage, victim, owner, trust) (
            label_replace(label_replace(
              label_replace(
                logwatch_incident_timestamp_seconds{silenced!="route", category="storage", severity="critical"},
                "outage", "storage", "", ""
              )
              or
              label_replace(
                logwatch_incident_timestamp_seconds{silenced!="route", blame="network", role="cause", category!="storage"},
                "outage", "fabric", "", ""
              ),
            "victim", "$1", "workload", "(.*)"), "victim", "$1", "job_id", "(.+)") > time() - 10 * 60
          )

      - record: outage:logwatch_victims:count10m
        expr: |
          count by (outage) (count by (outage, victim, owner) (outage_victim_owner_trust:logwatch_failures:count10m))
          and on (outage) (
            count by (outage) (count by (outage, owner) (outage_victim_owner_trust:logwatch_failures:count10m{owner!=""})) >= 2
            or outage_victim_owner_trust:logwatch_failures:count10m{trust!="job"}
          )

      # It too must outlast the alerts that it inhibits.
      - alert: LogwatchOutage
        expr: max_over_time(outage:logwatch_victims:count10m[80m]) >= 3
        labels:
          severity: critical
          scope: fleet
        annotations:
          summary: "Suspected {{ $labels.outage }} outage"
          description: "{{ $value }} jobs or nodes had {{ $labels.outage }} faults within 10 minutes"
          advice: Their own alerts are inhibited while this one fires. The fleet dashboard lists them.

  - name: logwatch.health
    rules:
      - alert: LogwatchDown
        expr: up{job="logwatch"} == 0 or absent(up{job="logwatch"})
        for: 5m
        labels:
          severity: warning
          scope: logwatch
        annotations:
          summary: logwatch is down
          description: '{{ or $labels.instance "Every node" }} has been silent for 5 minutes, so failures go unseen'

      - alert: LogwatchLagging
        expr: logwatch_lag_bytes > 10e6
        for: 10m
        labels:
          severity: warning
          scope: logwatch
        annotations:
          summary: logwatch is behind on its logs
          description: "{{ $labels.instance }} has {{ $value | humanize }}B left to read"

      - alert: LogwatchBlind
        expr: logwatch_sources_unreadable > 0
        for: 10m
        labels:
          severity: warning
          scope: logwatch
        annotations:
          summary: logwatch cannot read a source
          description: "{{ $labels.instance }} cannot read {{ $value }} of its sources; its log says which, and why"

      - alert: LogwatchCannotDeliver
        expr: logwatch_alerts_queued > 0 and logwatch_alert_receiver_up == 0
        for: 10m
        labels:
          severity: critical
          scope: logwatch
        annotations:
          summary: logwatch cannot deliver alerts
          description: "{{ $labels.instance }} holds {{ $value }} alerts that receiver {{ $labels.receiver }} has not taken"

      - alert: LogwatchLostAlerts
        expr: |
          sum by (instance, receiver) (
            increase(logwatch_alerts_dropped_total[1h]) or increase(logwatch_alert_requests_total{outcome="rejected"}[1h])
          ) > 0
        labels:
          severity: critical
          scope: logwatch
        annotations:
          summary: logwatch gave up on alerts
          description: "{{ $labels.instance }} lost alerts for receiver {{ $labels.receiver }}; try 'logwatch alerts test'"

      - alert: LogwatchEvicting
        expr: increase(logwatch_evictions_total[1h]) > 0
        labels:
          severity: warning
          scope: logwatch
        annotations:
          summary: logwatch ran out of room
          description: "{{ $labels.instance }} gave up {{ $labels.table }} of the owner that had the most"

      - alert: LogwatchStateDamaged
        expr: increase(logwatch_state_unreadable_records_total[1h]) > 0
        labels:
          severity: warning
          scope: logwatch
        annotations:
          summary: logwatch skipped damaged records of its state file
          description: "{{ $labels.instance }} skipped records as it started, so it may have repeated or lost alerts"

      - alert: LogwatchBadConfig
        expr: logwatch_config_last_reload_successful == 0
        for: 10m
        labels:
          severity: warning
          scope: logwatch
        annotations:
          summary: logwatch refused a new config
          description: "{{ $labels.instance }} runs on its old config, and would not start again with the new one"

      - alert: LogwatchStateDegraded
        expr: logwatch_state_degraded == 1
        for: 10m
        labels:
          severity: warning
          scope: logwatch
        annotations:
          summary: logwatch cannot write its state file
          description: "{{ $labels.instance }} works from memory, so a restart would lose or repeat alerts"
