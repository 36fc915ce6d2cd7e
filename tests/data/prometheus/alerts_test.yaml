# For `promtool test rules`. The instance "well" comes close to each alert, and must raise none.
rule_files: [../../../packaging/prometheus/alerts.yaml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="lodd", instance="well"}', values: 1+0x17 0 1 1}
      - {series: 'up{job="lodd", instance="ill"}', values: 1+0x17 0 0 0}
      - {series: 'up{job="other", instance="ill"}', values: 0+0x20}
      - {series: 'lodd_uptime_seconds{instance="well"}', values: 0+60x10 0+60x4 0+60x4}
      - {series: 'lodd_uptime_seconds{instance="ill"}', values: 0+60x10 0+60x2 0+60x2 0+60x3}
      - {series: 'lodd_store_failures_total{instance="well"}', values: 0 5+0x19}
      - {series: 'lodd_store_failures_total{instance="ill"}', values: 0+0x18 1 1}
      - {series: 'lodd_request_duration_seconds_count{instance="well", method="view.camera"}', values: 0+1000x20}
      - {series: 'lodd_request_duration_seconds_bucket{instance="well", method="view.camera", le="0.025"}', values: 0+995x20}
      - {series: 'lodd_request_duration_seconds_count{instance="well", method="scene.register"}', values: 0+10x20}
      - {series: 'lodd_request_duration_seconds_bucket{instance="well", method="scene.register", le="0.025"}', values: 0+0x20}
      - {series: 'lodd_request_duration_seconds_count{instance="idle", method="view.camera"}', values: 9+0x20}
      - {series: 'lodd_request_duration_seconds_bucket{instance="idle", method="view.camera", le="0.025"}', values: 1+0x20}
      - {series: 'lodd_request_duration_seconds_count{instance="ill", method="view.camera"}', values: 0+1000x20}
      - {series: 'lodd_request_duration_seconds_bucket{instance="ill", method="view.camera", le="0.025"}', values: 0+980x20}
      - {series: 'lodd_busy_seconds_total{instance="well"}', values: 0+48x20}
      - {series: 'lodd_busy_seconds_total{instance="ill"}', values: 0+55x20}
      - {series: 'lodd_memory_bytes{instance="well"}', values: 89+0x20}
      - {series: 'lodd_max_memory_bytes{instance="well"}', values: 100+0x20}
      - {series: 'lodd_memory_bytes{instance="ill"}', values: 91+0x20}
      - {series: 'lodd_max_memory_bytes{instance="ill"}', values: 100+0x20}
      - {series: 'lodd_connections{instance="ill"}', values: 10+0x20}
      - {series: 'lodd_max_connections{instance="ill"}', values: 10+0x20}
      - {series: 'lodd_scenes{instance="ill"}', values: 10+0x20}
      - {series: 'lodd_max_scenes{instance="ill"}', values: 10+0x20}
      - {series: 'lodd_views{instance="ill"}', values: 5+0x20}
      - {series: 'lodd_watchers{instance="ill"}', values: 5+0x20}
      - {series: 'lodd_max_views{instance="ill"}', values: 10+0x20}
      - {series: 'lodd_refused_limit_total{instance="well"}', values: 0+0x15 1+1x4}
      - {series: 'lodd_refused_limit_total{instance="ill"}', values: 0+1x20}
      - {series: 'lodd_database_away{instance="well"}', values: 0+0x19 1}
      - {series: 'lodd_ready{instance="well"}', values: 1+0x16 0+0x3}
      - {series: 'lodd_database_away{instance="cut-off"}', values: 1+0x20}
      - {series: 'lodd_ready{instance="cut-off"}', values: 0+0x20}
      - {series: 'lodd_database_away{instance="ill"}', values: 0+0x20}
      - {series: 'lodd_ready{instance="ill"}', values: 0+0x20}
      - {series: 'lodd_database_differing_daemons{instance="well"}', values: 0+0x9 2+0x10}
      - {series: 'lodd_database_differing_daemons{instance="ill"}', values: 1+0x20}
      - {series: 'lodd_database_reloads_total{instance="well"}', values: 0+0x15 9+0x4}
      - {series: 'lodd_database_reloads_total{instance="ill"}', values: 0+1x20}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="LoddDown", instance="ill"}', value: 1}
          - {labels: '{alertname="LoddRestarting", instance="ill"}', value: 1}
          - {labels: '{alertname="LoddStoreFailing", instance="ill"}', value: 1}
          - {labels: '{alertname="LoddDatabaseAway", instance="cut-off"}', value: 1}
          - {labels: '{alertname="LoddNotReady", instance="ill"}', value: 1}
          - {labels: '{alertname="LoddDaemonsDiffer", instance="ill"}', value: 1}
          - {labels: '{alertname="LoddReloadingScenes", instance="ill"}', value: 1}
          - {labels: '{alertname="LoddSlowCameras", instance="ill"}', value: 1}
          - {labels: '{alertname="LoddLoopBusy", instance="ill"}', value: 1}
          - {labels: '{alertname="LoddNearLimit", instance="ill"}', value: 4}
          - {labels: '{alertname="LoddRefusingAtLimit", instance="ill"}', value: 1}
    alert_rule_test:
      - alertname: LoddRestarting
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: ill, severity: warning}
            exp_annotations: {summary: ill has restarted 3 times in 15 minutes. See its log.}
