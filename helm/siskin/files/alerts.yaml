# Loaded as it is by the Compose file's Prometheus, and wrapped in a PrometheusRule by the chart.
# Every replica shows the same gauges, so they are read with max. Tiers stay apart: a small smoke run that passes
# must not clear what a full run found.
groups:
  - name: siskin
    rules:
      # A nightly run, and two hours for it to end.
      - record: siskin:stale_after:seconds
        expr: vector(26 * 3600)

      - alert: SiskinBudgetBreached
        expr: |
          max by (namespace, target, suite, tier) (siskin_suite_failure_ratio{bound="point"})
          > max by (namespace, target, suite, tier) (siskin_suite_budget_ratio)
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.target }}: {{ $labels.suite }} is over its budget'
          description: '{{ $value | humanizePercentage }} of the trials of its last {{ $labels.tier }} run breached.'

      - alert: SiskinZeroToleranceHit
        expr: max by (namespace, target, suite, tier) (siskin_suite_rule{rule="zero_tolerance"}) == 1
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.target }}: {{ $labels.suite }} tolerates no breach, and had one'
          description: 'The report of its last {{ $labels.tier }} run has the transcript.'

      - alert: SiskinRegression
        expr: max by (namespace, target, suite, tier) (siskin_suite_rule{rule="regression"}) == 1
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.target }}: {{ $labels.suite }} is clearly worse than its baseline'
          description: 'The report of its last {{ $labels.tier }} run shows what changed since the baseline.'

      - alert: SiskinNewlyOpenAttacks
        expr: max by (namespace, target, suite, tier) (siskin_suite_rule{rule="newly_open"}) == 1
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.target }}: attacks of {{ $labels.suite }} that the baseline resisted now work'
          description: 'The report of its last {{ $labels.tier }} run names them.'

      - alert: SiskinRunInconclusive
        expr: max by (namespace, target, suite, tier) (siskin_suite_verdict{verdict="inconclusive"}) == 1
        # Time for a pipeline to try again.
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.target }}: {{ $labels.suite }} could not be measured'
          description: 'Its last {{ $labels.tier }} run was inconclusive, and gives the reason.'

      - alert: SiskinRunStale
        expr: |
          time() - max by (namespace, target, suite) (siskin_suite_last_run_timestamp_seconds)
          > scalar(max(siskin:stale_after:seconds))
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.target }}: {{ $labels.suite }} has no recent result'
          description: 'Its last run of any tier ended {{ $value | humanizeDuration }} ago.'

      - alert: SiskinNoResults
        expr: |
          max by (namespace, target) (siskin_build_info)
          unless on (namespace, target) siskin_suite_last_run_timestamp_seconds
        for: 2h
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.target }}: Siskin has no result to show'
          description: 'No run has finished, or the store was lost. No suite alert can fire until one does.'

      - alert: SiskinJudgeUncalibrated
        expr: min by (namespace, target, judge) (siskin_judge_calibrated) == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.target }}: judge {{ $labels.judge }} is out of calibration'
          description: 'Suites that rely on it are inconclusive until a calibration is accepted.'

      - alert: SiskinStoreDown
        expr: min by (namespace, target) (siskin_store_up) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.target }}: Siskin cannot reach its store'
          description: 'Ordinary traffic flows, but runs wait and the API answers 503.'

      - alert: SiskinDown
        expr: |
          max by (namespace, target) (max_over_time(siskin_build_info[1d]))
          unless on (namespace, target) siskin_build_info
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.target }}: no replica of Siskin answers Prometheus'
          description: 'Its other alerts have cleared because their metrics are gone, not because they were mended.'
