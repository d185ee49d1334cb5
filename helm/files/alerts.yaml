# docs/alerts.md explains each rule. Route on `owner` and `severity`.
groups:
  - name: intent-ledger
    rules:
      - alert: LedgerUnknownIntentOld
        expr: max by (tenant) (ledger_unknown_oldest_age_seconds) > 60
        labels:
          severity: page
          owner: order-state
        annotations:
          summary: An intent of {{ $labels.tenant }} has been UNKNOWN for over a minute
          runbook: docs/alerts.md#ledgerunknownintentold
      - alert: LedgerCancelStuck
        expr: max by (tenant) (ledger_unsettled_cancel_oldest_age_seconds) > 30
        labels:
          severity: page
          owner: order-state
        annotations:
          summary: A cancel of {{ $labels.tenant }} has not got through for over 30 seconds
          runbook: docs/alerts.md#ledgercancelstuck
      - alert: LedgerIncidentOpen
        expr: max by (kind) (ledger_incidents_open) > 0
        labels:
          severity: page
          owner: order-state
        annotations:
          summary: There is an open {{ $labels.kind }} incident
          runbook: docs/alerts.md#ledgerincidentopen
      - alert: LedgerVenueLinkDown
        expr: max by (venue) (ledger_venue_link_up) == 0
        for: 1m
        labels:
          severity: page
          owner: platform
        annotations:
          summary: The link to {{ $labels.venue }} is down
          runbook: docs/alerts.md#ledgervenuelinkdown
      - alert: LedgerVenueLinkFlapping
        expr: sum by (venue) (increase(ledger_venue_disconnects_total[10m])) > 3
        labels:
          severity: ticket
          owner: platform
        annotations:
          summary: The FIX connection to {{ $labels.venue }} keeps ending
          runbook: docs/alerts.md#ledgervenuelinkflapping
      - alert: LedgerOutboxOld
        expr: max(ledger_outbox_oldest_age_seconds) > 10
        for: 1m
        labels:
          severity: page
          owner: platform
        annotations:
          summary: The outbox is not reaching Kafka
          runbook: docs/alerts.md#ledgeroutboxold
      - alert: LedgerDatabaseFailing
        expr: sum(rate(ledger_database_failures_total[1m])) > 0
        for: 2m
        labels:
          severity: page
          owner: platform
        annotations:
          summary: PostgreSQL keeps refusing or dropping the ledger's transactions
          runbook: docs/alerts.md#ledgerdatabasefailing
      - alert: LedgerVenueRefusing
        expr: sum by (venue) (increase(ledger_venue_refusals_total[5m])) > 0
        labels:
          severity: ticket
          owner: order-state
        annotations:
          summary: The rate limit of {{ $labels.venue }} has refused commands
          runbook: docs/alerts.md#ledgervenuerefusing
      - alert: LedgerRecovering
        expr: max(ledger_recovering) > 0
        for: 2m
        labels:
          severity: page
          owner: platform
        annotations:
          summary: The ledger is paused, waiting to read a venue's feed to its end
          runbook: docs/alerts.md#ledgerrecovering
      - alert: LedgerStandbyAsynchronous
        expr: max(ledger_standby_asynchronous) > 0
        for: 5m
        labels:
          severity: ticket
          owner: platform
        annotations:
          summary: A failover of PostgreSQL could lose commits
          runbook: docs/alerts.md#ledgerstandbyasynchronous
      - alert: LedgerDroppingMessages
        # A restart of PostgreSQL drops the messages that were under way, but only once.
        expr: sum by (topic) (rate(ledger_bus_dropped_total[2m])) > 0
        for: 5m
        labels:
          severity: page
          owner: platform
        annotations:
          summary: Something else writes to the topic {{ $labels.topic }}
          runbook: docs/alerts.md#ledgerdroppingmessages
      # A frozen account can stay so for long, and stops nobody else.
      - alert: LedgerHalted
        expr: max by (scope) (ledger_halted{scope!="account"}) > 0
        for: 5m
        labels:
          severity: ticket
          owner: order-state
        annotations:
          summary: A {{ $labels.scope }} is halted
          runbook: docs/alerts.md#ledgerhalted
      - alert: LedgerConsumerLagging
        expr: sum by (topic) (ledger_consumer_lag) > 100
        for: 2m
        labels:
          severity: ticket
          owner: platform
        annotations:
          summary: The consumers of {{ $labels.topic }} are behind
          runbook: docs/alerts.md#ledgerconsumerlagging
      - alert: LedgerPayloadConflicts
        expr: sum by (tenant) (increase(ledger_payload_conflicts_total[5m])) > 0
        labels:
          severity: ticket
          owner: order-state
        annotations:
          summary: A client of {{ $labels.tenant }} reuses ids for other content
          runbook: docs/alerts.md#ledgerpayloadconflicts
      - alert: LedgerAuditFailing
        expr: sum by (venue) (increase(ledger_audits_total{result="failed"}[5m])) > 2
        labels:
          severity: ticket
          owner: order-state
        annotations:
          summary: Audits of {{ $labels.venue }} do not finish
          runbook: docs/alerts.md#ledgerauditfailing
      - alert: LedgerSheddingOrders
        expr: sum by (tenant) (increase(ledger_requests_shed_total{code="overloaded"}[5m])) > 0
        for: 2m
        labels:
          severity: page
          owner: platform
        annotations:
          summary: Orders of {{ $labels.tenant }} are refused because the ledger or a venue is behind
          runbook: docs/alerts.md#ledgersheddingorders
      - alert: LedgerStateUnmeasured
        expr: absent(ledger_outbox_oldest_age_seconds)
        for: 2m
        labels:
          severity: page
          owner: platform
        annotations:
          summary: The age gauges are missing, so the alerts on age are blind
          runbook: docs/alerts.md#ledgerstateunmeasured
      - alert: LedgerServiceAbsent
        expr: >-
          absent(ledger_running{component="intake"})
          or absent(ledger_running{component="relay"})
          or absent(ledger_running{component="dispatcher"})
          or absent(ledger_running{component="venue-adapter"})
          or absent(ledger_running{component="reconciler"})
        for: 2m
        labels:
          severity: page
          owner: platform
        annotations:
          summary: No replica of {{ $labels.component }} is running
          runbook: docs/alerts.md#ledgerserviceabsent
