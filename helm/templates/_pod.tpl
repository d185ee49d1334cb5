{{/* The settings of each service, by the name that `serve` takes. */}}
{{- define "intent-ledger.services" -}}
{{- $services := dict -}}
{{- range list "intake" "relay" "dispatcher" "venueAdapter" "reconciler" "console" -}}
{{- $_ := set $services (kebabcase .) (include "intent-ledger.settings" (list $ .) | fromJson) -}}
{{- end -}}
{{- toJson $services -}}
{{- end }}

{{/* Takes a list of the root and a key of the values, and lays that key over `defaults`. */}}
{{- define "intent-ledger.settings" -}}
{{- $values := (first .).Values -}}
{{- mergeOverwrite (deepCopy $values.defaults) (get $values (last .) | default dict) | toJson -}}
{{- end }}

{{/*
What a component connects to or reads. This decides its variables, its files and its egress, so a Pod gets
no credential that it does not use.
*/}}
{{- define "intent-ledger.needs" -}}
{{- $needs := dict
  "console" (list "postgres" "tracing")
  "venue-adapter" (list "postgres" "kafka" "venues" "tracing")
  "reference-venue" (list "tracing")
  "migrate" (list "postgres" "kafka" "tenants")
  "recover" (list "postgres") -}}
{{- get $needs . | default (list "postgres" "kafka" "tracing") | toJson -}}
{{- end }}

{{/* A Pod's template, up to its containers. Takes `root`, `component`, `settings` and more `volumes`. */}}
{{- define "intent-ledger.pod" -}}
{{- $account := .root.Values.serviceAccount -}}
metadata:
  labels: {{- include "intent-ledger.labels" (dict "root" .root "component" .component "labels" .settings.podLabels) | nindent 4 }}
  {{- with .settings.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- if $account.create }}
  serviceAccountName: {{ include "intent-ledger.name" .root }}{{ if eq .component "migrate" }}-migrate{{ end }}
  {{- else }}
  serviceAccountName: {{ $account.name | default "default" | quote }}
  {{- end }}
  automountServiceAccountToken: false
  {{- /* A Service named intent-ledger-kafka or the like would add variables among our own. */}}
  enableServiceLinks: false
  securityContext: {{- toYaml .settings.podSecurityContext | nindent 4 }}
  {{- with .root.Values.imagePullSecrets }}
  imagePullSecrets: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- range $key, $value := pick .settings "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
  {{- if $value }}
  {{ $key }}: {{- toYaml $value | nindent 4 }}
  {{- end }}
  {{- end }}
  {{- $volumes := concat (.volumes | default list) .settings.extraVolumes }}
  {{- with include "intent-ledger.files" . | fromYamlArray }}
  {{- $volumes = prepend $volumes (dict "name" "files" "projected" (dict "defaultMode" 0440 "sources" .)) }}
  {{- end }}
  {{- with $volumes }}
  volumes: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{/* What all containers share. Takes `root`, `component`, `settings`, and more `env` and `mounts`. */}}
{{- define "intent-ledger.container" -}}
{{- with .root.Values.image -}}
image: {{ print .repository (empty .digest | ternary (print ":" (.tag | default $.root.Chart.AppVersion)) (print "@" .digest)) | quote }}
imagePullPolicy: {{ .pullPolicy }}
{{- end }}
securityContext: {{- toYaml .settings.securityContext | nindent 2 }}
resources: {{- toYaml .settings.resources | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
env: {{- concat (include "intent-ledger.env" . | fromYamlArray) (.env | default list) .settings.extraEnv | toYaml | nindent 2 }}
{{- $mounts := concat (.mounts | default list) .settings.extraVolumeMounts }}
{{- if include "intent-ledger.files" . | fromYamlArray }}
{{- $mounts = prepend $mounts (dict "name" "files" "mountPath" "/etc/intent-ledger" "readOnly" true) }}
{{- end }}
{{- with $mounts }}
volumeMounts: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* Takes `settings`, the `port`'s name and the path that says `ready`. */}}
{{- define "intent-ledger.probes" -}}
{{- range $probe, $path := dict "startupProbe" "/healthz" "livenessProbe" "/healthz" "readinessProbe" .ready }}
{{ $probe }}:
  httpGet: {path: {{ $path }}, port: {{ $.port }}}
  {{- with get $.settings $probe }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}
{{- end }}

{{/* A Job's spec, up to its containers. Takes `root`, `component` and `settings`. */}}
{{- define "intent-ledger.job" -}}
{{ pick .settings "backoffLimit" "activeDeadlineSeconds" "ttlSecondsAfterFinished" | toYaml }}
template:
  {{- include "intent-ledger.pod" . | nindent 2 }}
    restartPolicy: Never
{{- end }}
