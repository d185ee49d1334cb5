{{- range $component, $settings := include "intent-ledger.services" . | fromJson }}
{{- $it := dict "root" $ "component" $component "settings" $settings }}
{{- $selector := include "intent-ledger.selector" $it | fromYaml }}
{{- if ge (int .preStopSeconds) (int .terminationGracePeriodSeconds) }}
{{- fail (printf "%s: terminationGracePeriodSeconds must be more than preStopSeconds" $component) }}
{{- end }}
{{- if eq (int .port) (int .opsPort) }}
{{- fail (printf "%s: port and opsPort must differ" $component) }}
{{- end }}
{{- $env := list }}
{{- with .traceUrl }}{{ $env = list (dict "name" "INTENT_LEDGER_TRACE_URL" "value" .) }}{{ end }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "intent-ledger.metadata" $it }}
spec:
  {{- if not .autoscaling.enabled }}
  replicas: {{ int .replicas }}
  {{- end }}
  minReadySeconds: {{ int .minReadySeconds }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {{ toJson .rollingUpdate }}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    {{- include "intent-ledger.pod" $it | nindent 4 }}
      terminationGracePeriodSeconds: {{ int .terminationGracePeriodSeconds }}
      {{- with .topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range . }}
        {{- $own := dict "labelSelector" (dict "matchLabels" $selector) "matchLabelKeys" (list "pod-template-hash") }}
        - {{- hasKey . "labelSelector" | ternary . (merge $own .) | toYaml | nindent 10 }}
        {{- end }}
      {{- end }}
      containers:
        - name: {{ $component }}
          args:
            - serve
            - {{ $component }}
            - --log-format={{ $.Values.log.format }}
            - --threads={{ int .threads }}
            - "--ops-listen={{ $.Values.listenAddress }}:{{ int .opsPort }}"
            {{- with .port }}
            - "--listen={{ $.Values.listenAddress }}:{{ int . }}"
            {{- end }}
          ports:
            - {name: ops, containerPort: {{ int .opsPort }}}
            {{- with .port }}
            - {name: http, containerPort: {{ int . }}}
            {{- end }}
          {{- include "intent-ledger.container" (set $it "env" $env) | nindent 10 }}
          {{- include "intent-ledger.probes" (dict "settings" . "port" "ops" "ready" "/readyz") | trim | nindent 10 }}
          {{- with .preStopSeconds }}
          lifecycle:
            preStop:
              sleep: {seconds: {{ int . }}}
          {{- end }}
{{- end }}
