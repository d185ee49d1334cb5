# Only postgres.urlSecret.name and kafka.brokers are required. docs/deployment.md is the guide.
# The chart creates no Secret: each one named here must exist before the install.

image:
  repository: intent-ledger
  # By default, the chart's appVersion.
  tag: ""
  # sha256:…, which wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
# Such as [{name: registry}].
imagePullSecrets: []

# What the name of every object begins with. By default, RELEASE-intent-ledger.
fullnameOverride: ""
# On every object and Pod.
commonLabels: {}

# No service calls the Kubernetes API, so the account has no role and its token is not mounted.
serviceAccount:
  create: true
  # With `create: false`, an existing account.
  name: ""
  annotations: {}

postgres:
  # Holds postgres://USER:PASSWORD@HOST:PORT/DATABASE.
  urlSecret: {name: "", key: url}
  # The one PEM certificate that vouches for the server. With it, sslmode is verify-full unless the URL sets it.
  caSecret: {name: "", key: ca.crt}

kafka:
  # Each as HOST:PORT.
  brokers: []
  # Put before the name of every topic and consumer group.
  topicPrefix: ""
  # These two apply when a topic is created. A replication factor of 0 means 3, or the broker's default if there are
  # fewer brokers.
  partitions: 1
  replicationFactor: 0
  tls:
    # Either Secret below implies it.
    enabled: false
    # PEM certificates that vouch for the brokers. By default, the image's.
    caSecret: {name: "", key: ca.crt}
    clientSecret: {name: "", certKey: tls.crt, keyKey: tls.key}
  sasl:
    # scram-sha-512, scram-sha-256, or plain over TLS.
    mechanism: scram-sha-512
    secret: {name: "", usernameKey: username, passwordKey: password}

# `venues` and `tenants` take the keys of a tenant file (docs/tenants.md), with decimals in quotes.
# A venue can also take `token_secret`, which only the venue adapter mounts.
# Each upgrade applies them again, so leave out the tenants that you manage through the operator API.
venues: {}
#  main:
#    url: https://engine.example.com
#    token_secret: {name: main-venue, key: token}
tenants: {}
#  acme:
#    id_scope: account
#    allowed_origins: [https://app.example.com]
#    max_open_orders: 200
#    markets:
#      BTC-USD: {venue: main, tick: "0.01", lot: "0.00000001", fee_allowance: "0.001", max_notional: "1000000"}
#      "BRK B": {venue: main, symbol: BRK.B, base: BRK B, quote: USD, tick: "0.01", lot: "1", fee_allowance: "0"}
# Apply a change of a venue's `url`, or of a market's venue, although the markets lose their gate results.
voidGateResults: false

# A PEM bundle of further authorities to trust, for venues, PostgreSQL, and Kafka if it has no caSecret.
caBundleSecret: {name: "", key: ca.crt}

# Use "[::]" in an IPv6 cluster.
listenAddress: 0.0.0.0

log:
  # A RUST_LOG filter.
  level: info
  # json or text.
  format: json

tracing:
  # An OTLP/HTTP collector, such as http://collector:4318. Without one, nothing is exported.
  endpoint: ""
  # The share of requests that are traced.
  sampleRatio: 0.01
  # Holds NAME=VALUE pairs, with commas between.
  headersSecret: {name: "", key: headers}

# For every service. Each key can be set again under a service: maps are merged, and lists replaced.
defaults:
  replicas: 2
  # One is fastest unless a replica has several cores to itself.
  threads: 1
  # Serves /healthz, /readyz and /metrics.
  opsPort: 9090
  # No CPU limit, because throttling would hold up every order in a batch.
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 512Mi}
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 6
    # Of the CPU request.
    targetCPUUtilizationPercentage: 70
    behavior: {}
  podDisruptionBudget:
    enabled: true
    maxUnavailable: 1
  rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  # A new Pod must stay ready this long before an old one is stopped.
  minReadySeconds: 5
  # Liveness ignores PostgreSQL and Kafka, so an outage of either restarts nothing.
  startupProbe: {periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 30}
  livenessProbe: {periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 3}
  readinessProbe: {periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 3}
  # The wait before SIGTERM, while load balancers stop sending. It counts towards the grace period.
  preStopSeconds: 0
  # Keep it above the longest answer_timeout, so that sends under way get their answers.
  terminationGracePeriodSeconds: 45
  # One with no labelSelector selects the service's own Pods.
  topologySpreadConstraints:
    - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
    - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
  # The Jobs and the reference venue also take the keys from here on.
  podSecurityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    fsGroup: 65532
    seccompProfile: {type: RuntimeDefault}
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
  podLabels: {}
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []

# The client API.
intake:
  port: 8080
  preStopSeconds: 10
  resources:
    requests: {cpu: 500m, memory: 256Mi}
    limits: {memory: 1Gi}
  service:
    type: ClusterIP
    port: 80
    annotations: {}
    loadBalancerSourceRanges: []
  ingress:
    enabled: false
    className: ""
    annotations: {}
    hosts: []
    # A kubernetes.io/tls Secret for the hosts.
    tlsSecretName: ""

relay: {}

# Dispatchers and reconcilers beyond kafka.partitions stand by. Each venue is served by one adapter at a time.
dispatcher: {}
venueAdapter: {}
reconciler: {}

# The operators' pages and API. Its gauges feed most of the alerts.
console:
  port: 8081
  preStopSeconds: 10
  # Where it links a trace to, such as https://jaeger.example.com/trace/{trace_id}.
  traceUrl: ""
  service:
    type: ClusterIP
    port: 80
    annotations: {}
    loadBalancerSourceRanges: []
  # Signing in needs HTTPS.
  ingress:
    enabled: false
    className: ""
    annotations: {}
    hosts: []
    tlsSecretName: ""

# The Job that migrates, applies the tenants and creates the topics, and the Job that runs `recover`.
jobs:
  backoffLimit: 3
  # Helm's --timeout, five minutes by default, must be longer.
  activeDeadlineSeconds: 240
  # How long a finished Job and its log are kept.
  ttlSecondsAfterFinished: 86400

# A matching engine for trials. It trades no real money.
referenceVenue:
  enabled: false
  # It is added to `venues` under this name.
  name: sandbox
  port: 9000
  # Quotes BTC-USD and ETH-USD at fixed prices.
  house: true
  # Serves /control, which injects faults.
  control: false
  feeRate: "0"
  # Without a token, it accepts every caller.
  tokenSecret: {name: "", key: token}
  persistence:
    # Without it, a new Pod has a new journal, and the ledger halts the venue.
    enabled: true
    size: 1Gi
    storageClassName: ""

# Refuses all traffic to and from the Pods but DNS and what is listed here.
networkPolicy:
  enabled: false
  # Lists of NetworkPolicy peers. An empty list admits nobody.
  from:
    clients: []
    operators: []
    monitoring: []
  # Lists of NetworkPolicy egress rules. Each service gets only those that it needs.
  egress:
    postgres: []
    kafka: []
    venues: []
    tracing: []

monitoring:
  # These two need the Prometheus Operator. `labels` are those that your Prometheus selects by.
  serviceMonitor:
    enabled: false
    labels: {}
    interval: 15s
  prometheusRule:
    enabled: false
    labels: {}
    # Added to every alert.
    alertLabels: {}
    # The names of alerts to leave out.
    disabled: []
  # A ConfigMap for Grafana's sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}
    annotations: {}
