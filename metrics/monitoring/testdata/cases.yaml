rule_files: [alerts.yaml]
evaluation_interval: 1m

# Each check lists all alerts that fire at that time.
tests:
  - name: a healthy fleet, through a restart, a short queue and a few errors
    interval: 1m
    input_series:
      - {series: 'flotilla_slots_held{job="flotilla",namespace="f",pod="a"}', values: 530x5 530 1024 530x22}
      - {series: 'flotilla_slots_held{job="flotilla",namespace="f",pod="b"}', values: 494x5 0 0 494x22}
      - {series: 'flotilla_slots_unowned{job="flotilla",namespace="f",pod="a"}', values: 0x5 494 0x23}
      - {series: 'flotilla_slots_moving{job="flotilla",namespace="f",pod="a"}', values: 0x7 494 0x21}
      - {series: 'flotilla_leader{job="flotilla",namespace="f",pod="a"}', values: 0x6 1x23}
      - {series: 'flotilla_leader{job="flotilla",namespace="f",pod="b"}', values: 1x5 0x24}
      - {series: 'workqueue_depth{job="flotilla",namespace="f",pod="a",name="rollout"}', values: 20x5 900 900 20x22}
      - {series: 'flotilla_reconciles_total{job="flotilla",namespace="f",pod="a",controller="rollout",result="success"}', values: 0+100x30}
      - {series: 'flotilla_reconciles_total{job="flotilla",namespace="f",pod="a",controller="rollout",result="error"}', values: 0+5x30}
      - {series: 'flotilla_reconciles_total{job="flotilla",namespace="f",pod="a",controller="rollout",result="conflict"}', values: 0+50x30}
    promql_expr_test:
      - {expr: &firing 'count by (alertname, namespace, controller, name) (ALERTS{alertstate="firing"})', eval_time: 6m, exp_samples: []}
      - {expr: *firing, eval_time: 7m, exp_samples: []}
      - {expr: *firing, eval_time: 8m, exp_samples: []}
      - {expr: *firing, eval_time: 9m, exp_samples: []}
      - {expr: *firing, eval_time: 30m, exp_samples: []}

  - name: no replica is scraped
    interval: 1m
    input_series:
      - {series: 'flotilla_slots_held{job="flotilla",namespace="f",pod="a"}', values: 1024x2 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 7m, exp_samples: []}
      - {expr: *firing, eval_time: 8m, exp_samples: [{labels: '{alertname="FlotillaDown"}', value: 1}]}

  - name: slots have no owner
    interval: 1m
    input_series:
      - {series: 'flotilla_slots_held{job="flotilla",namespace="f",pod="a"}', values: 700x30}
      - {series: 'flotilla_slots_unowned{job="flotilla",namespace="f",pod="a"}', values: 324x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m, exp_samples: []}
      - {expr: *firing, eval_time: 2m, exp_samples: [{labels: '{alertname="FlotillaSlotsUnowned",namespace="f"}', value: 1}]}
    alert_rule_test:
      - eval_time: 2m
        alertname: FlotillaSlotsUnowned
        exp_alerts:
          - exp_labels: {severity: critical, namespace: f, job: flotilla}
            exp_annotations:
              summary: 324 slots have no owner.
              runbook_url: https://github.com/flotilla-dev/flotilla/blob/main/docs/operate.md#flotillaslotsunowned

  - name: no replica reaches the API server
    interval: 1m
    input_series:
      - {series: 'flotilla_slots_held{job="flotilla",namespace="f",pod="a"}', values: 0x30}
      - {series: 'flotilla_slots_unowned{job="flotilla",namespace="f",pod="a"}', values: 0x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 2m, exp_samples: [{labels: '{alertname="FlotillaSlotsUnowned",namespace="f"}', value: 1}]}

  - name: replicas disagree on their controllers
    interval: 1m
    input_series:
      - {series: 'flotilla_slots_held{job="flotilla",namespace="f",pod="a"}', values: 1024x30}
      - {series: 'flotilla_slots_unserved{job="flotilla",namespace="f",pod="a",controller="rollout"}', values: 300x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 14m, exp_samples: []}
      - {expr: *firing, eval_time: 15m, exp_samples: [{labels: '{alertname="FlotillaSlotsUnserved",namespace="f",controller="rollout"}', value: 1}]}

  - name: one of two fleets has no leader
    interval: 1m
    input_series:
      - {series: 'flotilla_slots_held{job="flotilla",namespace="f",pod="a"}', values: 1024x30}
      - {series: 'flotilla_leader{job="flotilla",namespace="f",pod="a"}', values: 0x30}
      - {series: 'flotilla_leader{job="flotilla",namespace="other",pod="a"}', values: 1x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m, exp_samples: []}
      - {expr: *firing, eval_time: 2m, exp_samples: [{labels: '{alertname="FlotillaNoLeader",namespace="f"}', value: 1}]}

  - name: a holder does not let go
    interval: 1m
    input_series:
      - {series: 'flotilla_slots_held{job="flotilla",namespace="f",pod="a"}', values: 1024x30}
      - {series: 'flotilla_slots_moving{job="flotilla",namespace="f",pod="a"}', values: 12x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m, exp_samples: []}
      - {expr: *firing, eval_time: 2m, exp_samples: [{labels: '{alertname="FlotillaHandoverStuck",namespace="f"}', value: 1}]}

  - name: one replica gets no slots
    interval: 1m
    input_series:
      - {series: 'flotilla_slots_held{job="flotilla",namespace="f",pod="a"}', values: 1024x30}
      - {series: 'flotilla_slots_held{job="flotilla",namespace="f",pod="b"}', values: 0x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 14m, exp_samples: []}
      - {expr: *firing, eval_time: 15m, exp_samples: [{labels: '{alertname="FlotillaImbalanced",namespace="f"}', value: 1}]}

  - name: a guard holds a controller back, and another is frozen
    interval: 1m
    input_series:
      - {series: 'flotilla_slots_held{job="flotilla",namespace="f",pod="a"}', values: 1024x30}
      - {series: 'flotilla_controller_held{job="flotilla",namespace="f",pod="a",controller="rollout",by="argo-rollouts"}', values: 1x20 0x10}
      - {series: 'flotilla_controller_held{job="flotilla",namespace="f",pod="a",controller="composition",by="freeze"}', values: 1x16 0x14}
    promql_expr_test:
      - {expr: *firing, eval_time: 14m, exp_samples: []}
      - {expr: *firing, eval_time: 15m, exp_samples: [{labels: '{alertname="FlotillaWaitsForOriginal",namespace="f"}', value: 1}]}
      - {expr: *firing, eval_time: 22m, exp_samples: []}

  - name: a queue stays long
    interval: 1m
    input_series:
      - {series: 'flotilla_slots_held{job="flotilla",namespace="f",pod="a"}', values: 1024x30}
      - {series: 'workqueue_depth{job="flotilla",namespace="f",pod="a",name="rollout"}', values: 400x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 9m, exp_samples: []}
      - {expr: *firing, eval_time: 10m, exp_samples: [{labels: '{alertname="FlotillaBacklog",namespace="f",name="rollout"}', value: 1}]}

  - name: a fifth of reconciles fail
    interval: 1m
    input_series:
      - {series: 'flotilla_slots_held{job="flotilla",namespace="f",pod="a"}', values: 1024x30}
      - {series: 'flotilla_reconciles_total{job="flotilla",namespace="f",pod="a",controller="rollout",result="success"}', values: 0+80x30}
      - {series: 'flotilla_reconciles_total{job="flotilla",namespace="f",pod="a",controller="rollout",result="error"}', values: 0+20x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - {expr: *firing, eval_time: 20m, exp_samples: [{labels: '{alertname="FlotillaReconcileErrors",namespace="f",controller="rollout"}', value: 1}]}
