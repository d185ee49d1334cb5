{{- range $component, $settings := include "intent-ledger.services" . | fromJson }}
{{- if .podDisruptionBudget.enabled }}
{{- $it := dict "root" $ "component" $component }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "intent-ledger.metadata" $it }}
spec:
  maxUnavailable: {{ toJson .podDisruptionBudget.maxUnavailable }}
  {{- /* No Pod is ready while PostgreSQL is down, and that must not block a drain. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "intent-ledger.selector" $it | nindent 6 }}
{{- end }}
{{- end }}
