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

{{/* What the servers' pods and the migration's share: the identity, the restricted profile, and placement. */}}
{{- define "dlo.pod" -}}
serviceAccountName: {{ include "dlo.name" . }}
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

{{/* The migration gets all of it too, since the database's login may depend on any variable or file. */}}
{{- define "dlo.container" -}}
name: dlo
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
env:
  - name: DLO_DATABASE
    valueFrom:
      secretKeyRef:
        name: {{ required "database.existingSecret must name the Secret that holds the PostgreSQL URL" .Values.database.existingSecret | quote }}
        key: {{ .Values.database.key | quote }}
  - {name: DLO_GRPC, value: "0.0.0.0:7410"}
  - {name: DLO_HTTP, value: "0.0.0.0:7411"}
  {{- if .Values.tls.existingSecret }}
  - {name: DLO_TLS_CERT_FILE, value: /etc/dlo/tls/tls.crt}
  - {name: DLO_TLS_KEY_FILE, value: /etc/dlo/tls/tls.key}
  {{- end }}
  {{- if .Values.tls.clientCertificates }}
  {{- $_ := required "tls.clientCertificates needs tls.existingSecret" .Values.tls.existingSecret }}
  - {name: DLO_TLS_CLIENT_CA_FILE, value: /etc/dlo/tls/ca.crt}
  {{- end }}
  {{- with .Values.extraEnv }}{{ toYaml . | nindent 2 }}{{ end }}
envFrom:
  {{- range .Values.existingSecrets }}
  - secretRef: {name: {{ quote . }}}
  {{- end }}
volumeMounts:
  - {name: config, mountPath: /etc/dlo/config, readOnly: true}
  - {name: spool, mountPath: /tmp}
  {{- if .Values.tls.existingSecret }}
  - {name: tls, mountPath: /etc/dlo/tls, readOnly: true}
  {{- end }}
  {{- range $index, $secret := .Values.mountedSecrets }}
  - {name: secret-{{ $index }}, mountPath: /etc/dlo/secrets/{{ $secret }}, readOnly: true}
  {{- end }}
{{- end }}

{{/* Takes the root and the name of the config's ConfigMap. */}}
{{- define "dlo.volumes" -}}
{{- $values := (index . 0).Values -}}
volumes:
  - {name: config, configMap: {name: {{ index . 1 }}}}
  - {name: spool, emptyDir: {}}
  {{- with $values.tls.existingSecret }}
  - {name: tls, secret: {secretName: {{ quote . }}, defaultMode: 0440}}
  {{- end }}
  {{- range $index, $secret := $values.mountedSecrets }}
  - {name: secret-{{ $index }}, secret: {secretName: {{ quote $secret }}, defaultMode: 0440}}
  {{- end }}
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
