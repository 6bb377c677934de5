{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $namespace := dict "podSelector" dict }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "dlo.name" $ }}
  labels: {{- include "dlo.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "dlo.selector" $ | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: grpc}]
      from: {{- toYaml (prepend .grpcFrom $namespace) | nindent 8 }}
    - ports: [{port: http}]
      from: {{- toYaml (prepend .httpFrom $namespace) | nindent 8 }}
  {{- with .egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
