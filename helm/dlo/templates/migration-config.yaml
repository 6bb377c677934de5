{{- if .Values.migrateOnUpgrade }}
# The pods' own ConfigMap is upgraded only after the migration.
apiVersion: v1
kind: ConfigMap
data: {{- include "dlo.configData" . | nindent 2 }}
metadata:
  name: {{ include "dlo.name" . }}-migrate
  labels: {{- include "dlo.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-upgrade
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
