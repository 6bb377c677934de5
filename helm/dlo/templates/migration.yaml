{{- if .Values.migrateOnUpgrade }}
# On a first install the servers migrate by themselves, taking turns.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "dlo.name" . }}-migrate
  labels: {{- include "dlo.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  template:
    metadata:
      labels: {{- include "dlo.labels" . | nindent 8 }}
      annotations: {{- toYaml .Values.migrationPodAnnotations | nindent 8 }}
    spec:
      {{- include "dlo.pod" . | nindent 6 }}
      restartPolicy: Never
      containers:
        - {{- include "dlo.container" . | nindent 10 }}
          args: [migrate, --config, /etc/dlo/config/dlo.yaml]
          resources: {{- toYaml .Values.resources | nindent 12 }}
      {{- include "dlo.volumes" (list . (printf "%s-migrate" (include "dlo.name" .))) | nindent 6 }}
{{- end }}
