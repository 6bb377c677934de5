{{- range $name, $deployment := .Values.deployments }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "dlo.name" $ }}-{{ $name }}
  labels: {{- include "dlo.labels" $ | nindent 4 }}
spec:
  {{- if not $deployment.autoscaling }}
  replicas: {{ dig "replicas" 1 $deployment }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "dlo.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $name | quote }}
  template:
    metadata:
      labels:
        {{- include "dlo.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $name | quote }}
        dlo/api: {{ has "api" $deployment.roles | quote }}
      annotations:
        checksum/config: {{ include (print $.Template.BasePath "/config.yaml") $ | sha256sum }}
        {{- with $.Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      {{- include "dlo.pod" $ | nindent 6 }}
      serviceAccountName: {{ include "dlo.name" $ }}
      # Time for a blocked broker to answer a replay, so that nothing has to be sent again.
      terminationGracePeriodSeconds: 60
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "dlo.selector" $ | nindent 14 }}
              app.kubernetes.io/component: {{ $name | quote }}
      containers:
        - {{- include "dlo.container" $ | nindent 10 }}
          args: [serve, --config, /etc/dlo/config/dlo.yaml, --roles, {{ join "," $deployment.roles | quote }}]
          env:
            - {{- include "dlo.databaseVariable" $ | nindent 14 }}
            - {name: DLO_GRPC, value: "0.0.0.0:7410"}
            - {name: DLO_HTTP, value: "0.0.0.0:7411"}
            {{- if $.Values.tls.existingSecret }}
            - {name: DLO_TLS_CERT_FILE, value: /etc/dlo/tls/tls.crt}
            - {name: DLO_TLS_KEY_FILE, value: /etc/dlo/tls/tls.key}
            {{- end }}
            {{- if $.Values.tls.clientCertificates }}
            {{- $_ := required "tls.clientCertificates needs tls.existingSecret" $.Values.tls.existingSecret }}
            - {name: DLO_TLS_CLIENT_CA_FILE, value: /etc/dlo/tls/ca.crt}
            {{- end }}
            {{- with $.Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          envFrom:
            {{- range $.Values.existingSecrets }}
            - secretRef: {name: {{ quote . }}}
            {{- end }}
          ports:
            - {name: grpc, containerPort: 7410}
            - {name: http, containerPort: 7411}
          startupProbe:
            {{- include "dlo.probe" (list $ "/healthz" "liveness") | nindent 12 }}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe: {{- include "dlo.probe" (list $ "/healthz" "liveness") | nindent 12 }}
          readinessProbe:
            {{- include "dlo.probe" (list $ "/readyz" "") | nindent 12 }}
            periodSeconds: 3
          lifecycle:
            # Services stop sending to a pod only a moment after it is told to end.
            preStop:
              exec: {command: [sleep, "5"]}
          resources: {{- toYaml ($deployment.resources | default $.Values.resources) | nindent 12 }}
          volumeMounts:
            - {name: config, mountPath: /etc/dlo/config, readOnly: true}
            - {name: spool, mountPath: /tmp}
            {{- if $.Values.tls.existingSecret }}
            - {name: tls, mountPath: /etc/dlo/tls, readOnly: true}
            {{- end }}
            {{- range $index, $secret := $.Values.mountedSecrets }}
            - {name: secret-{{ $index }}, mountPath: /etc/dlo/secrets/{{ $secret }}, readOnly: true}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ include "dlo.name" $ }}}}
        - {name: spool, emptyDir: {}}
        {{- with $.Values.tls.existingSecret }}
        - {name: tls, secret: {secretName: {{ quote . }}, defaultMode: 0440}}
        {{- end }}
        {{- range $index, $secret := $.Values.mountedSecrets }}
        - {name: secret-{{ $index }}, secret: {secretName: {{ quote $secret }}, defaultMode: 0440}}
        {{- end }}
{{- end }}
