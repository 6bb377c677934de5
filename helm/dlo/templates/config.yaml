apiVersion: v1
kind: ConfigMap
data: {{- include "dlo.configData" . | nindent 2 }}
metadata:
  name: {{ include "dlo.name" . }}
  labels: {{- include "dlo.labels" . | nindent 4 }}
