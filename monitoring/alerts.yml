# Prometheus alert rules for dlo. Every replica reports the same figures from the store, so those
# are taken with max; counters are each replica's own, and are summed.
groups:
  - name: dlo
    rules:
      - alert: DloAbsent
        expr: absent(dlo_build_info)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of dlo is being scraped.

      - alert: DloStoreDown
        expr: dlo_store_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read PostgreSQL. Letters wait on their brokers."

      # A replica that is not ready gets no reports, so none of its commits need fail.
      - alert: DloNotReady
        expr: dlo_ready == 0 unless dlo_store_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "PostgreSQL takes no letters from {{ $labels.instance }}. dlo status says why."

      # With that config, the replica would not start again.
      - alert: DloReloadRefused
        expr: dlo_config_reload_refused == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has refused a new config. dlo status says why."

      - alert: DloCommitsFailing
        expr: sum by (job) (rate(dlo_commit_failures_total[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: dlo cannot store letters.

      - alert: DloCommitsSlow
        expr: histogram_quantile(0.99, sum by (job, le) (rate(dlo_commit_duration_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The slowest 1% of commits take more than a second.

      - alert: DloDrainDown
        expr: max by (job, broker, queue) (dlo_drain_state{state="running"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Nothing drains {{ $labels.queue }} on {{ $labels.broker }}."

      - alert: DloDrainBehind
        expr: max by (job, broker, queue) (dlo_drain_backlog_messages) > 10000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} messages wait in {{ $labels.queue }} on {{ $labels.broker }}."

      - alert: DloLettersPouringIn
        expr: sum by (job, broker, queue) (rate(dlo_letters_received_total[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "More than a message a second dies in {{ $labels.queue }}."

      - alert: DloBacklog
        expr: max by (job, broker, queue) (dlo_open_letters) > 1000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.queue }} has {{ $value }} open letters."

      - alert: DloLettersForgotten
        expr: max by (job) (dlo_oldest_open_letter_age_seconds) > 3 * 86400
        labels: {severity: warning}
        annotations:
          summary: A letter has been open for more than three days.

      - alert: DloJobPaused
        expr: max by (job) (dlo_jobs{state="paused"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A replay is paused. Run `dlo jobs` to see why.

      - alert: DloReplaysDyingAgain
        expr: >-
          sum by (job) (rate(dlo_second_deaths_total[15m]))
          > 0.5 * sum by (job) (rate(dlo_replay_letters_total{outcome="published"}[15m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: More than half of what is replayed dies again.

      - alert: DloArchiveBehind
        expr: max by (job) (dlo_archive_age_seconds) > 2 * 86400
        labels: {severity: warning}
        annotations:
          summary: Archiving has not succeeded for two days.

      - alert: DloNoticesStuck
        expr: max by (job, notifier) (dlo_outbox_oldest_notice_age_seconds) > 900
        labels: {severity: warning}
        annotations:
          summary: "The notifier {{ $labels.notifier }} has taken no notice for 15 minutes."

      - alert: DloRpcErrors
        expr: sum by (job, method) (rate(dlo_rpc_calls_total{code=~"internal|data_loss"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.method }} fails inside dlo. Its log says why."
