{{/* At most 36 characters, which leaves room for a suffix in a StatefulSet's or CronJob's 52. */}}
{{- define "intent-ledger.name" -}}
{{- $usual := contains "intent-ledger" .Release.Name | ternary .Release.Name (print .Release.Name "-intent-ledger") -}}
{{- $name := .Values.fullnameOverride | default $usual | replace "." "-" -}}
{{- if gt (len $name) 36 -}}
{{ trunc 29 $name }}-{{ sha256sum $name | trunc 6 }}
{{- else -}}
{{ $name }}
{{- end -}}
{{- end }}

{{/* This and the next two take `root` and `component`. */}}
{{- define "intent-ledger.selector" -}}
app.kubernetes.io/name: intent-ledger
app.kubernetes.io/instance: {{ quote .root.Release.Name }}
{{- with .component }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{/* Also takes more `labels`, which cannot replace the chart's own. */}}
{{- define "intent-ledger.labels" -}}
{{- $own := include "intent-ledger.selector" . | fromYaml -}}
{{- $_ := set $own "app.kubernetes.io/version" .root.Chart.AppVersion -}}
{{- $_ = set $own "app.kubernetes.io/managed-by" .root.Release.Service -}}
{{- $_ = set $own "helm.sh/chart" (print .root.Chart.Name "-" .root.Chart.Version | replace "+" "_") -}}
{{- merge $own (.labels | default dict) .root.Values.commonLabels | toYaml -}}
{{- end }}

{{/*
Also takes `labels`, `annotations` and `beforeMigration`. The last is for what the migration needs: that Job
runs before the release's own objects exist or change, so these are hooks too.
*/}}
{{- define "intent-ledger.metadata" -}}
{{- $annotations := deepCopy (.annotations | default dict) -}}
{{- if .beforeMigration -}}
{{- $_ := set $annotations "helm.sh/hook" (include "intent-ledger.hooks" .) -}}
{{- $_ = set $annotations "helm.sh/hook-weight" "-1" -}}
{{- $_ = set $annotations "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" -}}
{{- end -}}
metadata:
  name: {{ include "intent-ledger.name" .root }}{{ with .component }}-{{ . }}{{ end }}
  namespace: {{ quote .root.Release.Namespace }}
  labels: {{- include "intent-ledger.labels" . | nindent 4 }}
  {{- with $annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- define "intent-ledger.hooks" -}}
pre-install,pre-upgrade,pre-rollback
{{- end }}
