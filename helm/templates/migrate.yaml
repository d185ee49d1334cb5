{{- $it := dict "root" . "component" "migrate" "settings" (include "intent-ledger.settings" (list . "jobs") | fromJson) }}
{{- $tenantFile := include "intent-ledger.tenantFile" . | trim }}
{{- with $tenantFile }}
---
apiVersion: v1
kind: ConfigMap
{{ include "intent-ledger.metadata" (dict "root" $ "component" "migrate" "beforeMigration" true) }}
data:
  tenants.toml: | {{- nindent 4 . }}
{{- end }}
---
{{- /* If it fails, Helm stops before it has touched a Deployment. It stays afterwards, for its log. */}}
{{- $hook := dict "helm.sh/hook" (include "intent-ledger.hooks" .) "helm.sh/hook-delete-policy" "before-hook-creation" }}
apiVersion: batch/v1
kind: Job
{{ include "intent-ledger.metadata" (dict "root" . "component" "migrate" "annotations" $hook) }}
spec:
  {{- include "intent-ledger.job" $it | nindent 2 }}
      {{- if $tenantFile }}
      {{- /* `migrate` runs twice: the tenants need the schema, and each new venue needs topics. */}}
      initContainers:
        - name: schema
          args: [migrate]
          {{- include "intent-ledger.container" $it | nindent 10 }}
        - name: tenants
          args: [tenant, apply, /etc/intent-ledger/tenants.toml{{ if .Values.voidGateResults }}, --void-gate-results{{ end }}]
          {{- include "intent-ledger.container" $it | nindent 10 }}
      {{- end }}
      containers:
        - name: migrate
          args: [migrate]
          {{- include "intent-ledger.container" $it | nindent 10 }}
