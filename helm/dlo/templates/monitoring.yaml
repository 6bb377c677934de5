{{- with .Values.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "dlo.name" $ }}
  labels: {{- toYaml (merge (include "dlo.labels" $ | fromYaml) .labels) | nindent 4 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "dlo.selector" $ | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: http
      interval: {{ .interval }}
      {{- if $.Values.tls.existingSecret }}
      scheme: https
      tlsConfig: {{- toYaml .tlsConfig | nindent 8 }}
      {{- end }}
{{- end }}
{{- end }}
{{- with .Values.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "dlo.name" $ }}
  labels: {{- toYaml (merge (include "dlo.labels" $ | fromYaml) .labels) | nindent 4 }}
spec: {{- $.Files.Get "files/alerts.yml" | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "dlo.name" $ }}-dashboard
  labels: {{- toYaml (merge (include "dlo.labels" $ | fromYaml) .labels) | nindent 4 }}
data:
  dlo.json: {{ $.Files.Get "files/dashboard.json" | toJson }}
{{- end }}
{{- end }}
