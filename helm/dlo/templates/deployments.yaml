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
      {{- include "dlo.volumes" (list $ (include "dlo.name" $)) | nindent 6 }}
{{- end }}
