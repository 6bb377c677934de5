{{- if .Values.migrateOnUpgrade }}
# On a first install the servers migrate by themselves, taking turns.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "dlo.name" . }}-migrate
  labels: {{- include "dlo.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  template:
    metadata:
      labels: {{- include "dlo.labels" . | nindent 8 }}
    spec:
      {{- include "dlo.pod" . | nindent 6 }}
      restartPolicy: Never
      containers:
        - {{- include "dlo.container" . | nindent 10 }}
          args: [migrate]
          env:
            - {{- include "dlo.databaseVariable" . | nindent 14 }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          # The database's URL may name a certificate among these.
          volumeMounts:
            {{- range $index, $secret := .Values.mountedSecrets }}
            - {name: secret-{{ $index }}, mountPath: /etc/dlo/secrets/{{ $secret }}, readOnly: true}
            {{- end }}
      volumes:
        {{- range $index, $secret := .Values.mountedSecrets }}
        - {name: secret-{{ $index }}, secret: {secretName: {{ quote $secret }}, defaultMode: 0440}}
        {{- end }}
{{- end }}
