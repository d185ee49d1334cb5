{{/* `venues`, with the reference venue if it runs. */}}
{{- define "intent-ledger.venues" -}}
{{- $venues := deepCopy .Values.venues -}}
{{- with .Values.referenceVenue -}}
{{- if .enabled -}}
{{- $url := printf "http://%s-reference-venue:%d" (include "intent-ledger.name" $) (int .port) -}}
{{- $venue := dict "url" $url "test_url" $url "allow_plain_http" true -}}
{{- if .tokenSecret.name }}{{ $_ := set $venue "token_secret" .tokenSecret }}{{ end -}}
{{- $venues = merge $venues (dict .name $venue) -}}
{{- end -}}
{{- end -}}
{{- toJson $venues -}}
{{- end }}

{{/* Empty if the values declare nothing. */}}
{{- define "intent-ledger.tenantFile" -}}
{{- range $name, $venue := include "intent-ledger.venues" . | fromJson }}
{{- $_ := required (printf "venues.%s.url is required" $name) $venue.url }}
{{- if $venue.token_secret }}{{ $_ := set $venue "token_file" (print "/etc/intent-ledger/venues/" $name) }}{{ end }}
{{- include "intent-ledger.table" (list (list "venues" $name) (omit $venue "token_secret")) }}
{{- end }}
{{- range $name, $tenant := .Values.tenants }}
{{- include "intent-ledger.table" (list (list "tenants" $name) (omit $tenant "retention" "markets")) }}
{{- with $tenant.retention }}{{ include "intent-ledger.table" (list (list "tenants" $name "retention") .) }}{{ end }}
{{- range $instrument, $market := $tenant.markets }}
{{- /* `tenant apply` refuses this too, but only after the migration, which may have stopped the old replicas. */}}
{{- $venue := get $.Values.venues $market.venue | default dict }}
{{- $isPlain := and (regexMatch `^(http|fix)://` ($venue.url | default "")) (not (regexMatch `^[a-z]+://(localhost|127\.|\[::1\])` $venue.url)) }}
{{- if and $isPlain (not $tenant.sandbox) (not $venue.allow_plain_http) }}
{{- fail (printf "venues.%s.url is plain http:// or fix://, and %s is no sandbox: use https:// or fixs://, or set venues.%s.allow_plain_http" $market.venue $name $market.venue) }}
{{- end }}
{{- include "intent-ledger.table" (list (list "tenants" $name "markets" $instrument) $market) }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes a list of a path and its entries. A JSON scalar or list of them is valid TOML, and toToml would write 5 as 5.0. */}}
{{- define "intent-ledger.table" -}}
[{{ range $depth, $key := first . }}{{ if $depth }}.{{ end }}{{ toJson $key }}{{ end }}]
{{ range $key, $value := last . -}}
{{ if not (kindIs "map" $value) }}{{ $key }} = {{ toJson $value }}
{{ end }}{{ end }}
{{ range $key, $value := last . -}}
{{ if kindIs "map" $value }}{{ include "intent-ledger.table" (list (append (first $) $key) $value) }}{{ end }}
{{- end -}}
{{ end }}
