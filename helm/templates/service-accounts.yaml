{{- if .Values.serviceAccount.create }}
{{- range $component := list "" "migrate" }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "intent-ledger.metadata" (dict "root" $ "component" $component "annotations" $.Values.serviceAccount.annotations "beforeMigration" (eq $component "migrate")) }}
automountServiceAccountToken: false
{{- end }}
{{- end }}
