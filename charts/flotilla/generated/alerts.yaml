groups:
- name: flotilla
  rules:
  - alert: FlotillaDown
    annotations:
      runbook_url: https://github.com/flotilla-dev/flotilla/blob/main/docs/operate.md#flotilladown
      summary: No replica reports metrics, so nothing may be reconciled.
    expr: absent(flotilla_slots_held{job="flotilla"})
    for: 5m
    labels:
      severity: critical
  - alert: FlotillaSlotsUnowned
    annotations:
      runbook_url: https://github.com/flotilla-dev/flotilla/blob/main/docs/operate.md#flotillaslotsunowned
      summary: '{{ $value }} slots have no owner.'
    expr: min by (namespace, job) (flotilla_slots_unowned{job="flotilla"}) > 0 or
      1024 - sum by (namespace, job) (flotilla_slots_held{job="flotilla"}) == 1024
    for: 2m
    labels:
      severity: critical
  - alert: FlotillaSlotsUnserved
    annotations:
      runbook_url: https://github.com/flotilla-dev/flotilla/blob/main/docs/operate.md#flotillaslotsunserved
      summary: The holders of {{ $value }} slots do not run {{ $labels.controller
        }} in every namespace.
    expr: max by (namespace, job, controller) (flotilla_slots_unserved{job="flotilla"})
      > 0
    for: 15m
    labels:
      severity: warning
  - alert: FlotillaWaitsForOriginal
    annotations:
      runbook_url: https://github.com/flotilla-dev/flotilla/blob/main/docs/operate.md#flotillawaitsfororiginal
      summary: Controllers do nothing because {{ $labels.by }} is running, or because
        the fleet may not look for it.
    expr: max by (namespace, job, by) (flotilla_controller_held{job="flotilla",by!="freeze"})
      > 0
    for: 15m
    labels:
      severity: warning
  - alert: FlotillaNoLeader
    annotations:
      runbook_url: https://github.com/flotilla-dev/flotilla/blob/main/docs/operate.md#flotillanoleader
      summary: The fleet has no leader, so slots cannot move.
    expr: sum by (namespace, job) (flotilla_leader{job="flotilla"}) == 0
    for: 2m
    labels:
      severity: critical
  - alert: FlotillaHandoverStuck
    annotations:
      runbook_url: https://github.com/flotilla-dev/flotilla/blob/main/docs/operate.md#flotillahandoverstuck
      summary: '{{ $value }} slots are between owners.'
    expr: max by (namespace, job) (flotilla_slots_moving{job="flotilla"}) > 0
    for: 2m
    labels:
      severity: warning
  - alert: FlotillaImbalanced
    annotations:
      runbook_url: https://github.com/flotilla-dev/flotilla/blob/main/docs/operate.md#flotillaimbalanced
      summary: The busiest replica holds {{ printf "%.2f" $value }} times the mean
        number of slots.
    expr: max by (namespace, job) (flotilla_slots_held{job="flotilla"}) / avg by (namespace,
      job) (flotilla_slots_held{job="flotilla"}) > 1.25
    for: 15m
    labels:
      severity: warning
  - alert: FlotillaBacklog
    annotations:
      runbook_url: https://github.com/flotilla-dev/flotilla/blob/main/docs/operate.md#flotillabacklog
      summary: '{{ $value }} objects wait for {{ $labels.name }} on {{ $labels.pod
        }}.'
    expr: sum by (namespace, job, pod, name) (workqueue_depth{job="flotilla"}) > 100
    for: 10m
    labels:
      severity: warning
  - alert: FlotillaReconcileErrors
    annotations:
      runbook_url: https://github.com/flotilla-dev/flotilla/blob/main/docs/operate.md#flotillareconcileerrors
      summary: '{{ humanizePercentage $value }} of {{ $labels.controller }}''s reconciles
        fail.'
    expr: sum by (namespace, job, controller) (rate(flotilla_reconciles_total{job="flotilla",result="error"}[5m]))
      / sum by (namespace, job, controller) (rate(flotilla_reconciles_total{job="flotilla"}[5m]))
      > 0.1
    for: 15m
    labels:
      severity: warning
