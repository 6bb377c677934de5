{{- range $name, $deployment := .Values.deployments }}
{{- with $deployment.autoscaling }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ include "dlo.name" $ }}-{{ $name }}
  labels: {{- include "dlo.labels" $ | nindent 4 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "dlo.name" $ }}-{{ $name }}}
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ .cpuPercent | default 70 }}}
{{- end }}
{{- if $.Values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "dlo.name" $ }}-{{ $name }}
  labels: {{- include "dlo.labels" $ | nindent 4 }}
spec:
  maxUnavailable: 1
  # While PostgreSQL is down no pod is ready, and that must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "dlo.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $name | quote }}
{{- end }}
{{- end }}
