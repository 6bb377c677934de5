# It has no rights in the cluster. It is there to carry a cloud identity, such as for the archive.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "dlo.name" . }}
  labels: {{- include "dlo.labels" . | nindent 4 }}
  annotations: {{- toYaml .Values.serviceAccount.annotations | nindent 4 }}
automountServiceAccountToken: false
