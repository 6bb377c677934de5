# promtool test rules monitoring/alerts_test.yml
# Each alert is quiet at a first time, and fires at a second.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: 'dlo_build_info{job="dlo"}'
        values: 1x10 stale
    alert_rule_test:
      - {alertname: DloAbsent, eval_time: 14m}
      - alertname: DloAbsent
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No replica of dlo is being scraped."}

  - interval: 1m
    input_series:
      - series: 'dlo_store_up{job="dlo", instance="a"}'
        values: 1 0 1 0x10
      - series: 'dlo_store_up{job="dlo", instance="b"}'
        values: 1x13
    alert_rule_test:
      - {alertname: DloStoreDown, eval_time: 4m}
      - alertname: DloStoreDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: dlo, instance: a}
            exp_annotations: {summary: "a cannot read PostgreSQL. Letters wait on their brokers."}

  - interval: 1m
    input_series:
      - series: 'dlo_ready{job="dlo", instance="a"}'
        values: 1 0 1 0x10
      - series: 'dlo_store_up{job="dlo", instance="a"}'
        values: 1x13
      - series: 'dlo_ready{job="dlo", instance="b"}'
        values: 0x13
      - series: 'dlo_store_up{job="dlo", instance="b"}'
        values: 0x13
    alert_rule_test:
      - {alertname: DloNotReady, eval_time: 4m}
      - alertname: DloNotReady
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: dlo, instance: a}
            exp_annotations: {summary: "PostgreSQL takes no letters from a. dlo status says why."}

  - interval: 1m
    input_series:
      - series: 'dlo_commit_failures_total{job="dlo"}'
        values: 0 1x9 2+1x20
    alert_rule_test:
      - {alertname: DloCommitsFailing, eval_time: 6m}
      - alertname: DloCommitsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: dlo}
            exp_annotations: {summary: "dlo cannot store letters."}

  - interval: 1m
    input_series:
      - series: 'dlo_commit_duration_seconds_bucket{job="dlo", le="0.5"}'
        values: 0+10x20 200x30
      - series: 'dlo_commit_duration_seconds_bucket{job="dlo", le="5"}'
        values: 0+10x50
      - series: 'dlo_commit_duration_seconds_bucket{job="dlo", le="+Inf"}'
        values: 0+10x50
    alert_rule_test:
      - {alertname: DloCommitsSlow, eval_time: 20m}
      - alertname: DloCommitsSlow
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, job: dlo}
            exp_annotations: {summary: "The slowest 1% of commits take more than a second."}

  - interval: 1m
    input_series:
      - series: 'dlo_drain_state{job="dlo", broker="rabbit", queue="pay", state="running"}'
        values: 1x9 0x10
      - series: 'dlo_drain_state{job="dlo", broker="rabbit", queue="pay", state="down"}'
        values: 0x9 1x10
    alert_rule_test:
      - {alertname: DloDrainDown, eval_time: 9m}
      - alertname: DloDrainDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, job: dlo, broker: rabbit, queue: pay}
            exp_annotations: {summary: "Nothing drains pay on rabbit."}

  - interval: 1m
    input_series:
      - series: 'dlo_drain_backlog_messages{job="dlo", broker="rabbit", queue="pay"}'
        values: 10000x19 20000x20
    alert_rule_test:
      - {alertname: DloDrainBehind, eval_time: 19m}
      - alertname: DloDrainBehind
        eval_time: 36m
        exp_alerts:
          - exp_labels: {severity: warning, job: dlo, broker: rabbit, queue: pay}
            exp_annotations: {summary: "20000 messages wait in pay on rabbit."}

  - interval: 1m
    input_series:
      - series: 'dlo_letters_received_total{job="dlo", instance="a", broker="rabbit", queue="pay"}'
        values: 0+40x40
      - series: 'dlo_letters_received_total{job="dlo", instance="b", broker="rabbit", queue="pay"}'
        values: 0x19 0+40x20
    alert_rule_test:
      - {alertname: DloLettersPouringIn, eval_time: 19m}
      - alertname: DloLettersPouringIn
        eval_time: 39m
        exp_alerts:
          - exp_labels: {severity: warning, job: dlo, broker: rabbit, queue: pay}
            exp_annotations: {summary: "More than a message a second dies in pay."}

  - interval: 1m
    input_series:
      - series: 'dlo_open_letters{job="dlo", instance="a", broker="rabbit", queue="pay"}'
        values: 600x19 1200x20
      - series: 'dlo_open_letters{job="dlo", instance="b", broker="rabbit", queue="pay"}'
        values: 600x19 1200x20
    alert_rule_test:
      - {alertname: DloBacklog, eval_time: 19m}
      - alertname: DloBacklog
        eval_time: 36m
        exp_alerts:
          - exp_labels: {severity: warning, job: dlo, broker: rabbit, queue: pay}
            exp_annotations: {summary: "pay has 1200 open letters."}

  - interval: 1m
    input_series:
      - series: 'dlo_oldest_open_letter_age_seconds{job="dlo"}'
        values: 259000+60x10
    alert_rule_test:
      - {alertname: DloLettersForgotten, eval_time: 1m}
      - alertname: DloLettersForgotten
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: dlo}
            exp_annotations: {summary: "A letter has been open for more than three days."}

  - interval: 1m
    input_series:
      - series: 'dlo_jobs{job="dlo", state="running"}'
        values: 1x40
      - series: 'dlo_jobs{job="dlo", state="paused"}'
        values: 0x19 1x20
    alert_rule_test:
      - {alertname: DloJobPaused, eval_time: 19m}
      - alertname: DloJobPaused
        eval_time: 36m
        exp_alerts:
          - exp_labels: {severity: warning, job: dlo}
            exp_annotations: {summary: "A replay is paused. Run `dlo jobs` to see why."}

  - interval: 1m
    input_series:
      - series: 'dlo_replay_letters_total{job="dlo", outcome="published"}'
        values: 0+10x70
      - series: 'dlo_second_deaths_total{job="dlo"}'
        values: 0+1x29 30+9x40
    alert_rule_test:
      - {alertname: DloReplaysDyingAgain, eval_time: 29m}
      - alertname: DloReplaysDyingAgain
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, job: dlo}
            exp_annotations: {summary: "More than half of what is replayed dies again."}

  - interval: 1m
    input_series:
      - series: 'dlo_archive_age_seconds{job="dlo"}'
        values: 172600+60x10
    alert_rule_test:
      - {alertname: DloArchiveBehind, eval_time: 1m}
      - alertname: DloArchiveBehind
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: dlo}
            exp_annotations: {summary: "Archiving has not succeeded for two days."}

  - interval: 1m
    input_series:
      - series: 'dlo_outbox_oldest_notice_age_seconds{job="dlo", notifier="chat"}'
        values: 0+60x20
    alert_rule_test:
      - {alertname: DloNoticesStuck, eval_time: 14m}
      - alertname: DloNoticesStuck
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, job: dlo, notifier: chat}
            exp_annotations: {summary: "The notifier chat has taken no notice for 15 minutes."}

  - interval: 1m
    input_series:
      - series: 'dlo_rpc_calls_total{job="dlo", method="GetLetter", code="not_found"}'
        values: 0+5x40
      - series: 'dlo_rpc_calls_total{job="dlo", method="GetLetter", code="internal"}'
        values: 0x19 0+1x20
    alert_rule_test:
      - {alertname: DloRpcErrors, eval_time: 19m}
      - alertname: DloRpcErrors
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, job: dlo, method: GetLetter}
            exp_annotations: {summary: "GetLetter fails inside dlo. Its log says why."}

  - interval: 1m
    input_series:
      - series: 'dlo_config_reload_refused{job="dlo", instance="a"}'
        values: 0 1 0 1x15
    alert_rule_test:
      - {alertname: DloReloadRefused, eval_time: 12m}
      - alertname: DloReloadRefused
        eval_time: 14m
        exp_alerts:
          - exp_labels: {severity: warning, job: dlo, instance: a}
            exp_annotations: {summary: "a has refused a new config. dlo status says why."}
