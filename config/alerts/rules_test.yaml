# Unit tests for "promtool test rules". Each series has one sample a minute.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
- name: a stall fires after five minutes, through a change of hub, and ends with the fix
  interval: 1m
  input_series:
  - {series: 'landfall_target_stalled_placements{target="east",instance="a"}', values: 0 2 2 2 stale}
  - {series: 'landfall_target_stalled_placements{target="east",instance="b"}', values: _ _ _ _ 2 2 2 2 0 0}
  - {series: 'landfall_target_stalled_placements{target="west",instance="b"}', values: 0x9}
  alert_rule_test:
  - {eval_time: 5m, alertname: LandfallPlacementsStalled, exp_alerts: []}
  - eval_time: 6m
    alertname: LandfallPlacementsStalled
    exp_alerts:
    - exp_labels: {severity: warning, target: east}
      exp_annotations:
        summary: 2 Placements on east are stalled.
        description: '"landfall status --target east" gives the causes, and who must act.'
  - {eval_time: 8m, alertname: LandfallPlacementsStalled, exp_alerts: []}

- name: unhealthy objects fire after 15 minutes, and a short spell does not
  interval: 1m
  input_series:
  - {series: 'landfall_target_unhealthy_objects{target="east",instance="a"}', values: 0 3x16 0}
  - {series: 'landfall_target_unhealthy_objects{target="west",instance="a"}', values: 0 1x9 0x7}
  alert_rule_test:
  - {eval_time: 15m, alertname: LandfallObjectsUnhealthy, exp_alerts: []}
  - eval_time: 16m
    alertname: LandfallObjectsUnhealthy
    exp_alerts:
    - exp_labels: {severity: info, target: east}
      exp_annotations:
        summary: 3 objects on east are applied, and do not run.
        description: '"landfall status --target east" gives the causes.'
  - {eval_time: 18m, alertname: LandfallObjectsUnhealthy, exp_alerts: []}

- name: nothing fires while a fix is being tried and the old error is still listed
  interval: 1m
  input_series:
  - {series: landfall_hub_connected, values: 1x30}
  - {series: 'landfall_target_reachable{target="east"}', values: 1x30}
  - {series: 'landfall_target_stalled_placements{target="east"}', values: 1 1 0x28}
  - {series: 'landfall_target_objects{target="east",state="failed"}', values: 1 1 0x28}
  - {series: 'landfall_target_objects{target="east",state="pending"}', values: 0 0 1x28}
  - {series: 'landfall_target_errors{target="east",reason="Invalid"}', values: 1x30}
  promql_expr_test:
  - {expr: 'max_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}

- name: a silent target fires, unless it is paused or soon back
  interval: 1m
  input_series:
  - {series: 'landfall_target_reachable{target="east"}', values: 1 0x240}
  - {series: 'landfall_target_paused{target="east"}', values: 0x241}
  - {series: 'landfall_target_reachable{target="west"}', values: 1 0x240}
  - {series: 'landfall_target_paused{target="west"}', values: 1x241}
  - {series: 'landfall_target_reachable{target="north"}', values: 1 1 0 0 1x237}
  - {series: 'landfall_target_paused{target="north"}', values: 0x241}
  alert_rule_test:
  - eval_time: 3m
    alertname: LandfallTargetSilent
    exp_alerts:
    - exp_labels: {severity: critical, target: east}
      exp_annotations:
        summary: east sends no heartbeats.
        description: Its syncer is down, or cannot reach its cluster or kcp. Nothing is synced there.
  - {eval_time: 239m, alertname: LandfallTargetLeftPaused, exp_alerts: []}
  - eval_time: 240m
    alertname: LandfallTargetLeftPaused
    exp_alerts:
    - exp_labels: {severity: warning, target: west}
      exp_annotations:
        summary: west has been paused for 4 hours.
        description: Edits stay pending there, and its silence raises no alert. Unset spec.paused on the SyncTarget.

- name: a hub that is gone or cut off fires, and one with no targets does not
  interval: 1m
  input_series:
  - {series: 'landfall_hub_connected{instance="a"}', values: 1x9 stale}
  - {series: 'landfall_hub_connected{instance="b"}', values: _x20 1x4 0x9}
  promql_expr_test:
  - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 14m, exp_samples: []}
  - expr: ALERTS
    eval_time: 15m
    exp_samples: [{labels: 'ALERTS{alertname="LandfallHubDown",alertstate="firing",severity="critical"}', value: 1}]
  - {expr: ALERTS, eval_time: 22m, exp_samples: []}
  - expr: ALERTS
    eval_time: 31m
    exp_samples: [{labels: 'ALERTS{alertname="LandfallHubDown",alertstate="firing",severity="critical"}', value: 1}]
