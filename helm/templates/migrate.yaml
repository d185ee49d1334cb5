{{- $it := dict "root" . "component" "migrate" "settings" (include "ledger.settings" (list . "jobs") | fromJson) }}
{{- $tenantFile := include "ledger.tenantFile" . | trim }}
{{- with $tenantFile }}
---
apiVersion: v1
kind: ConfigMap
{{ include "ledger.metadata" (dict "root" $ "component" "migrate" "beforeMigration" true) }}
data:
  tenants.toml: | {{- nindent 4 . }}
{{- end }}
---
{{- /* If it fails, Helm stops before it has touched a Deployment. It stays afterwards, for its log. */}}
{{- $hook := dict "helm.sh/hook" (include "ledger.hooks" .) "helm.sh/hook-delete-policy" "before-hook-creation" }}
apiVersion: batch/v1
kind: Job
{{ include "ledger.metadata" (dict "root" . "component" "migrate" "annotations" $hook) }}
spec:
  {{- include "ledger.job" $it | nindent 2 }}
      {{- if $tenantFile }}
      {{- /* `migrate` runs twice: the tenants need the schema, and each new venue needs topics. */}}
      initContainers:
        - name: schema
          args: [migrate]
          {{- include "ledger.container" $it | nindent 10 }}
        - name: tenants
          args: [tenant, apply, /etc/intent-ledger/tenants.toml]
          {{- include "ledger.container" $it | nindent 10 }}
      {{- end }}
      containers:
        - name: migrate
          args: [migrate]
          {{- include "ledger.container" $it | nindent 10 }}
