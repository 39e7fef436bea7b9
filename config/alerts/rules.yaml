# Prometheus alerting rules on the hub's metrics. List this file under rule_files,
# or make its content the spec of a PrometheusRule.
#
# The rules drop the labels of the replica, so a new hub pod does not restart their clocks.
groups:
- name: landfall
  rules:
  # Not on landfall_target_errors: it still counts an error while the fix is being tried.
  - alert: LandfallPlacementsStalled
    expr: max without (instance, pod) (landfall_target_stalled_placements) > 0
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: "{{ $value }} Placements on {{ $labels.target }} are stalled."
      description: '"landfall status --target {{ $labels.target }}" gives the causes, and who must act.'

  # Most causes are a tenant's own, such as a crash. Many at once point to the cluster.
  - alert: LandfallObjectsUnhealthy
    expr: max without (instance, pod) (landfall_target_unhealthy_objects) > 0
    for: 15m
    labels:
      severity: info
    annotations:
      summary: "{{ $value }} objects on {{ $labels.target }} are applied, and do not run."
      description: '"landfall status --target {{ $labels.target }}" gives the causes.'

  # Pausing a target is how its operator announces an upgrade or a restore.
  - alert: LandfallTargetSilent
    expr: |
      max without (instance, pod) (landfall_target_reachable) == 0
      unless max without (instance, pod) (landfall_target_paused) == 1
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: "{{ $labels.target }} sends no heartbeats."
      description: Its syncer is down, or cannot reach its cluster or kcp. Nothing is synced there.

  - alert: LandfallTargetLeftPaused
    expr: max without (instance, pod) (landfall_target_paused) == 1
    for: 4h
    labels:
      severity: warning
    annotations:
      summary: "{{ $labels.target }} has been paused for 4 hours."
      description: Edits stay pending there, and its silence raises no alert. Unset spec.paused on the SyncTarget.

  # With several hubs in one Prometheus, repeat this rule with a job selector for each.
  - alert: LandfallHubDown
    expr: absent(landfall_hub_connected == 1)
    for: 5m
    labels:
      severity: critical
    annotations:
      summary: No hub is at work.
      description: The hub is down, is not scraped or cannot reach kcp. Placement status stands still, and the other alerts are blind.
