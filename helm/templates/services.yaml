{{- range $component := list "intake" "console" }}
{{- with (get $.Values $component).service }}
{{- $it := dict "root" $ "component" $component "annotations" .annotations }}
---
apiVersion: v1
kind: Service
{{ include "intent-ledger.metadata" $it }}
spec:
  type: {{ .type }}
  {{- with .loadBalancerSourceRanges }}
  loadBalancerSourceRanges: {{ toJson . }}
  {{- end }}
  selector: {{- include "intent-ledger.selector" $it | nindent 4 }}
  ports:
    - {name: http, port: {{ int .port }}, targetPort: http, appProtocol: http}
{{- end }}
{{- end }}
