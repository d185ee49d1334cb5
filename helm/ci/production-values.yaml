# Encrypted connections, a real venue, and every optional object.
image:
  repository: registry.example.com/intent-ledger
imagePullSecrets: [{name: registry}]
commonLabels: {team: trading}

postgres:
  urlSecret: {name: ledger-postgres}
  caSecret: {name: ledger-postgres}
kafka:
  brokers: [kafka-0.example.com:9093, kafka-1.example.com:9093, kafka-2.example.com:9093]
  topicPrefix: ledger.
  partitions: 2
  replicationFactor: 3
  tls:
    caSecret: {name: kafka-ca}
    clientSecret: {name: ledger-kafka-client}
  sasl:
    secret: {name: ledger-kafka}

venues:
  main:
    url: https://engine.example.com
    test_url: https://engine.test.example.com
    token_secret: {name: main-venue, key: token}
    answer_timeout: 3s
caBundleSecret: {name: private-authorities}
tenants:
  acme:
    max_unknown: 200
    max_open_orders: 500
    orders_per_second_per_account: 100
    id_scope: account
    allowed_origins: ["https://app.example.com", "https://app.example.com:8443"]
    data_owner: Compliance
    on_call_owner: Trading operations
    order_state_owner: Order gateway team
    retention: {audit_detail: 7y, personal_data: 90d}
    markets:
      BTC-USD: {venue: main, tick: "0.01", lot: "0.00000001", fee_allowance: "0.001"}
      BTC-PERP:
        venue: main
        symbol: BTCUSDT
        base: BTC
        quote: USDT
        settlement: external
        multiplier: "0.001"
        tick: "0.1"
        lot: "1"
        fee_allowance: "0"
        min_notional: "10"
        max_notional: "1000000"
        max_quantity: "10000"
        price_band: "0.1"

tracing:
  endpoint: http://collector.monitoring:4318
  headersSecret: {name: ledger-tracing}

intake:
  autoscaling: {enabled: true, minReplicas: 3, maxReplicas: 9}
  ingress: {enabled: true, className: public, hosts: [orders.example.com], tlsSecretName: orders-tls}
console:
  traceUrl: https://jaeger.example.com/trace/{trace_id}
  ingress: {enabled: true, className: internal, hosts: [ledger.example.com], tlsSecretName: ledger-tls}

networkPolicy:
  enabled: true
  from:
    clients:
      - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress-public}}
    operators:
      - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress-internal}}
    monitoring:
      - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
  egress:
    postgres:
      - {to: [{ipBlock: {cidr: 10.1.0.0/24}}], ports: [{port: 5432}]}
    kafka:
      - {to: [{ipBlock: {cidr: 10.2.0.0/24}}], ports: [{port: 9093}]}
    venues:
      - {to: [{ipBlock: {cidr: 10.3.0.0/24}}], ports: [{port: 443}]}
    tracing:
      - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
        ports: [{port: 4318}]

monitoring:
  serviceMonitor: {enabled: true, labels: {release: prometheus}}
  prometheusRule: {enabled: true, labels: {release: prometheus}}
  dashboard: {enabled: true}
