apiVersion: v1
kind: Service
metadata:
  name: {{ include "dlo.name" . }}
  labels: {{- include "dlo.labels" . | nindent 4 }}
  annotations: {{- toYaml .Values.service.annotations | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "dlo.selector" . | nindent 4 }}
    dlo/api: "true"
  ports:
    - {name: grpc, port: 7410, targetPort: grpc}
    - {name: http, port: 7411, targetPort: http}
---
# For gRPC clients that spread their calls over all replicas: dns:///NAME-headless:7410.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "dlo.name" . }}-headless
  labels: {{- include "dlo.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector:
    {{- include "dlo.selector" . | nindent 4 }}
    dlo/api: "true"
  ports:
    - {name: grpc, port: 7410, targetPort: grpc}
---
# Every replica of every role, ready or not: metrics matter most while the store is down.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "dlo.name" . }}-metrics
  labels:
    {{- include "dlo.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "dlo.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 7411, targetPort: http}
