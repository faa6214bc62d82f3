# Prometheus alerting rules for Tapline. docs/guides/runbook.md says what to do about each.
#
# The gateways of one installation report the same queues, taps and backups, so each rule takes their max.
# Give each installation a scrape job of its own.
groups:
  - name: tapline-queues
    rules:
      - alert: TaplineQueueHasNoConsumer
        expr: |
          sum without (node) (max by (job, broker, node, vhost, queue) (tapline_queue_messages{dead_letter="false"})) > 0
          and
          max by (job, broker, vhost, queue) (tapline_queue_consumers) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Messages wait in {{ $labels.queue }} on {{ $labels.broker }}, and it has no consumer."

      - alert: TaplineConsumersUnknown
        expr: |
          count by (job, broker) (
            tapline_queue_messages{dead_letter="false"} unless on (job, broker, vhost, queue) tapline_queue_consumers
          )
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.broker }} does not count the consumers of some queues, so their absence cannot alert."

      # In turn: it grew in the last 15 minutes; it grew while it could not be read; the broker has just made it.
      - alert: TaplineDeadLettersGrow
        expr: |
          sum without (node) (
              max by (job, broker, node, vhost, queue) (tapline_queue_messages{dead_letter="true"})
              > min by (job, broker, node, vhost, queue) (min_over_time(tapline_queue_messages{dead_letter="true"}[15m]))
            or
              max by (job, broker, node, vhost, queue) (tapline_queue_messages{dead_letter="true"})
              > last_over_time((max by (job, broker, node, vhost, queue) (tapline_queue_messages{dead_letter="true"}))[1d:1m] offset 15m)
            or (
              max by (job, broker, node, vhost, queue) (tapline_queue_messages{dead_letter="true"}) > 0
              unless on (job, broker, vhost, queue) tapline_queue_messages offset 15m
              and on (job, broker) tapline_queues_up offset 15m == 1
            )
          )
        labels: { severity: critical }
        annotations:
          summary: "The dead-letter queue {{ $labels.queue }} on {{ $labels.broker }} has grown."

      - alert: TaplineQueuesUnreadable
        expr: |
          max by (job, broker) (tapline_queues_up) == 0
          unless max by (job, broker) (tapline_broker_node_up) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Queues on {{ $labels.broker }} cannot be read, so they cannot alert."

      - alert: TaplineQueuesOmitted
        expr: max by (job, broker) (tapline_queues_omitted) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Queues on {{ $labels.broker }} are beyond maxQueues, so they cannot alert."

  - name: tapline-taps
    rules:
      # Gaps come when no gateway runs, and then `increase` has no earlier sample. So it also compares with the last day.
      - alert: TaplineLostMessages
        expr: |
          max by (job, broker, tap) (increase(tapline_gaps_total[15m])) > 0
          or (
            max by (job, broker, tap) (tapline_gaps_total) > 0
            unless max by (job, broker, tap) (tapline_gaps_total)
              <= max by (job, broker, tap) (max_over_time(tapline_gaps_total[1d] offset 15m))
          )
        labels: { severity: critical }
        annotations:
          summary: "The tap {{ $labels.tap }} on {{ $labels.broker }} has a gap."

      - alert: TaplineCaptureLags
        expr: |
          max by (job, broker, tap) (tapline_capture_lag_seconds) > 60
          or min by (job, broker, tap) (max by (job, broker, tap, node) (tapline_capture_up)) == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "Copies for the tap {{ $labels.tap }} wait on {{ $labels.broker }}."

      - alert: TaplineSubscriberNearRetention
        expr: max by (job, broker, tap) (tapline_largest_backlog_messages) > 800000 # of the default 1,000,000
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A durable subscriber of the tap {{ $labels.tap }} is far behind."

  - name: tapline-configuration
    rules:
      - alert: TaplineDrift
        expr: max by (job, broker, kind) (tapline_drifted_resources) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A resource of the kind {{ $labels.kind }} on {{ $labels.broker }} differs from its spec."

      - alert: TaplineDriftRepaired
        expr: time() - max by (job, broker, kind) (tapline_last_repair_timestamp_seconds) < 15 * 60
        labels: { severity: info }
        annotations:
          summary: "A resource of the kind {{ $labels.kind }} on {{ $labels.broker }} had drifted, and was put back."

      # Drift makes a resource DEGRADED too, and has an alert of its own.
      - alert: TaplineResourceUnwell
        expr: |
          max by (job, broker, kind, state) (tapline_resources{state=~"PENDING|DEGRADED|FAILED|REMOVING"}) > 0
          unless max by (job, broker, kind, state) (tapline_resources{state="DEGRADED"})
            <= ignoring (state) group_left max by (job, broker, kind) (tapline_drifted_resources)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A resource of the kind {{ $labels.kind }} on {{ $labels.broker }} is {{ $labels.state }}."

      - alert: TaplineReconcileFails
        expr: sum by (job, broker) (rate(tapline_reconcile_seconds_count{outcome="failed"}[5m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Passes over {{ $labels.broker }} end in errors."

      - alert: TaplineBackupStale
        expr: |
          time() - max by (job, broker) (tapline_backup_last_good_timestamp_seconds)
          > 1.5 * max by (job, broker) (tapline_backup_interval_seconds)
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The last good backup of {{ $labels.broker }} is too old."

      - alert: TaplineBackupMissing
        expr: |
          max by (job, broker) (tapline_backup_interval_seconds)
          unless max by (job, broker) (tapline_backup_last_good_timestamp_seconds)
          and on (job) tapline_store_up == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.broker }} has a schedule, and no good backup."

  - name: tapline-health
    rules:
      - alert: TaplineBrokerUnreachable
        expr: max by (job, broker) (tapline_broker_node_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No gateway can read any node of {{ $labels.broker }}."

      - alert: TaplineBrokerSlow
        expr: histogram_quantile(0.9, sum by (job, broker, node, le) (rate(tapline_broker_request_seconds_bucket[5m]))) > 2.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Node {{ $labels.node }} of {{ $labels.broker }} answers slowly."

      # In turn: a job that was there within a day has no working gateway; no job was there at all.
      - alert: TaplineDown
        expr: |
          group by (job) (last_over_time(tapline_store_up[1d])) unless max by (job) (tapline_store_up) == 1
          or absent_over_time(tapline_store_up[1d])
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "No gateway answers, or none can write to the store."

      - alert: TaplineStoreFilling
        expr: max by (job) (predict_linear(tapline_store_size_bytes[6h], 86400)) > 100e9 # the size of your disk
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "The store will fill its disk within a day."
