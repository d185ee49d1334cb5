{{- if .Values.referenceVenue.enabled }}
{{- with include "intent-ledger.settings" (list . "referenceVenue") | fromJson }}
{{- $it := dict "root" $ "component" "reference-venue" "settings" . }}
{{- $_ := set $it "mounts" (list (dict "name" "journal" "mountPath" "/var/lib/intent-ledger")) }}
{{- if not .persistence.enabled }}
{{- $_ := set $it "volumes" (list (dict "name" "journal" "emptyDir" (dict "sizeLimit" .persistence.size))) }}
{{- end }}
{{- if .tokenSecret.name }}
{{- $_ := set $it "env" (list (dict "name" "INTENT_LEDGER_VENUE_TOKENS" "valueFrom" (dict "secretKeyRef" .tokenSecret))) }}
{{- end }}
apiVersion: v1
kind: Service
{{ include "intent-ledger.metadata" $it }}
spec:
  selector: {{- include "intent-ledger.selector" $it | nindent 4 }}
  ports:
    - {name: http, port: {{ int .port }}, targetPort: http}
---
apiVersion: apps/v1
kind: StatefulSet
{{ include "intent-ledger.metadata" $it }}
spec:
  replicas: 1
  serviceName: {{ include "intent-ledger.name" $ }}-reference-venue
  selector:
    matchLabels: {{- include "intent-ledger.selector" $it | nindent 6 }}
  template:
    {{- include "intent-ledger.pod" $it | nindent 4 }}
      containers:
        - name: reference-venue
          args:
            - serve
            - reference-venue
            - "--listen={{ $.Values.listenAddress }}:{{ int .port }}"
            - --log-format={{ $.Values.log.format }}
            - --data-dir=/var/lib/intent-ledger/venue
            - --fee-rate={{ .feeRate }}
            {{- if .house }}
            - --house
            {{- end }}
            {{- if .control }}
            - --control
            {{- end }}
          ports:
            - {name: http, containerPort: {{ int .port }}}
          {{- include "intent-ledger.container" $it | nindent 10 }}
          {{- include "intent-ledger.probes" (dict "settings" . "port" "http" "ready" "/healthz") | trim | nindent 10 }}
  {{- if .persistence.enabled }}
  volumeClaimTemplates:
    - metadata: {name: journal}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .persistence.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .persistence.size }}}
  {{- end }}
{{- end }}
{{- end }}
