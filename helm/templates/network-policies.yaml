{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $services := include "intent-ledger.services" . | fromJson }}
{{- $callers := dict "intake" $policy.from.clients "console" $policy.from.operators }}
{{- $egress := deepCopy $policy.egress }}
{{- if and .Values.venues (not $egress.venues) (not .Values.referenceVenue.enabled) }}
{{- fail "networkPolicy.egress.venues is empty, so no order could reach a venue" }}
{{- end }}
{{- if and .Values.tracing.endpoint (not $egress.tracing) }}
{{- fail "networkPolicy.egress.tracing is empty, so no span could reach tracing.endpoint" }}
{{- end }}
{{- $components := concat (keys $services | sortAlpha) (list "migrate" "recover") }}
{{- if .Values.referenceVenue.enabled }}
{{- $components = append $components "reference-venue" }}
{{- $pods := dict }}
{{- range list "venue-adapter" "reference-venue" }}
{{- $selector := include "intent-ledger.selector" (dict "root" $ "component" .) | fromYaml }}
{{- $_ := set $pods . (list (dict "podSelector" (dict "matchLabels" $selector))) }}
{{- end }}
{{- $_ := set $callers "reference-venue" (concat (get $pods "venue-adapter") $policy.from.operators) }}
{{- $_ = set $egress "venues" (append $egress.venues (dict "to" (get $pods "reference-venue"))) }}
{{- end }}

{{- range $component := $components }}
{{- $it := dict "root" $ "component" $component "beforeMigration" (eq $component "migrate") }}
{{- /* A rule with no peers would admit everybody, so it is left out. */}}
{{- $in := list }}
{{- with get $callers $component }}
{{- $in = append $in (dict "from" . "ports" (list (dict "port" "http"))) }}
{{- end }}
{{- if and (hasKey $services $component) $policy.from.monitoring }}
{{- $in = append $in (dict "from" $policy.from.monitoring "ports" (list (dict "port" "ops"))) }}
{{- end }}
{{- $out := list (dict "ports" (list (dict "port" 53 "protocol" "UDP") (dict "port" 53 "protocol" "TCP"))) }}
{{- range include "intent-ledger.needs" $component | fromJsonArray }}
{{- $out = concat $out (get $egress . | default list) }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "intent-ledger.metadata" $it }}
spec:
  podSelector:
    matchLabels: {{- include "intent-ledger.selector" $it | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- with $in }}
  ingress: {{- toYaml . | nindent 4 }}
  {{- end }}
  egress: {{- toYaml $out | nindent 4 }}
{{- end }}
{{- end }}
