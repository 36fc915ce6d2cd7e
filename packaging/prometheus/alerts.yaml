# Alert rules for Prometheus. Name this file in its rule_files, and scrape lodd as the job "lodd".
groups:
  - name: lodd
    rules:
      - alert: LoddDown
        expr: up{job="lodd"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped. Check the service, and the scraper's token."

      - alert: LoddRestarting
        expr: resets(lodd_uptime_seconds[15m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has restarted {{ $value }} times in 15 minutes. See its log."

      - alert: LoddStoreFailing
        expr: increase(lodd_store_failures_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write, and refuses edits. Its log says why."

      - alert: LoddDatabaseAway
        expr: lodd_database_away == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot use PostgreSQL, and refuses edits. Its log says why."

      - alert: LoddNotReady
        expr: lodd_ready == 0 and lodd_database_away == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has not caught up with its database. /readyz says why."

      - alert: LoddDaemonsDiffer
        expr: lodd_database_differing_daemons > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Other daemons differ from {{ $labels.instance }} in version, limits or plug-ins."

      - alert: LoddReloadingScenes
        expr: rate(lodd_database_reloads_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps falling behind, and loading its scenes again."

      - alert: LoddSlowCameras
        expr: >-
          sum without (le) (rate(lodd_request_duration_seconds_bucket{method="view.camera", le="0.025"}[5m]))
          / rate(lodd_request_duration_seconds_count{method="view.camera"}[5m]) < 0.99
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of cameras on {{ $labels.instance }} take more than 25 ms. Run lodctl clients."

      - alert: LoddLoopBusy
        expr: rate(lodd_busy_seconds_total[5m]) > 0.85
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The loop of {{ $labels.instance }} is nearly full. Run lodctl clients, or add a daemon."

      - alert: LoddNearLimit
        expr: >-
          label_replace(lodd_memory_bytes / lodd_max_memory_bytes, "limit", "memory", "", "") > 0.9
          or label_replace(lodd_connections / lodd_max_connections, "limit", "connections", "", "") > 0.9
          or label_replace(lodd_scenes / lodd_max_scenes, "limit", "scenes", "", "") > 0.9
          or label_replace((lodd_views + lodd_watchers) / lodd_max_views, "limit", "views", "", "") > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses over 90% of its limit on {{ $labels.limit }}."

      - alert: LoddRefusingAtLimit
        expr: rate(lodd_refused_limit_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Clients of {{ $labels.instance }} keep meeting a limit. lodd_limit_*_total says which."
