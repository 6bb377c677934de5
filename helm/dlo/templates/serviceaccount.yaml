# It has no rights in the cluster. It is there to carry a cloud identity, for the archive's bucket.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "dlo.name" . }}
  labels: {{- include "dlo.labels" . | nindent 4 }}
  annotations: {{- toYaml .Values.serviceAccount.annotations | nindent 4 }}
automountServiceAccountToken: false
