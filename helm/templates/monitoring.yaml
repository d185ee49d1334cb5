{{- /*
Takes a list of the root and a query, and narrows the query to the series of the ServiceMonitor below.
Otherwise a second ledger on the same Prometheus would hide this one's absence.
*/}}
{{- define "intent-ledger.scoped" -}}
{{- $root := first . -}}
{{- $scope := printf "namespace=%q,job=%q" $root.Release.Namespace (include "intent-ledger.name" $root) -}}
{{- regexReplaceAll `\bledger_\w+` (last .) (printf "${0}{%s}" $scope) | replace "}{" "," -}}
{{- end }}

{{- $name := include "intent-ledger.name" . }}
{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
{{- $it := dict "root" $ "component" "metrics" }}
---
apiVersion: v1
kind: Service
{{ include "intent-ledger.metadata" $it }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "intent-ledger.selector" (dict "root" $) | nindent 4 }}
  ports:
    - {name: ops, port: {{ int $.Values.defaults.opsPort }}, targetPort: ops}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "intent-ledger.metadata" (dict "root" $ "labels" .labels) }}
spec:
  selector:
    matchLabels: {{- include "intent-ledger.selector" $it | nindent 6 }}
  endpoints:
    - port: ops
      path: /metrics
      interval: {{ .interval }}
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ quote $name }}}
{{- end }}
{{- end }}

{{- with .Values.monitoring.prometheusRule }}
{{- if .enabled }}
{{- $settings := . }}
{{- $group := first ($.Files.Get "files/alerts.yaml" | fromYaml).groups }}
{{- $rules := list }}
{{- $unknown := .disabled }}
{{- range $group.rules }}
{{- $unknown = without $unknown .alert }}
{{- if not (has .alert $settings.disabled) }}
{{- $_ := set . "expr" (include "intent-ledger.scoped" (list $ .expr)) }}
{{- $_ = mergeOverwrite .labels (dict "namespace" $.Release.Namespace "job" $name) $settings.alertLabels }}
{{- $rules = append $rules . }}
{{- end }}
{{- end }}
{{- with $unknown }}
{{- fail (printf "monitoring.prometheusRule.disabled: no alert is named %s" (first .)) }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "intent-ledger.metadata" (dict "root" $ "labels" .labels) }}
spec:
  groups: {{- list (set $group "rules" $rules) | toYaml | nindent 4 }}
{{- end }}
{{- end }}

{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
{{- $dashboard := $.Files.Get "files/dashboard.json" | fromJson }}
{{- $place := print $.Release.Namespace "/" $.Release.Name }}
{{- $uid := print $dashboard.uid "-" (sha256sum $place | trunc 8) }}
{{- $_ := mergeOverwrite $dashboard (dict "uid" $uid "title" (printf "%s (%s)" $dashboard.title $place)) }}
{{- range $dashboard.panels }}
{{- range .targets }}
{{- $_ := set . "expr" (include "intent-ledger.scoped" (list $ .expr)) }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
{{ include "intent-ledger.metadata" (dict "root" $ "component" "dashboard" "labels" .labels "annotations" .annotations) }}
data:
  {{ $uid }}.json: | {{- toJson $dashboard | nindent 4 }}
{{- end }}
{{- end }}
