{{/* A component's variables. Takes `root` and `component`. */}}
{{- define "intent-ledger.env" -}}
{{- $needs := include "intent-ledger.needs" .component | fromJsonArray -}}
{{- with .root.Values }}
- {name: RUST_LOG, value: {{ quote .log.level }}}
{{- if has "postgres" $needs }}{{ include "intent-ledger.env.postgres" .postgres }}{{ end }}
{{- if has "kafka" $needs }}{{ include "intent-ledger.env.kafka" .kafka }}{{ end }}
{{- if and (has "tracing" $needs) .tracing.endpoint }}{{ include "intent-ledger.env.tracing" .tracing }}{{ end }}
{{- if .caBundleSecret.name }}
- {name: SSL_CERT_FILE, value: /etc/intent-ledger/ca-bundle.crt}
{{- end }}
{{- end }}
{{- end }}

{{- define "intent-ledger.env.postgres" }}
{{- $_ := required "postgres.urlSecret.name is required: the Secret that holds the database's URL" .urlSecret.name }}
- {name: INTENT_LEDGER_DATABASE_URL, valueFrom: {secretKeyRef: {{ toJson .urlSecret }}}}
{{- if .caSecret.name }}
- {name: PGSSLMODE, value: verify-full}
- {name: PGSSLROOTCERT, value: /etc/intent-ledger/postgres/ca.crt}
{{- end }}
{{- end }}

{{- define "intent-ledger.env.kafka" }}
- {name: INTENT_LEDGER_KAFKA, value: {{ join "," .brokers | required "kafka.brokers is required: a list of HOST:PORT" | quote }}}
- {name: INTENT_LEDGER_PARTITIONS, value: {{ quote .partitions }}}
{{- with .topicPrefix }}
- {name: INTENT_LEDGER_TOPIC_PREFIX, value: {{ quote . }}}
{{- end }}
{{- with .replicationFactor }}
- {name: INTENT_LEDGER_REPLICATION_FACTOR, value: {{ quote . }}}
{{- end }}
{{- if or .tls.enabled .tls.caSecret.name .tls.clientSecret.name }}
- {name: INTENT_LEDGER_KAFKA_TLS, value: "true"}
{{- else if eq .sasl.mechanism "plain" }}
{{- fail "kafka.sasl.mechanism plain sends the password as it is, so it needs kafka.tls.enabled" }}
{{- end }}
{{- if .tls.caSecret.name }}
- {name: INTENT_LEDGER_KAFKA_CA_FILE, value: /etc/intent-ledger/kafka/ca.crt}
{{- end }}
{{- if .tls.clientSecret.name }}
- {name: INTENT_LEDGER_KAFKA_CERT_FILE, value: /etc/intent-ledger/kafka/tls.crt}
- {name: INTENT_LEDGER_KAFKA_KEY_FILE, value: /etc/intent-ledger/kafka/tls.key}
{{- end }}
{{- if .sasl.secret.name }}
- {name: INTENT_LEDGER_KAFKA_SASL_MECHANISM, value: {{ .sasl.mechanism }}}
{{- with .sasl.secret }}
- {name: INTENT_LEDGER_KAFKA_USERNAME, valueFrom: {secretKeyRef: {name: {{ quote .name }}, key: {{ quote .usernameKey }}}}}
- {name: INTENT_LEDGER_KAFKA_PASSWORD, valueFrom: {secretKeyRef: {name: {{ quote .name }}, key: {{ quote .passwordKey }}}}}
{{- end }}
{{- end }}
{{- end }}

{{- define "intent-ledger.env.tracing" }}
- {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
- {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
- {name: OTEL_RESOURCE_ATTRIBUTES, value: "k8s.namespace.name=$(POD_NAMESPACE),k8s.pod.name=$(POD_NAME)"}
- {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote .endpoint }}}
- {name: OTEL_TRACES_SAMPLER, value: parentbased_traceidratio}
- {name: OTEL_TRACES_SAMPLER_ARG, value: {{ quote .sampleRatio }}}
{{- if .headersSecret.name }}
- {name: OTEL_EXPORTER_OTLP_HEADERS, valueFrom: {secretKeyRef: {{ toJson .headersSecret }}}}
{{- end }}
{{- end }}

{{/* The sources of a component's /etc/intent-ledger. Takes `root` and `component`. */}}
{{- define "intent-ledger.files" -}}
{{- $needs := include "intent-ledger.needs" .component | fromJsonArray -}}
{{- $values := .root.Values -}}
{{- $files := dict "ca-bundle.crt" $values.caBundleSecret -}}
{{- if has "postgres" $needs }}
{{- $_ := set $files "postgres/ca.crt" $values.postgres.caSecret }}
{{- end }}
{{- if has "kafka" $needs }}
{{- $client := $values.kafka.tls.clientSecret }}
{{- $_ := set $files "kafka/ca.crt" $values.kafka.tls.caSecret }}
{{- $_ = set $files "kafka/tls.crt" (dict "name" $client.name "key" $client.certKey) }}
{{- $_ = set $files "kafka/tls.key" (dict "name" $client.name "key" $client.keyKey) }}
{{- end }}
{{- if has "venues" $needs }}
{{- range $name, $venue := include "intent-ledger.venues" .root | fromJson }}
{{- $_ := set $files (print "venues/" $name) ($venue.token_secret | default dict) }}
{{- end }}
{{- end }}
{{- range $path, $secret := $files }}
{{- if $secret.name }}
- secret: {name: {{ quote $secret.name }}, items: [{key: {{ quote $secret.key }}, path: {{ $path }}}]}
{{- end }}
{{- end }}
{{- if and (has "tenants" $needs) (include "intent-ledger.tenantFile" .root) }}
- configMap: {name: {{ include "intent-ledger.name" .root }}-migrate}
{{- end }}
{{- end }}
