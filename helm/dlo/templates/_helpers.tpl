{{/* Short enough to leave room for a deployment's name. */}}
{{- define "dlo.name" -}}
{{- contains "dlo" .Release.Name | ternary .Release.Name (printf "%s-dlo" .Release.Name) | trunc 46 | trimSuffix "-" -}}
{{- end }}

{{- define "dlo.selector" -}}
app.kubernetes.io/name: dlo
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "dlo.labels" -}}
{{ include "dlo.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}

{{/* What the servers' pods and the migration's share: the restricted profile, and placement. */}}
{{- define "dlo.pod" -}}
automountServiceAccountToken: false
# A Service named dlo would otherwise fill the environment with DLO_* variables.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
{{- with pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "dlo.container" -}}
name: dlo
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "dlo.databaseVariable" -}}
name: DLO_DATABASE
valueFrom:
  secretKeyRef:
    name: {{ required "database.existingSecret must name the Secret that holds the PostgreSQL URL" .Values.database.existingSecret | quote }}
    key: {{ .Values.database.key | quote }}
{{- end }}

{{/* Takes the root, an HTTP path and a gRPC health service. */}}
{{- define "dlo.probe" -}}
{{- $values := (index . 0).Values -}}
{{- if eq $values.probes "http" -}}
httpGet: {path: {{ index . 1 }}, port: http, scheme: {{ if $values.tls.existingSecret }}HTTPS{{ else }}HTTP{{ end }}}
{{- else if $values.tls.existingSecret -}}
{{- fail "the kubelet's gRPC probes cannot use TLS: set probes to http" -}}
{{- else -}}
grpc: {port: 7410, service: {{ index . 2 | quote }}}
{{- end }}
timeoutSeconds: 3
{{- end }}
