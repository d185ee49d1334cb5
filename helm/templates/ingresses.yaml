{{- range $component := list "intake" "console" }}
{{- with (get $.Values $component).ingress }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "intent-ledger.metadata" (dict "root" $ "component" $component "annotations" .annotations) }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecretName }}
  tls:
    - {secretName: {{ quote .tlsSecretName }}, hosts: {{ toJson .hosts }}}
  {{- end }}
  rules:
    {{- range .hosts }}
    - host: {{ quote . }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "intent-ledger.name" $ }}-{{ $component }}
                port: {name: http}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
