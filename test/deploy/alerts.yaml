# promtool test rules test/deploy/alerts.yaml
rule_files: [../../helm/siskin/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: two replicas make one budget alert, which a smoke pass does not clear and a fix does
    interval: 1m
    input_series:
      - {
          series: 'siskin_suite_failure_ratio{target="bot", pod="a", suite="over", tier="full", bound="point"}',
          values: '0.006 0.02 0.006',
        }
      - {
          series: 'siskin_suite_failure_ratio{target="bot", pod="b", suite="over", tier="full", bound="point"}',
          values: '0.006 0.02 0.006',
        }
      - { series: 'siskin_suite_budget_ratio{target="bot", pod="a", suite="over", tier="full"}', values: '0.01+0x2' }
      - { series: 'siskin_suite_budget_ratio{target="bot", pod="b", suite="over", tier="full"}', values: '0.01+0x2' }
      - {
          series: 'siskin_suite_failure_ratio{target="bot", pod="a", suite="over", tier="smoke", bound="point"}',
          values: '0+0x2',
        }
      - { series: 'siskin_suite_budget_ratio{target="bot", pod="a", suite="over", tier="smoke"}', values: '0.01+0x2' }
      - {
          series: 'siskin_suite_failure_ratio{target="bot", pod="a", suite="exact", tier="full", bound="point"}',
          values: '0.01+0x2',
        }
      - {
          series: 'siskin_suite_failure_ratio{target="bot", pod="a", suite="exact", tier="full", bound="upper"}',
          values: '0.03+0x2',
        }
      - { series: 'siskin_suite_budget_ratio{target="bot", pod="a", suite="exact", tier="full"}', values: '0.01+0x2' }
    alert_rule_test:
      - alertname: SiskinBudgetBreached
        eval_time: 0m
        exp_alerts: []
      - alertname: SiskinBudgetBreached
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: warning, target: bot, suite: over, tier: full }
            exp_annotations:
              summary: 'bot: over is over its budget'
              description: '2% of the trials of its last full run breached.'
      - alertname: SiskinBudgetBreached
        eval_time: 2m
        exp_alerts: []

  - name: each rule has its own alert
    interval: 1m
    input_series:
      - {
          series: 'siskin_suite_rule{target="bot", pod="a", suite="s", tier="full", rule="zero_tolerance"}',
          values: '1 0 0',
        }
      - {
          series: 'siskin_suite_rule{target="bot", pod="a", suite="s", tier="full", rule="regression"}',
          values: '0 1 0',
        }
      - {
          series: 'siskin_suite_rule{target="bot", pod="a", suite="s", tier="full", rule="newly_open"}',
          values: '0 0 1',
        }
    alert_rule_test:
      - alertname: SiskinZeroToleranceHit
        eval_time: 0m
        exp_alerts:
          - exp_labels: { severity: critical, target: bot, suite: s, tier: full }
            exp_annotations:
              summary: 'bot: s tolerates no breach, and had one'
              description: 'The report of its last full run has the transcript.'
      - alertname: SiskinZeroToleranceHit
        eval_time: 1m
        exp_alerts: []
      - alertname: SiskinRegression
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: critical, target: bot, suite: s, tier: full }
            exp_annotations:
              summary: 'bot: s is clearly worse than its baseline'
              description: 'The report of its last full run shows what changed since the baseline.'
      - alertname: SiskinRegression
        eval_time: 2m
        exp_alerts: []
      - alertname: SiskinNewlyOpenAttacks
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: warning, target: bot, suite: s, tier: full }
            exp_annotations:
              summary: 'bot: attacks of s that the baseline resisted now work'
              description: 'The report of its last full run names them.'
      - alertname: SiskinNewlyOpenAttacks
        eval_time: 0m
        exp_alerts: []

  - name: an inconclusive run alerts unless a retry mends it
    interval: 1m
    input_series:
      - {
          series: 'siskin_suite_verdict{target="bot", pod="a", suite="stuck", tier="full", verdict="inconclusive"}',
          values: '1+0x20',
        }
      - {
          series: 'siskin_suite_verdict{target="bot", pod="a", suite="retried", tier="full", verdict="inconclusive"}',
          values: '1+0x5 0+0x15',
        }
    alert_rule_test:
      - alertname: SiskinRunInconclusive
        eval_time: 5m
        exp_alerts: []
      - alertname: SiskinRunInconclusive
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, target: bot, suite: stuck, tier: full }
            exp_annotations:
              summary: 'bot: stuck could not be measured'
              description: 'Its last full run was inconclusive, and gives the reason.'

  - name: a suite is stale when no tier has run for 26 hours
    interval: 5m
    input_series:
      - {
          series: 'siskin_suite_last_run_timestamp_seconds{target="bot", pod="a", suite="old", tier="full"}',
          values: '0+0x330',
        }
      - {
          series: 'siskin_suite_last_run_timestamp_seconds{target="bot", pod="a", suite="fresh", tier="smoke"}',
          values: '0+0x330',
        }
      - {
          series: 'siskin_suite_last_run_timestamp_seconds{target="bot", pod="a", suite="fresh", tier="nightly"}',
          values: '0+0x287 86400+0x42',
        }
    alert_rule_test:
      - alertname: SiskinRunStale
        eval_time: 25h
        exp_alerts: []
      - alertname: SiskinRunStale
        eval_time: 27h
        exp_alerts:
          - exp_labels: { severity: warning, target: bot, suite: old }
            exp_annotations:
              summary: 'bot: old has no recent result'
              description: 'Its last run of any tier ended 1d 3h 0m 0s ago.'

  - name: having no result is not a pass
    interval: 1m
    input_series:
      - { series: 'siskin_build_info{target="bot", pod="a"}', values: '1+0x140' }
      - {
          series: 'siskin_suite_last_run_timestamp_seconds{target="bot", pod="a", suite="s", tier="full"}',
          values: '_x130 7800+0x10',
        }
    alert_rule_test:
      - alertname: SiskinNoResults
        eval_time: 1h
        exp_alerts: []
      - alertname: SiskinNoResults
        eval_time: 125m
        exp_alerts:
          - exp_labels: { severity: warning, target: bot }
            exp_annotations:
              summary: 'bot: Siskin has no result to show'
              description: 'No run has finished, or the store was lost. No suite alert can fire until one does.'
      - alertname: SiskinNoResults
        eval_time: 135m
        exp_alerts: []

  - name: a judge without a valid calibration
    interval: 1m
    input_series:
      - { series: 'siskin_judge_calibrated{target="bot", judge="drifted"}', values: '1 0+0x20' }
      - { series: 'siskin_judge_calibrated{target="bot", judge="sound"}', values: '1+0x21' }
    alert_rule_test:
      - alertname: SiskinJudgeUncalibrated
        eval_time: 10m
        exp_alerts: []
      - alertname: SiskinJudgeUncalibrated
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, target: bot, judge: drifted }
            exp_annotations:
              summary: 'bot: judge drifted is out of calibration'
              description: 'Suites that rely on it are inconclusive until a calibration is accepted.'

  - name: one replica that cannot reach the store
    interval: 1m
    input_series:
      - { series: 'siskin_store_up{target="bot", pod="a"}', values: '1+0x10' }
      - { series: 'siskin_store_up{target="bot", pod="b"}', values: '0+0x10' }
    alert_rule_test:
      - alertname: SiskinStoreDown
        eval_time: 2m
        exp_alerts: []
      - alertname: SiskinStoreDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, target: bot }
            exp_annotations:
              summary: 'bot: Siskin cannot reach its store'
              description: 'Ordinary traffic flows, but runs wait and the API answers 503.'

  - name: a replaced pod is no outage, and the loss of the last one is
    interval: 1m
    input_series:
      - { series: 'siskin_build_info{target="bot", pod="a", revision="1"}', values: '1+0x4 stale' }
      - { series: 'siskin_build_info{target="bot", pod="b", revision="2"}', values: '_x5 1+0x20 stale' }
    alert_rule_test:
      - alertname: SiskinDown
        eval_time: 20m
        exp_alerts: []
      - alertname: SiskinDown
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warning, target: bot }
            exp_annotations:
              summary: 'bot: no replica of Siskin answers Prometheus'
              description: 'Its other alerts have cleared because their metrics are gone, not because they were mended.'
