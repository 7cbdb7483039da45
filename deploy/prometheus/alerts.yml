# Every gateway reports the same registry-wide gauges, so rules take their `max`, never their sum.
groups:
  - name: priora-services
    rules:
      - record: route_status_model:priora_requests:rate5m
        expr: |
          sum by (route, status, model) (rate(
            priora_http_request_duration_seconds_count{job="priora-api", route!~"/healthz|/readyz|/metrics"}[5m]
          ))

      - alert: PrioraServiceDown
        expr: |
          max by (job) (up{job=~"priora-.+"}) == 0
          or absent(up{job="priora-api"})
          or absent(up{job="priora-inference"})
          or absent(up{job="priora-trainer"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of {{ $labels.job }} answers.
          runbook: docs/runbook.md#prioraservicedown

      - alert: PrioraReplicaDown
        expr: |
          up{job=~"priora-.+"} == 0 and on (job) max by (job) (up) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A replica of {{ $labels.job }} does not answer.
          runbook: docs/runbook.md#priorareplicadown

      - alert: PrioraDatabaseDown
        expr: |
          max(priora_registry_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No gateway can read the database.
          runbook: docs/runbook.md#prioradatabasedown

      - alert: PrioraErrors
        expr: |
          sum(route_status_model:priora_requests:rate5m{status=~"5.."})
          / sum(route_status_model:priora_requests:rate5m) > 0.02
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The gateway fails {{ $value | humanizePercentage }} of requests.
          runbook: docs/runbook.md#prioraerrors

      - alert: PrioraThrottling
        expr: |
          sum(route_status_model:priora_requests:rate5m{status="429"})
          / sum(route_status_model:priora_requests:rate5m) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A key is over its concurrency limit.
          runbook: docs/runbook.md#priorathrottling

      - alert: PrioraSlowPredictions
        expr: |
          histogram_quantile(0.95, sum by (model, le) (rate(
            priora_http_request_duration_seconds_bucket{job="priora-api", route="/v1/models/<ref>/predict"}[5m]
          ))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The p95 latency of {{ $labels.model }} is over a second.
          runbook: docs/runbook.md#prioraslowpredictions

      - alert: PrioraQueueStalled
        expr: |
          max(priora_oldest_job_age_seconds{state="queued"}) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A job has waited over 15 minutes for a worker.
          runbook: docs/runbook.md#prioraqueuestalled

      # The series first appears at 1, so `increase` alone would miss the first failure.
      - alert: PrioraJobFailed
        expr: |
          sum by (kind) (
            increase(priora_job_duration_seconds_count{state="failed"}[1h]) > 0
            or (
              priora_job_duration_seconds_count{state="failed"}
              unless last_over_time(priora_job_duration_seconds_count[1d] offset 1h)
            )
          )
        labels: {severity: info}
        annotations:
          summary: A {{ $labels.kind }} job failed in the last hour.
          runbook: docs/runbook.md#priorajobfailed

  - name: priora-models
    rules:
      - alert: PrioraRecordsRefused
        expr: |
          sum by (model) (route_status_model:priora_requests:rate5m{route="/v1/models/<ref>/predict", status="422", model!=""})
          / sum by (model) (route_status_model:priora_requests:rate5m{route="/v1/models/<ref>/predict"}) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of requests to {{ $labels.model }} are refused as invalid.
          runbook: docs/runbook.md#priorarecordsrefused

      - alert: PrioraInputDrift
        expr: |
          max by (model) (priora_drifted_fields{kind="values"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The inputs of {{ $labels.model }} have drifted from its reference.
          runbook: docs/runbook.md#priorainputdrift

      - alert: PrioraUnknownsChanged
        expr: |
          max by (model) (priora_drifted_fields{kind="unknown"}) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: Fields of {{ $labels.model }} are unknown more or less often than in its cohort.
          runbook: docs/runbook.md#prioraunknownschanged

      - alert: PrioraDiscriminationFell
        expr: |
          max by (model) (priora_score{score="auc", source="live", bound="high"})
          < max by (model) (priora_score{score="auc", source="validated", bound="low"})
          and max by (model) (priora_outcome_cases) >= 100
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The AUC of {{ $labels.model }} on outcomes is below its validated one.
          runbook: docs/runbook.md#prioradiscriminationfell

      # An intercept of 0.4 means odds that are wrong by a factor of 1.5.
      - alert: PrioraMiscalibrated
        expr: |
          max by (model, class) (
            priora_calibration{term="intercept", bound="low"} > 0.4
            or priora_calibration{term="intercept", bound="high"} < -0.4
            or priora_calibration{term="slope", bound="low"} > 1.4
            or priora_calibration{term="slope", bound="high"} < 0.7
          ) and on (model) max by (model) (priora_outcome_cases) >= 100
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The probabilities of {{ $labels.model }} are miscalibrated.
          runbook: docs/runbook.md#prioramiscalibrated

      - alert: PrioraShadowWorse
        expr: |
          max by (model) (
            priora_shadow_score_difference{score="log_loss", bound="low"} > 0
            or priora_shadow_refused_ratio > 0.01
          )
        for: 1h
        labels: {severity: info}
        annotations:
          summary: The shadow of {{ $labels.model }} does worse than production.
          runbook: docs/runbook.md#priorashadowworse

      - alert: PrioraModelUnwatched
        expr: |
          max by (model) (priora_monitor_up) == 0
          or min by (model) (priora_monitor_age_seconds) > 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The figures of {{ $labels.model }} are missing or over an hour old.
          runbook: docs/runbook.md#prioramodelunwatched
