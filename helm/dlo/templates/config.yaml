{{- if not (or .Values.config.tokens .Values.config.allow_anonymous) }}
{{- fail "config.tokens is empty: make one with `dlo token NAME --role ROLE`, or set config.allow_anonymous" }}
{{- end }}
{{- $defaults := dict }}
{{- if .Values.ingress.enabled }}
{{- $_ := set $defaults "public_url" (printf "%s://%s" (empty .Values.ingress.tlsSecret | ternary "http" "https") .Values.ingress.host) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "dlo.name" . }}
  labels: {{- include "dlo.labels" . | nindent 4 }}
data:
  dlo.yaml: |
    {{- toYaml (merge (deepCopy .Values.config) $defaults) | nindent 4 }}
