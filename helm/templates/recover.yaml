{{- /* Never runs by itself. After a restore, `kubectl create job --from` starts it with the release's settings. */}}
{{- $it := dict "root" . "component" "recover" "settings" (include "intent-ledger.settings" (list . "jobs") | fromJson) }}
apiVersion: batch/v1
kind: CronJob
{{ include "intent-ledger.metadata" $it }}
spec:
  suspend: true
  # 31 February, in case it is resumed by mistake.
  schedule: "0 0 31 2 *"
  jobTemplate:
    spec:
      {{- include "intent-ledger.job" $it | nindent 6 }}
          {{- /* The backup may be from before an upgrade. */}}
          initContainers:
            - name: schema
              args: [migrate]
              {{- include "intent-ledger.container" $it | nindent 14 }}
          containers:
            - name: recover
              args: [recover, --no-wait, --reason=restored a backup]
              {{- include "intent-ledger.container" $it | nindent 14 }}
