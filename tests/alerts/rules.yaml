# Run by `promtool test rules`. Each series is healthy for ten minutes, and then is not.
rule_files:
  - ../../helm/files/alerts.yaml
evaluation_interval: 1m
tests:
  - name: LedgerUnknownIntentOld
    interval: 1m
    input_series:
      - series: ledger_unknown_oldest_age_seconds{tenant="acme"}
        values: 0x9 61x9
    alert_rule_test:
      - { alertname: LedgerUnknownIntentOld, eval_time: 9m }
      - alertname: LedgerUnknownIntentOld
        eval_time: 16m
        exp_alerts:
          - exp_labels: { tenant: acme, severity: page, owner: order-state }
            exp_annotations:
              summary: An intent of acme has been UNKNOWN for over a minute
              runbook: docs/alerts.md#ledgerunknownintentold
  - name: LedgerCancelStuck
    interval: 1m
    input_series:
      - series: ledger_unsettled_cancel_oldest_age_seconds{tenant="acme"}
        values: 5x9 31x9
    alert_rule_test:
      - { alertname: LedgerCancelStuck, eval_time: 9m }
      - alertname: LedgerCancelStuck
        eval_time: 16m
        exp_alerts:
          - exp_labels: { tenant: acme, severity: page, owner: order-state }
            exp_annotations:
              summary: A cancel of acme has not got through for over 30 seconds
              runbook: docs/alerts.md#ledgercancelstuck
  - name: LedgerIncidentOpen
    interval: 1m
    input_series:
      - series: ledger_incidents_open{kind="position_mismatch"}
        values: 0x9 1x9
    alert_rule_test:
      - { alertname: LedgerIncidentOpen, eval_time: 9m }
      - alertname: LedgerIncidentOpen
        eval_time: 16m
        exp_alerts:
          - exp_labels: { kind: position_mismatch, severity: page, owner: order-state }
            exp_annotations:
              summary: There is an open position_mismatch incident
              runbook: docs/alerts.md#ledgerincidentopen
  - name: LedgerVenueLinkDown
    interval: 1m
    input_series:
      - series: ledger_venue_link_up{venue="sandbox"}
        values: 1x9 0x9
    alert_rule_test:
      - { alertname: LedgerVenueLinkDown, eval_time: 9m }
      - alertname: LedgerVenueLinkDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: { venue: sandbox, severity: page, owner: platform }
            exp_annotations:
              summary: The link to sandbox is down
              runbook: docs/alerts.md#ledgervenuelinkdown
  - name: LedgerOutboxOld
    interval: 1m
    input_series:
      - series: ledger_outbox_oldest_age_seconds
        values: 1x9 11x9
    alert_rule_test:
      - { alertname: LedgerOutboxOld, eval_time: 9m }
      - alertname: LedgerOutboxOld
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: page, owner: platform }
            exp_annotations:
              summary: The outbox is not reaching Kafka
              runbook: docs/alerts.md#ledgeroutboxold
  - name: LedgerRecovering
    interval: 1m
    input_series:
      - series: ledger_recovering
        values: 0x9 1x9
    alert_rule_test:
      - { alertname: LedgerRecovering, eval_time: 9m }
      - alertname: LedgerRecovering
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: page, owner: platform }
            exp_annotations:
              summary: The ledger is paused, waiting to read a venue's feed to its end
              runbook: docs/alerts.md#ledgerrecovering
  - name: LedgerHalted
    interval: 1m
    input_series:
      - series: ledger_halted{scope="venue"}
        values: 0x9 1x9
    alert_rule_test:
      - { alertname: LedgerHalted, eval_time: 9m }
      - alertname: LedgerHalted
        eval_time: 16m
        exp_alerts:
          - exp_labels: { scope: venue, severity: ticket, owner: order-state }
            exp_annotations:
              summary: A venue is halted
              runbook: docs/alerts.md#ledgerhalted
  - name: LedgerConsumerLagging
    interval: 1m
    input_series:
      - series: ledger_consumer_lag{topic="reports"}
        values: 3x9 500x9
    alert_rule_test:
      - { alertname: LedgerConsumerLagging, eval_time: 9m }
      - alertname: LedgerConsumerLagging
        eval_time: 16m
        exp_alerts:
          - exp_labels: { topic: reports, severity: ticket, owner: platform }
            exp_annotations:
              summary: The consumers of reports are behind
              runbook: docs/alerts.md#ledgerconsumerlagging
  - name: LedgerPayloadConflicts
    interval: 1m
    input_series:
      - series: ledger_payload_conflicts_total{tenant="acme"}
        values: 0x9 1+1x9
    alert_rule_test:
      - { alertname: LedgerPayloadConflicts, eval_time: 9m }
      - alertname: LedgerPayloadConflicts
        eval_time: 16m
        exp_alerts:
          - exp_labels: { tenant: acme, severity: ticket, owner: order-state }
            exp_annotations:
              summary: A client of acme reuses ids for other content
              runbook: docs/alerts.md#ledgerpayloadconflicts
  - name: LedgerDatabaseFailing
    interval: 15s
    input_series:
      - series: ledger_database_failures_total
        values: 0x39 1+1x39
    alert_rule_test:
      - { alertname: LedgerDatabaseFailing, eval_time: 9m }
      - alertname: LedgerDatabaseFailing
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: page, owner: platform }
            exp_annotations:
              summary: PostgreSQL keeps refusing or dropping the ledger's transactions
              runbook: docs/alerts.md#ledgerdatabasefailing
  - name: LedgerVenueRefusing
    interval: 1m
    input_series:
      - series: ledger_venue_refusals_total{venue="sandbox"}
        values: 0x9 1+1x9
    alert_rule_test:
      - { alertname: LedgerVenueRefusing, eval_time: 9m }
      - alertname: LedgerVenueRefusing
        eval_time: 16m
        exp_alerts:
          - exp_labels: { venue: sandbox, severity: ticket, owner: order-state }
            exp_annotations:
              summary: The rate limit of sandbox has refused commands
              runbook: docs/alerts.md#ledgervenuerefusing
  - name: LedgerVenueLinkFlapping
    interval: 1m
    input_series:
      - series: ledger_venue_disconnects_total{venue="sandbox"}
        values: 0x4 1x4 2+1x9
    alert_rule_test:
      - { alertname: LedgerVenueLinkFlapping, eval_time: 9m }
      - alertname: LedgerVenueLinkFlapping
        eval_time: 16m
        exp_alerts:
          - exp_labels: { venue: sandbox, severity: ticket, owner: platform }
            exp_annotations:
              summary: The FIX connection to sandbox keeps ending
              runbook: docs/alerts.md#ledgervenuelinkflapping
  - name: LedgerAuditFailing
    interval: 1m
    input_series:
      - series: ledger_audits_total{venue="sandbox",result="failed"}
        values: 0x9 2+2x9
    alert_rule_test:
      - { alertname: LedgerAuditFailing, eval_time: 9m }
      - alertname: LedgerAuditFailing
        eval_time: 16m
        exp_alerts:
          - exp_labels: { venue: sandbox, severity: ticket, owner: order-state }
            exp_annotations:
              summary: Audits of sandbox do not finish
              runbook: docs/alerts.md#ledgerauditfailing
  - name: LedgerSheddingOrders
    interval: 1m
    input_series:
      - series: ledger_requests_shed_total{tenant="acme",code="overloaded"}
        values: 0x9 10+10x9
    alert_rule_test:
      - { alertname: LedgerSheddingOrders, eval_time: 9m }
      - alertname: LedgerSheddingOrders
        eval_time: 16m
        exp_alerts:
          - exp_labels: { tenant: acme, severity: page, owner: platform }
            exp_annotations:
              summary: Orders of acme are refused because the ledger or a venue is behind
              runbook: docs/alerts.md#ledgersheddingorders
  - name: LedgerStateUnmeasured
    interval: 1m
    input_series:
      - series: ledger_outbox_oldest_age_seconds
        values: 0x9 stale
    alert_rule_test:
      - { alertname: LedgerStateUnmeasured, eval_time: 9m }
      - alertname: LedgerStateUnmeasured
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: page, owner: platform }
            exp_annotations:
              summary: The age gauges are missing, so the alerts on age are blind
              runbook: docs/alerts.md#ledgerstateunmeasured
  - name: LedgerServiceAbsent
    interval: 1m
    input_series:
      - series: ledger_running{component="intake"}
        values: 1x19
      - series: ledger_running{component="relay"}
        values: 1x19
      - series: ledger_running{component="dispatcher"}
        values: 1x19
      - series: ledger_running{component="venue-adapter"}
        values: 1x19
      - series: ledger_running{component="reconciler"}
        values: 1x9 stale
    alert_rule_test:
      - { alertname: LedgerServiceAbsent, eval_time: 9m }
      - alertname: LedgerServiceAbsent
        eval_time: 16m
        exp_alerts:
          - exp_labels: { component: reconciler, severity: page, owner: platform }
            exp_annotations:
              summary: No replica of reconciler is running
              runbook: docs/alerts.md#ledgerserviceabsent
  - name: LedgerStandbyAsynchronous
    interval: 1m
    input_series:
      - series: ledger_standby_asynchronous
        values: 0x9 1x9
    alert_rule_test:
      - { alertname: LedgerStandbyAsynchronous, eval_time: 9m }
      - alertname: LedgerStandbyAsynchronous
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: ticket, owner: platform }
            exp_annotations:
              summary: A failover of PostgreSQL could lose commits
              runbook: docs/alerts.md#ledgerstandbyasynchronous
  - name: LedgerDroppingMessages
    interval: 1m
    input_series:
      - series: ledger_bus_dropped_total{topic="reports"}
        values: 0 40x8 50+10x9
    alert_rule_test:
      - { alertname: LedgerDroppingMessages, eval_time: 7m }
      - alertname: LedgerDroppingMessages
        eval_time: 17m
        exp_alerts:
          - exp_labels: { topic: reports, severity: page, owner: platform }
            exp_annotations:
              summary: Something else writes to the topic reports
              runbook: docs/alerts.md#ledgerdroppingmessages
